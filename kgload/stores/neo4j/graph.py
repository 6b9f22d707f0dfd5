"""Reading a graph in Neo4j."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.edges import Direction, Edges
from kgload.errors import LfcError
from kgload.stores.base import Entity, Graph, Line, Relation, Rings
from kgload.stores.info import GraphInfo
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.degrees import Positions
from kgload.tables import ENTITIES, NO_HIERARCHY, PARTS
from kgload.vectors.neo4j import Neo4jIndex

SUBJECTS_A_BATCH = 5000
NAMES_A_BATCH = 200_000


class Neo4jGraph(Graph):
    def __init__(self, info: GraphInfo, database: Database) -> None:
        self.info, self._database = info, database
        with self.reading():
            super().__init__(info, [Relation(*row) for row in self._read("read/relations")])
        self._numbers = {relation.id: number for number, relation in enumerate(self.relations)}
        self._positions = Positions(database, info.label)

    def _read(self, name: str, **parameters: object) -> list[list[Any]]:
        return self._database.read(name, self.info.label, **parameters)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        finally:
            # A copy is hidden before it is deleted: if it is still in sight, all reads were whole.
            if self._read("read/version") != [[self.info.version]]:
                raise LfcError(
                    f"The graph '{self.info.name}' was changed or replaced while in use. Run again."
                )

    def _entities(self, numbers: list[int]) -> Iterator[tuple[int, Entity]]:
        ((found, ids, names),) = self._read("read/entities", numbers=numbers)
        return zip(found, map(Entity, ids, names, strict=True), strict=True)

    def _edges(self, numbers: list[int], direction: Direction) -> Iterator[tuple[int, Edges]]:
        rows = self._read(f"read/{direction}", numbers=numbers, relations=self._numbers)
        return ((number, np.sort(np.array(edges, dtype=np.int64))) for number, edges in rows)

    def find_neighbors(
        self, entity: int, relations: Sequence[int], direction: Direction, limit: int
    ) -> list[int] | None:
        ((numbers,),) = self._read(
            "read/neighbors",
            number=entity,
            types=[self.relations[relation].id for relation in relations],
            outgoing=direction == "outgoing",
            limit=limit + 1,
        )
        return sorted(set(numbers)) if len(numbers) <= limit else None

    def locate(self, positions: Sequence[int]) -> list[tuple[int, int]]:
        if self.info.format > 1:
            return self._positions.locate(positions)
        ((subjects, places),) = self._read("read/locate_in_format_1", positions=positions)
        return list(zip(subjects, places, strict=True))

    def rings(self, starts: Sequence[int], steps: int, limit: int) -> list[Rings]:
        rows = self._read(
            "read/rings", starts=starts, steps=steps, limit=limit, relations=self._numbers
        )
        return [[np.array(ring) for ring in rings] for (rings,) in rows]

    def holds(self, lines: Sequence[Line]) -> list[bool]:
        types = {
            name: [self.relations[number].id for number in self.relations_named.get(name, [])]
            for name in {relation for _, relation, _ in lines}
        }
        ((found,),) = self._read("read/holds", lines=lines, types=types)
        return list(found)

    def find(self, column: Literal["id", "name"], texts: Sequence[str]) -> list[list[int]]:
        query = "read/with_id" if column == "id" else "read/with_name"
        return [numbers for (numbers,) in self._read(query, texts=texts)]

    def names(self) -> pl.DataFrame:
        entities = pl.concat(self._batches("read/names", NAMES_A_BATCH, ENTITIES))
        return entities.with_columns(pl.when(pl.col("types").list.len() > 0).then("types"))

    def types(self, numbers: Sequence[int]) -> list[list[str]]:
        ((found,),) = self._read("read/types", numbers=numbers)
        return list(found)

    def hierarchy(self) -> pl.DataFrame:
        rows = self._read("read/hierarchy")
        return pl.DataFrame(rows[0], NO_HIERARCHY.schema, orient="col") if rows else NO_HIERARCHY

    def vectors(self) -> Neo4jIndex:
        return Neo4jIndex(self.info.name, self._database)

    def around(self, numbers: Sequence[int]) -> pl.DataFrame:
        schema = dict.fromkeys(PARTS, pl.UInt32)
        # In a stream, since a hub's triples may not fit in the server's memory.
        batches = self._database.stream(
            "read/around", self.info.label, numbers=numbers, relations=self._numbers
        )
        found = (pl.DataFrame(rows, schema, orient="row") for rows in batches)
        return pl.concat([pl.DataFrame(schema=schema), *found]).unique()

    def with_relations(self, relations: Sequence[int]) -> NDArray[np.int64]:
        numbers = {self.relations[number].id: number for number in relations}
        columns = np.array(self._read("read/with_relations", relations=numbers)[0], dtype=np.int64)
        return columns.T[np.lexsort(columns[::-1])]

    def triples(self) -> Iterator[pl.DataFrame]:
        ids = pl.Schema(dict.fromkeys(PARTS, pl.String()))
        return (batch.sort(PARTS) for batch in self._batches("read/triples", SUBJECTS_A_BATCH, ids))

    def _batches(self, query: str, size: int, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        """Over ranges of the entities' numbers."""
        for start in range(0, self.info.numbers, size):
            with self.reading():
                (columns,) = self._read(
                    query, start=start, end=start + size, relations=self._numbers
                )
            yield pl.DataFrame(columns, schema, orient="col")
