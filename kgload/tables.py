"""A graph in normal form, held in memory."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from kgload.edges import Adjacency, Direction, pack

PARTS = ("subject", "relation", "object")
ENDS: dict[Direction, tuple[str, str]] = {  # Whose edge a triple is, and its other end.
    "outgoing": ("subject", "object"),
    "incoming": ("object", "subject"),
}
LONGEST_TEXT = 2000  # Characters. At four bytes each, this still fits a Neo4j index key.
MOST_RELATIONS = 60_000  # A Neo4j database holds 65,536 relationship types.
OBJECTS_KEPT = 500
# What Polars raises for a file that is missing or corrupt.
PARQUET_ERRORS = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError

ENTITIES = pl.Schema({"id": pl.String(), "name": pl.String(), "types": pl.List(pl.String)})
RELATIONS = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "mirrored": pl.Float64(),
        "objects": pl.List(pl.UInt32),
        "size": pl.Int64(),
    }
)
NO_TYPES = pl.lit(None, pl.List(pl.String)).alias("types")
NO_HIERARCHY = pl.DataFrame(schema={"relation": pl.String, "parent": pl.String})


@dataclass(frozen=True)
class Tables:
    """Entities and relations are numbered by their row. An import orders them by id, and a change
    keeps every number: it adds rows at the end, and empties those of entities that are gone.
    """

    entities: pl.DataFrame
    relations: pl.DataFrame
    triples: pl.DataFrame  # subject, relation, object: numbers, sorted and distinct
    hierarchy: pl.DataFrame  # relation, parent: ids

    @classmethod
    def read(cls, folder: Path, format: int) -> Self:
        def table(name: str) -> pl.DataFrame:
            return pl.read_parquet(folder / f"{name}.parquet", glob=False, hive_partitioning=False)

        entities, relations, triples = map(table, TABLES[:3])
        if format == 1:
            return cls(entities.with_columns(NO_TYPES), relations, triples, NO_HIERARCHY)
        return cls(entities, relations, triples, table("hierarchy"))

    @cached_property
    def outgoing(self) -> Adjacency:
        subjects, relations, objects = (self.triples[part].to_numpy() for part in PARTS)
        return Adjacency(subjects, pack(relations, objects), len(self.entities))

    @cached_property
    def incoming(self) -> Adjacency:
        subjects, relations, objects = (self.triples[part].to_numpy() for part in PARTS)
        # Sorting plain integers is several times as fast as sorting rows.
        (keys := pack(objects, np.arange(len(objects), dtype=np.uint32))).sort()
        edges = pack(relations, subjects).take(keys.astype(np.uint32))
        keys >>= 32
        return Adjacency(keys, edges, len(self.entities))

    def ids(self, triples: pl.DataFrame) -> pl.DataFrame:
        tables = self.entities, self.relations, self.entities
        pairs = zip(PARTS, tables, strict=True)
        return pl.DataFrame({part: table["id"].gather(triples[part]) for part, table in pairs})


TABLES = tuple(field.name for field in fields(Tables))
