"""A graph's edges by relation name, since relations that share a name state the same facts."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgload.arrays import Indices, find_sorted_members, join_sorted, mark_group_heads, sort_distinct
from kgload.edges import HUB, Direction, ends_of, relations_of, sample
from kgload.stores.base import ARRAY_OVERHEAD, CACHED_EDGES, Graph
from kgload.stores.cache import BatchCache

NAME_BITS = 16
NAME_MASK = (1 << NAME_BITS) - 1
KEY_BITS = 32 + NAME_BITS
SORT_BATCH_SIZE = 1000
SAMPLED_ENTITY_COUNT = 100
MAX_OBJECTS_PER_SUBJECT = 3
MAX_HUB_NEIGHBORS = 2000
CACHED_LOOKUP_COUNT = 100_000
OPPOSITE: dict[Direction, Direction] = {"outgoing": "incoming", "incoming": "outgoing"}

type EdgeKeys = NDArray[np.int64]  # Sorted values of `neighbor << NAME_BITS | name_index`.


class Fact(NamedTuple):
    """A triple of entity numbers and a relation name."""

    subject: int
    relation: str
    object: int


class RelationSample(NamedTuple):
    """A fixed sample of one relation's facts, as parallel arrays sorted by subject."""

    subjects: Indices
    objects: Indices


class EdgeIndex:
    """Cached lookups with bounded work: a hub's keys are those of its stored sample."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.names = list(graph.relations_named)
        self.name_indices = {name: index for index, name in enumerate(self.names)}
        self.name_index_by_number = np.array([self.name_indices[r.name] for r in graph.relations])
        self._caches = {
            direction: BatchCache(
                partial(self._fetch_keys, direction),
                CACHED_EDGES,
                lambda keys: len(keys) + ARRAY_OVERHEAD,
            )
            for direction in OPPOSITE
        }
        self.get_sample = cache(self._sample_relation)
        self.get_neighbors = lru_cache(CACHED_LOOKUP_COUNT)(self._find_neighbors)
        self.get_name_indices = lru_cache(CACHED_LOOKUP_COUNT)(self._find_name_indices)

    def get_keys(self, entities: Iterable[int], direction: Direction) -> Mapping[int, EdgeKeys]:
        """Return a mapping that has at least `entities`, fetching the missing ones in one query."""
        return self._caches[direction](entities)

    def prefetch(self, entities: Collection[int]) -> None:
        """Fetch the edges of `entities` in one query for each direction."""
        for fetch in self._caches.values():
            fetch(entities)

    def gather_keys(
        self, entities: Collection[int], direction: Direction
    ) -> tuple[Indices, EdgeKeys]:
        """Return the concatenated keys of `entities`, after each key's index into `entities`."""
        return concatenate_keys(self.get_keys(entities, direction), entities)

    def find_relations(self, subject: int, object: int) -> list[str]:
        """Return the name of each relation that has a triple from `subject` to `object`."""
        keys = self._caches["outgoing"].get(subject)
        neighbor = object
        if len(keys) >= HUB:
            keys = self._caches["incoming"].get(object)
            neighbor = subject
        view = keys.data  # For one value, bisect is several times as fast as searchsorted.
        start = bisect_left(view, neighbor << NAME_BITS)
        if start == len(view) or view[start] >> NAME_BITS != neighbor:
            return []
        stop = bisect_left(view, neighbor + 1 << NAME_BITS, start)
        return [self.names[key & NAME_MASK] for key in view[start:stop]]

    def find_two_step_paths(self, subject: int, object: int) -> set[tuple[str, str]]:
        """Return each pair of relations (r, s) such that r(subject, x) and s(x, object)."""
        first_keys = self._caches["outgoing"].get(subject)
        second_keys = self._caches["incoming"].get(object)
        if len(second_keys) >= HUB > len(first_keys):
            second_keys = self._recover_hub_keys(object, first_keys, "outgoing")
        elif len(first_keys) >= HUB > len(second_keys):
            first_keys = self._recover_hub_keys(subject, second_keys, "incoming")
        first_middles = first_keys >> NAME_BITS
        second_middles = second_keys >> NAME_BITS
        if not np.count_nonzero(find_sorted_members(first_middles, second_middles)):
            return set()
        first_rows, second_rows = join_sorted(first_middles, second_middles)
        first_names = (first_keys[first_rows] & NAME_MASK).tolist()
        second_names = (second_keys[second_rows] & NAME_MASK).tolist()
        pairs = set(zip(first_names, second_names, strict=True))
        return {(self.names[first], self.names[second]) for first, second in pairs}

    def _recover_hub_keys(self, hub: int, other_keys: EdgeKeys, direction: Direction) -> EdgeKeys:
        """Read the edges between `hub` and the neighbors in `other_keys` from those neighbors."""
        middles = sort_distinct(other_keys >> NAME_BITS)
        owners, keys = self.gather_keys(middles.tolist(), direction)
        matches = (keys >> NAME_BITS == hub).nonzero()[0]
        hub_keys: EdgeKeys = middles[owners[matches]] << NAME_BITS | keys[matches] & NAME_MASK
        return hub_keys

    def _find_name_indices(self, entity: int, direction: Direction) -> frozenset[int]:
        """Return the relations of the edges of `entity`, as indices into `names`."""
        return frozenset((self._caches[direction].get(entity) & NAME_MASK).tolist())

    def _find_neighbors(self, entity: int, relation: str, direction: Direction) -> list[int] | None:
        """Return all neighbors of `entity` by `relation`, or None if a hub has too many."""
        keys = self._caches[direction].get(entity)
        if len(keys) >= HUB:
            numbers = self.graph.relations_named.get(relation, [])
            return self.graph.find_neighbors(entity, numbers, direction, MAX_HUB_NEIGHBORS)
        name_index = self.name_indices.get(relation)
        if name_index not in self.get_name_indices(entity, direction):
            return []
        return list((keys[keys & NAME_MASK == name_index] >> NAME_BITS).tolist())

    def _fetch_keys(
        self, direction: Direction, entities: list[int]
    ) -> Iterator[tuple[int, EdgeKeys]]:
        edges_by_entity = getattr(self.graph, direction)(entities)
        for batch in batched(entities, SORT_BATCH_SIZE):
            owners, edges = concatenate_keys(edges_by_entity, batch)
            keys = ends_of(edges) << NAME_BITS | self.name_index_by_number[relations_of(edges)]
            keys = np.sort(owners << KEY_BITS | keys) & (1 << KEY_BITS) - 1
            bounds = owners.searchsorted(np.arange(len(batch) + 1)).tolist()
            for entity, (start, stop) in zip(batch, pairwise(bounds), strict=True):
                yield entity, keys[start:stop]

    def _sample_relation(self, relation: str) -> RelationSample:
        """Start from the relation's stored sample of objects, which avoids a scan of the graph."""
        numbers = self.graph.relations_named.get(relation, [])
        objects = {entity for number in numbers for entity in self.graph.relations[number].objects}
        sampled_objects = sample(np.fromiter(objects, np.int64), SAMPLED_ENTITY_COUNT)
        name_index = self.name_indices.get(relation, -1)
        _, keys = self.gather_keys(sampled_objects.tolist(), "incoming")
        reached = sort_distinct(keys[keys & NAME_MASK == name_index] >> NAME_BITS)
        subjects = sample(reached, SAMPLED_ENTITY_COUNT)
        owners, keys = self.gather_keys(subjects.tolist(), "outgoing")
        matches = keys & NAME_MASK == name_index
        pairs = sort_distinct(owners[matches] << 32 | keys[matches] >> NAME_BITS)
        pairs = pairs[mark_group_heads(pairs >> 32, MAX_OBJECTS_PER_SUBJECT)]
        return RelationSample(subjects[pairs >> 32], ends_of(pairs))


def concatenate_keys(
    keys_by_entity: Mapping[int, EdgeKeys], entities: Collection[int]
) -> tuple[Indices, EdgeKeys]:
    arrays = list(map(keys_by_entity.__getitem__, entities))
    sizes = np.fromiter(map(len, arrays), np.int64, len(arrays))
    return np.arange(len(arrays)).repeat(sizes), np.concatenate([sizes[:0], *arrays])
