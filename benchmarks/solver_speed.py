"""Verdicts on 10,000 statements, against RC2 given the same clauses whole."""

import math
from functools import partial
from random import Random
from statistics import median

from harness import seconds
from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from lfc.deduction.claims import Claim, Claims, Link
from lfc.deduction.verdicts import judge
from lfc.logic.solver import WEIGHT_STEPS, log_odds

STATEMENTS, SEEDS = 10_000, range(10, 15)


def grown(rng: Random, shared: float, hops: int) -> Claims:
    """Each claim that is asked about gets 3 of each kind, of which a share are earlier claims."""
    graph = Claims()

    def new(hop: int) -> int:
        graph.claims.append(Claim(str(len(graph.claims)), hop, probability=rng.uniform(0.02, 0.98)))
        return len(graph.claims) - 1

    while len(graph.claims) < STATEMENTS:
        for place in (asked := [new(0)]):
            for kind in ["implies", "contradicts"] * 3 * ((hop := graph.claims[place].hop) < hops):
                if rng.random() < shared or len(graph.claims) == STATEMENTS:
                    other = rng.randrange(len(graph.claims))
                else:
                    asked.append(other := new(hop + 1))
                graph.links.append(Link(kind, (place,), other, kind))
    return graph


def scattered(rng: Random, links: int) -> Claims:
    claims = [Claim(str(n), probability=rng.uniform(0.02, 0.98)) for n in range(STATEMENTS)]
    pairs = (rng.sample(range(STATEMENTS), 2) for _ in range(links))
    kinds = "implies", "contradicts"
    return Claims(claims, [Link(rng.choice(kinds), (a,), b, "") for a, b in pairs])


def by_rc2(graph: Claims, found: list[bool]) -> None:
    problem = WCNF()
    for link in graph.links:
        sign = 1 if link.kind == "implies" else -1
        problem.append([-link.premises[0] - 1, sign * (link.conclusion + 1)])
    for number, claim in enumerate(graph.claims, 1):
        weight = max(1, round(abs(log_odds(claim.probability)) * WEIGHT_STEPS))
        problem.append([number if claim.probability > 0.5 else -number], weight=weight)
    with RC2Stratified(problem, adapt=True, exhaust=True, minz=True) as solver:
        found[:] = [literal > 0 for literal in solver.compute()]


def worth(graph: Claims, verdicts: list[bool]) -> float:
    return sum(log_odds(c.probability) * v for c, v in zip(graph.claims, verdicts, strict=True))


SHAPES = {
    "1 hop, a fifth shared": partial(grown, shared=0.2, hops=1),
    "2 hops, a fifth shared": partial(grown, shared=0.2, hops=2),
    "2 hops, half shared": partial(grown, shared=0.5, hops=2),
    "15,000 random links": partial(scattered, links=15_000),
    "30,000 random links": partial(scattered, links=30_000),
}

if __name__ == "__main__":
    for title, shape in SHAPES.items():
        graphs, theirs = [shape(Random(seed)) for seed in SEEDS], list[bool]()
        ours = [seconds(partial(judge, graph)) for graph in graphs]
        peer = seconds(partial(by_rc2, graphs[0], theirs))
        verdicts = [claim.verdict for claim in graphs[0].claims]
        assert math.isclose(worth(graphs[0], verdicts), worth(graphs[0], theirs), abs_tol=0.01)
        print(
            f"{title}: median {median(ours):.2f} s, longest {max(ours):.2f} s; "
            f"on the first graph {ours[0]:.2f} s against {peer:.1f} s",
            flush=True,
        )
