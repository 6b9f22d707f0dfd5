"""Triples as a graph numbers them, and as a model reads them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgload.arrays import sort_distinct
from kgload.stores.base import Graph, Line

ROWS_A_STEP = 64

type Ranking = NDArray[
    np.int64
]  # A row of subject, relation and object for each triple, best first.


class Triple(NamedTuple):
    subject: int
    relation: int
    object: int


class Names:
    """How some triples read, and any others between the same entities."""

    def __init__(self, graph: Graph, triples: Iterable[Triple], *rankings: Ranking) -> None:
        ends = [end for triple in triples for end in triple[::2]]
        if rankings:
            ends += sort_distinct(np.concatenate(rankings)[:, ::2]).tolist()
        self.entities, self._relations = graph.entities(ends), graph.relations

    def line(self, triple: Triple) -> Line:
        subject, relation, object = triple
        entities = self.entities
        return entities[subject].name, self._relations[relation].name, entities[object].name

    def lines(self, ranking: Ranking) -> Iterator[Line]:
        starts = range(0, len(ranking), ROWS_A_STEP)  # A budget seldom reads all rows.
        return chain.from_iterable(self._name_rows(ranking[s : s + ROWS_A_STEP]) for s in starts)

    def _name_rows(self, rows: Ranking) -> Iterator[Line]:
        subjects, relations, objects = rows.T.tolist()
        get_name = attrgetter("name")
        return zip(
            map(get_name, map(self.entities.__getitem__, subjects)),
            map(get_name, map(self._relations.__getitem__, relations)),
            map(get_name, map(self.entities.__getitem__, objects)),
            strict=True,
        )

    def ids(self, triple: Triple) -> tuple[str, str, str]:
        subject, relation, object = triple
        return self.entities[subject].id, self._relations[relation].id, self.entities[object].id
