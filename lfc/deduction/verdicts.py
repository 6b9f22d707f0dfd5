"""The most probable consistent verdicts on claims, and their marginals."""

from collections import defaultdict
from functools import partial

from kgload.errors import LfcError
from lfc.deduction.claims import NEGATION, Claims, Link
from lfc.logic.marginals import marginals
from lfc.logic.reduction import Clause
from lfc.logic.solver import solve

CONFLICTS_SHOWN = 5

type Reasons = dict[int, Link | None]  # For each claim that must be true, the link that says so.


def judge(graph: Claims, with_marginals: bool = False, drop_conflicts: bool = False) -> None:
    """A link that is not certain is a variable too, which gives way at its confidence's price."""
    _settle_conflicts(graph, drop_conflicts)
    probabilities = [claim.probability for claim in graph.claims]
    keys = [claim.text for claim in graph.claims]
    clauses: list[Clause] = [
        (number if claim.fixed else -number,)
        for number, claim in enumerate(graph.claims, 1)
        if claim.fixed is not None
    ]
    for link in graph.binding_links():
        unless = [-premise - 1 for premise in link.premises]
        if link.confidence < 1:
            probabilities.append(link.confidence)
            keys.append(repr(_get_link_key(graph, link)))
            unless.append(-len(probabilities))
        clauses.append((*unless, (link.conclusion + 1) * (1 if link.kind == "implies" else -1)))
    verdicts = solve(probabilities, clauses, keys)
    assert verdicts is not None  # Horn clauses that forward chaining does not break have a model.
    shares = marginals(probabilities, clauses) if with_marginals else None
    for place, claim in enumerate(graph.claims):
        claim.verdict, claim.marginal = verdicts[place], shares[place] if shares else None


def _get_link_key(graph: Claims, link: Link) -> tuple[str, ...]:
    """Identify `link` by its content, which does not depend on the order of the claims."""
    texts = (graph.claims[index].text for index in (*link.premises, link.conclusion))
    return link.kind, link.rule, *texts


def _settle_conflicts(graph: Claims, drop: bool) -> None:
    """Where one seed is set against itself, a link is wrong. Between two, the user must say."""
    while _conflicts(graph, graph.binding_links()):
        # The order of the links selects those to drop, so it must not be the order of the seeds.
        conflicts = _conflicts(
            graph, sorted(graph.binding_links(), key=partial(_get_link_key, graph))
        )
        named = []
        for seeds, links in conflicts:
            doubtful = [link for link in links if link.rule != NEGATION]
            if doubtful and (drop or len(seeds) == 1):
                # Also the links into the dispute, or one side of it would win unexamined.
                disputed = {*links[0].premises, links[0].conclusion}
                for link in doubtful:
                    if link is doubtful[0] or link.conclusion in disputed:
                        link.dropped = "conflict"
            else:
                named.append(_explained(graph, seeds, links))
        if named:
            more = len(named) - CONFLICTS_SHOWN
            raise LfcError(
                "\n".join(["Trusted seeds contradict each other:", *named[:CONFLICTS_SHOWN]])
                + f"\n...and {more:,} more." * (more > 0)
                + "\nRemove one of each. If a link is what is wrong, add --drop-conflicts."
            )


def _conflicts(graph: Claims, active_links: list[Link]) -> list[tuple[list[int], list[Link]]]:
    """The seeds of each, and its links: first the broken one, and then back towards the seeds."""
    reasons: Reasons = {place: None for place, claim in enumerate(graph.claims) if claim.fixed}
    certain, by_premise = [k for k in active_links if k.confidence == 1], defaultdict(list)
    for link in certain:
        if link.kind == "implies":
            for premise in link.premises:
                by_premise[premise].append(link)
    for place in (true := sorted(reasons, key=lambda index: graph.claims[index].text)):
        for link in by_premise[place]:
            if link.conclusion not in reasons and all(p in reasons for p in link.premises):
                reasons[link.conclusion] = link
                true.append(link.conclusion)

    found = []
    for link in certain:
        if link.conclusion in reasons and all(premise in reasons for premise in link.premises):
            if link.kind == "contradicts":
                seeds, links = _traced([*link.premises, link.conclusion], reasons)
                found.append((seeds, [link, *links]))
            elif graph.claims[link.conclusion].trusted is False:
                seeds, links = _traced(list(link.premises), reasons)
                found.append(([*seeds, link.conclusion], [link, *links]))
    return found


def _traced(places: list[int], reasons: Reasons) -> tuple[list[int], list[Link]]:
    seeds, links, seen = [], [], set()
    for place in places:
        if place not in seen:
            seen.add(place)
            if link := reasons[place]:
                links.append(link)
                places += link.premises
            else:
                seeds.append(place)
    return seeds, links


def _explained(graph: Claims, seeds: list[int], links: list[Link]) -> str:
    def quoted(*places: int) -> str:
        claims = (graph.claims[place] for place in places)
        return " and ".join(f'"{c.text}"' + " (false)" * (c.trusted is False) for c in claims)

    steps = (f"{quoted(*k.premises)} {k.kind} {quoted(k.conclusion)} ({k.rule})" for k in links)
    return f"- {quoted(*seeds)}, since {'; '.join(reversed(list(steps)))}."
