"""Writing a closure's claims into Neo4j, in one transaction."""

from itertools import batched

from kgload.stores.info import GraphInfo
from kgload.stores.neo4j.store import Neo4jStore
from lfc.annotations.nodes import Properties
from lfc.annotations.runs import LINKS_A_BATCH
from lfc.deduction.claims import Claim, Claims
from lfc.models.digest import digest

FORMAT = 1
NO_GRAPH = " closure"  # To lock. No graph can have this name.


def annotate_claims(store: Neo4jStore, graph: Claims, folder: str, of: GraphInfo | None) -> str:
    """Gives its id. The same claims and verdicts are written once."""
    about = {"graph": of.name, "version": of.version} if of else {}
    id, kept = digest(graph, about)[:12], graph.kept()
    fields = {"format": FORMAT, "closure": id, "name": id, "folder": folder, **about}
    with store.lock(of.name if of else NO_GRAPH), store.database.transaction() as transaction:
        for (closure,) in transaction.run("annotate/closure", fields=fields):
            elements: dict[int, str] = {}
            for places in batched(kept, LINKS_A_BATCH):
                claims = [_claim(kept[place]) for place in places]
                made = transaction.run("annotate/claims", closure=closure, claims=claims)
                elements.update(zip(places, (element for (element,) in made), strict=True))
            links = (
                {
                    "type": link.kind.upper(),
                    "premise": elements[premise],
                    "conclusion": elements[link.conclusion],
                    "fields": {"number": number, "rule": link.rule, "confidence": link.confidence}
                    | {"reasoning": link.reasoning},
                }
                for number, link in enumerate(graph.binding_links())
                for premise in link.premises
            )
            for some in batched(links, LINKS_A_BATCH):
                transaction.run("annotate/claim_links", links=some)
        transaction.commit()
    return id


def _claim(claim: Claim) -> Properties:
    names = "text", "hop", "trusted", "probability", "marginal", "verdict", "overturned", "stored"
    return {"name": f"{claim.verdict}: {claim.text}"} | {n: getattr(claim, n) for n in names}
