"""The solver on graphs of claims, against brute force."""

import math
from itertools import product
from random import Random

import pytest

from kgload.errors import LfcError
from lfc.deduction.claims import Claim, Claims, Link, plain
from lfc.deduction.verdicts import judge
from lfc.logic.marginals import marginals
from lfc.logic.solver import solve


def random_claims(seed):
    """With shared claims, cycles, loops, several premises and links that are not certain."""
    rng = Random(seed)
    places = range(rng.randint(1, 9))
    claims = [Claim(f"c{n}", probability=rng.uniform(0.01, 0.99)) for n in places]
    for claim in rng.sample(claims, rng.randint(0, min(2, len(claims)))):
        claim.trusted = rng.random() < 0.7
    links = [
        Link(
            rng.choice(["implies", "contradicts"]),
            tuple(rng.choices(places, k=rng.choice([1, 1, 1, 2]))),
            rng.choice(places),
            "rule",
            rng.choice([1, 1, 1, 0.8]),
        )
        for _ in range(rng.randint(0, 3 * len(claims)))
    ]
    return Claims(claims, links)


def weight(graph, truth, kept_link):
    total = math.prod(
        (c.probability if value else 1 - c.probability) * (c.trusted in (None, value))
        for c, value in zip(graph.claims, truth, strict=True)
    )
    for link in graph.links:
        applies = not link.dropped and all(truth[premise] for premise in link.premises)
        broken = applies and truth[link.conclusion] != (link.kind == "implies")
        total *= 1 - link.confidence if broken else kept_link(link)
    return total


@pytest.mark.parametrize("seeds", [range(n, n + 100) for n in range(0, 400, 100)])
def test_verdicts_and_marginals_agree_with_brute_force(seeds):
    for seed in seeds:
        graph = random_claims(seed)
        judge(graph, with_marginals=True, drop_conflicts=True)
        truths = list(product([False, True], repeat=len(graph.claims)))
        best = max(weight(graph, truth, lambda link: link.confidence) for truth in truths)
        found = weight(graph, [claim.verdict for claim in graph.claims], lambda k: k.confidence)
        assert found == pytest.approx(best, rel=1e-3, abs=0)
        assert found > 0
        weights = [weight(graph, truth, lambda _: 1) for truth in truths]
        for place, claim in enumerate(graph.claims):
            true = sum(w for w, truth in zip(weights, truths, strict=True) if truth[place])
            assert claim.marginal == pytest.approx(true / sum(weights), abs=1e-9)


def test_any_clauses_agree_with_brute_force():
    for seed in range(400):
        rng = Random(seed)
        chances = [rng.uniform(0.01, 0.99) for _ in range(7)]
        literals = [sign * number for number in range(1, 8) for sign in (1, -1)]
        clauses = [
            tuple(rng.choices(literals, k=rng.choice([1, *[2] * 8, 3, 3])))
            for _ in range(rng.randrange(18))
        ]
        allowed = {
            truth: math.prod(p if value else 1 - p for p, value in zip(chances, truth, strict=True))
            for truth in product([False, True], repeat=7)
            if all(any(truth[abs(x) - 1] == (x > 0) for x in clause) for clause in clauses)
        }
        if found := solve(chances, clauses):
            assert allowed[tuple(found)] == pytest.approx(max(allowed.values()), rel=1e-3)
        assert bool(found) == bool(allowed)


def test_a_link_is_dropped_for_a_conflict_only_if_there_is_one():
    for seed in range(200):
        graph = random_claims(seed)
        truths = product([False, True], repeat=len(graph.claims))
        possible = any(weight(graph, truth, lambda _: 1) for truth in truths)
        judge(graph, drop_conflicts=True)
        assert possible == (not any(link.dropped for link in graph.links))


def test_seeds_that_contradict_each_other_are_named():
    texts = "Ana is a cat", "Ana is a fish", "Ana has fur", "Bo is tall"
    claims = [Claim(text, hop=n == 2, trusted=n != 2 or None) for n, text in enumerate(texts)]
    links = [Link("implies", (0,), 2, "implication"), Link("contradicts", (1,), 2, "contradiction")]
    with pytest.raises(LfcError, match="contradict each other") as refused:
        judge(Claims(claims, links))
    assert [text in str(refused.value) for text in texts] == [True, True, True, False]


def test_a_claim_that_a_seed_both_implies_and_contradicts_is_not_taught():
    claims = [Claim("Paris is in France", trusted=True), Claim("Paris is in Spain", 1)]
    judge(graph := Claims(claims, [Link(kind, (0,), 1, "") for kind in ("implies", "contradicts")]))
    assert list(graph.kept()) == [0]


def test_marginals_of_a_hub_do_not_underflow_and_dense_graphs_are_refused():
    hub = marginals([0.5] + [0.001] * 2000, [(-1, n) for n in range(2, 2002)])
    assert hub[:2] == pytest.approx([0, 0.001])
    with pytest.raises(LfcError, match="too densely"):
        marginals([0.5] * 40, [(-a, -b) for a in range(1, 41) for b in range(1, a)])


def test_which_claims_read_alike():
    assert plain("Paris is  BIG.") == plain("paris is big")
    others = "It is -5.", "It is 5.", "It is 1.5", "It is 1 5", "C++ is old", "C is old", "a < b"
    others += "2*3=6", "2/3=6", "राम अच्छा है", "रोम अच्छा है", "\u22127 C", "7 C"
    assert len({plain(text) for text in (*others, "a > b")}) == len(others) + 1
