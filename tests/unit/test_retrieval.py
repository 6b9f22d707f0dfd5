import pytest

from kgload.edges import HUB
from kgload.stores.cache import BatchCache
from lfc.retrieval.hops import HopRetriever
from lfc.retrieval.triple import Names, Triple
from tests.helpers import cases_of, graph_of, random_triples


def ranked(triples, fact, hops, depth=10_000):
    graph = graph_of(triples)
    entities = sorted({end for triple in triples for end in triple[::2]})
    relations = [relation.id for relation in graph.relations]
    numbers = Triple(entities.index(fact[0]), relations.index(fact[1]), entities.index(fact[2]))
    (ranking,) = HopRetriever(graph).rank([numbers], hops, depth)
    return list(map(Names(graph, [], ranking).ids, ranking.tolist()))


@pytest.mark.parametrize("hops", [1, 2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_outgoing_then_incoming_edges_within_the_hops(seed, hops):
    triples = random_triples(seed, entities=150, triples=250)
    fact = triples[100]
    near = {fact[0]}
    for _ in range(hops - 1):
        near |= {object for subject, _, object in triples if subject in near}
    outgoing = [triple for triple in triples if triple[0] in near]
    incoming = [triple for triple in triples if triple[2] in near and triple[0] not in near]
    found = ranked(triples, fact, hops)
    assert sorted(found[: len(outgoing)]) == outgoing
    assert sorted(found[len(outgoing) :]) == incoming
    for depth in 1, len(outgoing), len(outgoing) + 2:
        assert ranked(triples, fact, hops, depth) == found[:depth]


def test_related_relations_come_first_then_near_entities():
    best_first = [
        ("a", "/film/film/genre", "b"),
        ("b", "/film/film/genre", "c"),
        ("b", "/film/film/country", "d"),
        ("a", "/film/actor/genre", "e"),
        ("a", "/filmy/film/genre", "f"),
        ("b", "/music/film/genre", "g"),
        ("z", "/film/film/genre", "a"),
    ]
    assert ranked(best_first, best_first[0], hops=2) == best_first


def test_a_hub_is_sampled_and_not_walked_through():
    spokes = [("hub", "has", f"n{n}") for n in range(3 * HUB)]
    beyond = [(f"n{n}", "has", "far") for n in range(3 * HUB)]
    found = ranked([("a", "has", "hub"), *spokes, *beyond], ("a", "has", "hub"), hops=3)
    assert len(found) == 1 + HUB
    assert not set(found) & set(beyond)


def test_two_facts_share_the_budget():
    triples = [(f"s{n}", f"r{n}", f"o{n}-{k}") for n in range(2) for k in range(100)]
    triples += [("s0", "link", "s1")]
    cases = cases_of(graph_of(triples), cases=201, split="all", context_tokens=240, hops=1)
    mixed = [case for case in cases if case.atoms[0].subject != case.atoms[2].subject]
    assert mixed
    for case in mixed:
        assert sum(line.startswith("s0") for line in case.context) == pytest.approx(20, abs=3)


def test_the_cache_fetches_once_and_stays_bounded():
    fetched = []

    def fetch(keys):
        fetched.extend(keys)
        return ((key, -key) for key in keys)

    cache = BatchCache(fetch, limit=5)
    first = cache([1, 2, 2])
    cache([2, 3])
    assert sorted(fetched) == [1, 2, 3]
    assert max(len(cache([key, key + 1])) for key in range(100)) <= 7
    assert first[1] == -1
