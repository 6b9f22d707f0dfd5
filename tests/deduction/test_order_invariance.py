"""Verdicts, marginals and dropped links do not depend on the order of claims or links."""

from random import Random

import pytest
from msgspec import structs

from lfc.deduction.claims import Claim, Claims, Link
from lfc.deduction.teaching import topics_of
from lfc.deduction.verdicts import judge
from lfc.models.template import load_template


def make_tied_claims(rng):
    """Return claims with few distinct probabilities, as from a server that replies with text."""
    claims = [
        Claim(f"claim {index}", probability=rng.choice([0.0, 0.5, 1.0, 1.0]))
        for index in range(rng.randint(2, 12))
    ]
    for claim in rng.sample(claims, rng.randint(0, 2)):
        claim.trusted = rng.random() < 0.7
    pairs = sorted({tuple(rng.sample(range(len(claims)), 2)) for _ in range(2 * len(claims))})
    links = [
        Link(rng.choice(["implies", "contradicts"]), (premise,), conclusion, "rule", confidence)
        for premise, conclusion in pairs
        for confidence in rng.choices([1, 0.8], [3, 1])
    ]
    return Claims(claims, links)


def shuffle_claims(graph, rng):
    order = rng.sample(range(len(graph.claims)), len(graph.claims))
    links = [
        structs.replace(
            link,
            premises=tuple(map(order.index, link.premises)),
            conclusion=order.index(link.conclusion),
        )
        for link in rng.sample(graph.links, len(graph.links))
    ]
    return Claims([structs.replace(graph.claims[index]) for index in order], links)


def judge_by_text(graph):
    judge(graph, with_marginals=True, drop_conflicts=True)
    dropped_links = {
        (graph.claims[link.premises[0]].text, graph.claims[link.conclusion].text)
        for link in graph.links
        if link.dropped
    }
    verdicts = {claim.text: claim.verdict for claim in graph.claims}
    return verdicts, dropped_links, {claim.text: claim.marginal for claim in graph.claims}


def test_shuffled_graph_gets_the_same_result():
    for seed in range(300):
        rng = Random(seed)
        graph = make_tied_claims(rng)
        verdicts, dropped_links, marginals = judge_by_text(shuffle_claims(graph, rng))
        assert judge_by_text(graph) == (verdicts, dropped_links, pytest.approx(marginals, abs=1e-6))


def test_first_of_two_contradicting_claims_wins_half_of_the_ties():
    claims = [Claim(f"claim {index}", probability=1.0) for index in range(2000)]
    links = [Link("contradicts", (index,), index + 1, "rule") for index in range(0, 2000, 2)]
    judge(Claims(claims, links))
    assert sum(claim.verdict for claim in claims) == 1000
    assert 450 < sum(claim.verdict for claim in claims[::2]) < 550


@pytest.mark.parametrize("variant", ["plain", "probabilistic", "contrastive"])
def test_unreadable_claim_is_taught_only_if_a_link_decides_it(variant):
    texts = "seed", "implied", "contradicted", "unlinked", "implies the seed"
    claims = [Claim(text, unreadable=True) for text in texts]
    claims[0].trusted = True
    links = [Link("implies", (0,), 1, ""), Link("contradicts", (0,), 2, "")]
    graph = Claims(claims, [*links, Link("implies", (4,), 0, "")])
    judge(graph, with_marginals=variant == "probabilistic")
    topics = topics_of(graph, "verdicts", variant, load_template("true-false"))
    examples = [
        example
        for topic in topics
        for wording in topic.wordings
        for example in filter(None, (wording, wording.rival))
    ]
    taught = {example.prompt.rpartition("Claim: ")[2] for example in examples}
    assert taught == {"seed", "implied", "contradicted"}
