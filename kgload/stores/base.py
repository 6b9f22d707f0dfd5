"""What both stores offer. A store only fetches: every choice is made above it, once."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.edges import Direction, Edges
from kgload.errors import LfcError
from kgload.normal.draft import Draft
from kgload.patch import Patch
from kgload.rules.rule import Rule
from kgload.stores.cache import BatchCache
from kgload.stores.info import GraphInfo
from kgload.vectors.index import VectorIndex

CACHED_ENTITIES = 500_000
CACHED_EDGES = 10_000_000
ARRAY_OVERHEAD = 25  # What an empty array and its place in the cache cost, in edges.

type Line = tuple[str, str, str]  # The names of a subject, a relation and an object.
type Rings = list[
    NDArray[np.int64]
]  # Entities by their distance from a start: ring 0 is the start.


class Entity(NamedTuple):
    id: str
    name: str


class Relation(NamedTuple):
    id: str
    name: str
    mirrored: float  # The share of its triples that also read true backwards.
    objects: list[int]  # A sample.
    size: int | None = None  # Its triples, which format 1 did not count.


class Graph(ABC):
    """One version of a graph, open for reading. Entities and relations go by their numbers."""

    def __init__(self, info: GraphInfo, relations: list[Relation]) -> None:
        self.info, self.relations = info, relations
        self.entities = BatchCache(self._entities, CACHED_ENTITIES)
        self.outgoing = self._edge_cache("outgoing")
        self.incoming = self._edge_cache("incoming")
        self.relations_named: dict[str, list[int]] = {}
        for number, relation in enumerate(relations):
            self.relations_named.setdefault(relation.name, []).append(number)

    def _edge_cache(self, direction: Direction) -> BatchCache[int, Edges]:
        return BatchCache(
            lambda numbers: self._edges(numbers, direction),
            CACHED_EDGES,
            lambda edges: len(edges) + ARRAY_OVERHEAD,
        )

    def get_declared_rules(self) -> list[Rule]:
        """Return the rules stored with the graph, normalized and sorted, with relation ids.

        A rule may name a relation that has no triple, or that the graph lacks.
        """
        return list(self.info.declared_rules)

    def reading(self) -> AbstractContextManager[None]:
        """Trust reads only once this has ended: it fails if the graph has changed meanwhile."""
        return nullcontext()

    @abstractmethod
    def _entities(self, numbers: list[int]) -> Iterable[tuple[int, Entity]]: ...

    @abstractmethod
    def _edges(self, numbers: list[int], direction: Direction) -> Iterable[tuple[int, Edges]]:
        """Each entity's edges, sorted; for a hub, its sample."""

    @abstractmethod
    def find_neighbors(
        self, entity: int, relations: Sequence[int], direction: Direction, limit: int
    ) -> list[int] | None:
        """Return the sorted, distinct entities that `relations` link to `entity`, even for a hub.

        Return None if there are more than `limit` such edges.
        """

    @abstractmethod
    def locate(self, positions: Sequence[int]) -> list[tuple[int, int]]:
        """For positions in the sorted triples: the subject, and the place among its triples."""

    @abstractmethod
    def rings(self, starts: Sequence[int], steps: int, limit: int) -> list[Rings]:
        """What lies within 0 to 2 outgoing steps of each start, never stepping out of a hub.

        At most `limit` entities: the nearest, in the order of `number * 2654435761 % 2**32`.
        """

    @abstractmethod
    def holds(self, lines: Sequence[Line]) -> list[bool]:
        """Whether any triple reads like each line."""

    @abstractmethod
    def find(self, column: Literal["id", "name"], texts: Sequence[str]) -> list[list[int]]:
        """For each text, the entities with that id or name, in order."""

    @abstractmethod
    def names(self) -> pl.DataFrame:
        """Every entity's `id`, `name` and `types`."""

    @abstractmethod
    def types(self, numbers: Sequence[int]) -> list[list[str]]: ...

    @abstractmethod
    def hierarchy(self) -> pl.DataFrame:
        """The pairs of `relation` and `parent` that were imported."""

    @abstractmethod
    def vectors(self) -> VectorIndex: ...

    @abstractmethod
    def around(self, numbers: Sequence[int]) -> pl.DataFrame:
        """All triples with one of these entities at either end, even if it is a hub."""

    @abstractmethod
    def with_relations(self, relations: Sequence[int]) -> NDArray[np.int64]:
        """Their triples, sorted, as rows of numbers."""

    @abstractmethod
    def triples(self) -> Iterable[pl.DataFrame]:
        """Every triple's ids, in chunks."""


class Store(ABC):
    """Holds graphs by name. To write one: under `lock`, `stage` it, `reveal` it, then `sweep`."""

    name: str

    @abstractmethod
    def graphs(self) -> dict[str, GraphInfo]: ...

    @abstractmethod
    def _open(self, info: GraphInfo) -> Graph: ...

    @abstractmethod
    def vectors(self, name: str) -> VectorIndex: ...

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[object]:
        """Keeps other writers off this graph. It ends with the process that holds it."""

    @abstractmethod
    def stage(self, info: GraphInfo, draft: Draft) -> None:
        """Write a graph where no reader looks."""

    @abstractmethod
    def reveal(self, info: GraphInfo) -> None:
        """In one step, put a staged graph in the place of its namesake."""

    @abstractmethod
    def change(self, after: GraphInfo, patch: Patch) -> None:
        """In one step, make a graph its next version."""

    @abstractmethod
    def update_info(self, info: GraphInfo) -> None:
        """Atomically replace the record of a graph with `info`, which has the same content."""

    @abstractmethod
    def hide(self, name: str) -> None:
        """In one step, take a graph out of sight."""

    @abstractmethod
    def sweep(self, name: str) -> None:
        """Delete what is out of sight. It can be interrupted and repeated."""

    def drop(self, name: str) -> bool:
        """Whether the graph was there. What is left of it goes in any case."""
        with self.lock(name):
            if found := name in self.graphs():
                self.hide(name)
            self.sweep(name)
        if (index := self.vectors(name)).exists():
            with index.lock():
                index.clear()
        return found

    def is_intact(self, info: GraphInfo) -> bool:
        """Whether the stored copy is still what `info` describes."""
        return True

    def has_added_triples(self, info: GraphInfo) -> bool:
        """Whether replacing the copy would delete triples that another program added."""
        return False

    def open(self, name: str) -> Graph:
        return self._open(self.intact(name))

    def intact(self, name: str) -> GraphInfo:
        info = self.info(name)
        if not self.is_intact(info):
            raise LfcError(
                f"Triples of '{name}' were added or deleted in the {self.name} store, so it is no "
                "longer the graph that was imported. Undo that, or import it again."
            )
        return info

    def info(self, name: str) -> GraphInfo:
        graphs = self.graphs()
        if name not in graphs:
            raise LfcError(
                f"The {self.name} store has no graph '{name}' (it has: "
                f"{', '.join(graphs) or 'none'}). Load it with `kgload import`, or see what each "
                "store has with `kgload list`."
            )
        return graphs[name]
