"""The claims of a closure or an edit, in Neo4j."""

from urllib.parse import parse_qs, urlsplit

from kgload.library import open_store
from kgload.stores.neo4j.queries import query
from lfc.annotations.claims import annotate_claims
from lfc.deduction.claims import Claim, Claims, Link
from lfc.deduction.verdicts import judge
from tests.deduction.test_editing import TRIPLES
from tests.helpers import HOSTILE, exported, output, snapshot, write_table


def test_claims_and_links_are_written_once_and_stay_text(cypher):
    seed = Claim("seed", trusted=True, probability=0.9)
    claims = [seed, *(Claim(text, 1, probability=0.8) for text in HOSTILE)]
    links = [Link("contradicts", (0,), n, text) for n, text in enumerate(HOSTILE, 1)]
    links[-1].dropped = "double-check"
    judge(graph := Claims(claims, links))
    with open_store("neo4j") as store:
        (id,) = {annotate_claims(store, graph, "folder", None) for _ in range(2)}
    count = len(HOSTILE) - 1
    assert cypher(query("browse/closures")) == [[id, None, "folder", count + 1, count]]
    rows = cypher(query("browse/overturned_table"), closure=id)
    assert sorted(rows) == sorted([text, 0.8, False, [f"seed ({text})"]] for text in HOSTILE[:-1])


def test_an_edit_is_kept_apart_from_its_graph_and_goes_with_it(cypher, tmp_path):
    output("kgload", "import", write_table(tmp_path / "g.csv", TRIPLES))
    words = "lfc", "edit", write_table(tmp_path / "e.csv", [("p0", "born in", "t1")]), "--no-train"
    found = output(*words, "--store", "neo4j")
    assert found["claims"] == output(*words)["claims"]
    assert sorted(exported("neo4j")) == sorted(TRIPLES)
    stored = cypher("MATCH (c:LfcClaim) RETURN c.text, c.verdict, c.probability")
    assert sorted(stored) == sorted(
        [c["text"], c["verdict"], c["probability"]] for c in found["claims"]
    )
    (view,) = parse_qs(urlsplit(found["browser"]).query)["arg"]
    assert {claim["text"] for claim, _ in cypher(view)} >= {"p0 | born in | t0"}

    cypher("MATCH (c:LfcClaim {text: 'p0 | born in | t0'}) SET c.note = 'mine'")
    output("kgload", "drop", "g")
    nodes, links, _ = snapshot(cypher)
    assert ([node[2].get("note") for node in nodes], links) == (["mine"], [])
