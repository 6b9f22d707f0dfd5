"""Entities that could stand in for a fact's object."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from random import Random

from kgload.stores.base import Graph
from kgload.stores.cache import BatchCache
from lfc.retrieval.triple import Triple
from lfc.suite.drawing import shuffled

CACHED_ENTITIES = 500_000
MOST_POOLED = 100_000

type ByType = dict[str, list[int]]


class Kin:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._types = BatchCache[int, list[str]](
            lambda numbers: zip(numbers, graph.types(numbers), strict=True), CACHED_ENTITIES
        )
        self._objects_by_type = cache(lambda number: self._by_type(graph.relations[number].objects))

    def of(self, fact: Triple, rng: Random) -> Iterator[int]:
        """Those of its type, if it has one. Then the relation's other objects, and then any."""
        if self._graph.info.typed and (types := self._types([fact.object])[fact.object]):
            yield from _sharing(types, self._objects_by_type(fact.relation), rng)
            yield from _sharing(types, self._all_objects_by_type, rng)
        relations = self._graph.relations
        for relation in chain([relations[fact.relation]], shuffled(relations, rng)):
            yield from shuffled(relation.objects, rng)

    @cached_property
    def _all_objects_by_type(self) -> ByType:
        relations = self._graph.relations
        share = MOST_POOLED // len(relations)
        return self._by_type(
            sorted({n for relation in relations for n in relation.objects[:share]})
        )

    def _by_type(self, entities: Sequence[int]) -> ByType:
        types, found = self._types(entities), defaultdict(list)
        for entity in entities:
            for type in types[entity]:
                found[type].append(entity)
        return found


def _sharing(types: list[str], by_type: ByType, rng: Random) -> Iterator[int]:
    """The rarest type first, since it says the most."""
    for entities in sorted((by_type.get(type, []) for type in types), key=len):
        yield from shuffled(entities, rng)
