"""Retrieval by bounded hops from a fact's subject, ranked by the relation hierarchy."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kgload.arrays import find_sorted_members
from kgload.edges import Edges, ends_of, relations_of, scramble
from kgload.stores.base import Graph, Rings
from lfc.retrieval.hierarchy import Hierarchy
from lfc.retrieval.triple import Ranking, Triple

MOST_ENTITIES = 256  # Whose edges are ranked for one fact. Each has at most a hub's sample.
CACHED_RELATIONS = 2000


class HopRetriever:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        ids = [relation.id for relation in graph.relations]
        hierarchy = Hierarchy(ids, graph.hierarchy().iter_rows())
        self._remoteness = lru_cache(CACHED_RELATIONS)(hierarchy.remoteness)

    def rank(self, facts: Sequence[Triple], hops: int, depth: int) -> list[Ranking]:
        """Each fact's `depth` best triples: outgoing ones, then incoming ones if those run out."""
        subjects = list({fact.subject for fact in facts})
        found = self._graph.rings(subjects, hops - 1, MOST_ENTITIES)
        near = {start: _Neighbourhood(rings) for start, rings in zip(subjects, found, strict=True)}
        targets = {(fact.subject, fact.relation) for fact in facts}

        outgoing = self._graph.outgoing(set().union(*(n.entities for n in near.values())))
        rankings = {
            (start, relation): near[start].best(outgoing, self._remoteness(relation), depth)
            for start, relation in targets
        }
        short = [target for target, ranking in rankings.items() if len(ranking) < depth]
        incoming = self._graph.incoming(set().union(*(near[start].entities for start, _ in short)))
        for start, relation in short:
            more = near[start].best(incoming, self._remoteness(relation), depth)[:, ::-1]
            # An edge between two entities of the neighbourhood is ranked already.
            more = more[~find_sorted_members(more[:, 0], np.sort(near[start].entities))]
            rankings[start, relation] = np.concatenate([rankings[start, relation], more])[:depth]
        return [rankings[fact.subject, fact.relation] for fact in facts]


def take_turns(rankings: Sequence[Ranking]) -> Ranking:
    """The best of each, then the second best of each, and so on: facts share a budget equally."""
    rankings = list({id(ranking): ranking for ranking in rankings}.values())  # Facts can share one.
    if len(rankings) == 1:
        return rankings[0]
    places = np.concatenate([np.arange(len(ranking)) for ranking in rankings])
    return np.concatenate(rankings).take(places.argsort(kind="stable"), axis=0)


class _Neighbourhood:
    def __init__(self, rings: Rings) -> None:
        self._numbers = np.concatenate(rings)
        self._distances = np.arange(len(rings), dtype=np.uint8).repeat(list(map(len, rings)))
        self.entities: list[int] = self._numbers.tolist()

    def best(
        self, edges_of: Mapping[int, Edges], remoteness: NDArray[np.uint8], depth: int
    ) -> Ranking:
        """Rows of entity, relation and other end: by relation, by distance, then by fixed lot."""
        parts = list(map(edges_of.__getitem__, self.entities))
        sizes = np.fromiter(map(len, parts), np.int64, len(parts))
        edges = np.concatenate(parts)
        grades = (remoteness << 2).take(relations_of(edges)) | self._distances.repeat(sizes)
        if len(edges) > depth:
            # Most edges lose on their grade, and only the others need a lot.
            worst = np.bincount(grades).cumsum().searchsorted(depth)
            kept = (grades <= int(worst)).nonzero()[0]
            sizes = kept.searchsorted(sizes.cumsum())
            sizes[1:] -= sizes[:-1].copy()
            edges = edges[kept]
            grades = grades[kept]
        owners = self._numbers.repeat(sizes)
        lots = scramble(edges ^ owners << 16) >> 32
        # The place in the lowest bits makes keys distinct, so that every machine sorts alike.
        keys = grades.astype(np.int64) << 52 | lots.view(np.int64) << 20 | np.arange(len(edges))
        if len(keys) > 2 * depth:
            keys.partition(depth)
            keys = keys[:depth]
        keys.sort()
        order = keys[:depth] & 0xFFFFF
        edges = edges[order]
        return np.array([owners[order], relations_of(edges), ends_of(edges)]).T
