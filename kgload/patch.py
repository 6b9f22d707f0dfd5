"""The difference between two versions of a graph, as both stores apply it."""

from typing import NamedTuple

import polars as pl

from kgload.edges import Direction, Edges
from kgload.tables import PARTS, Tables


class Patch(NamedTuple):
    added: pl.DataFrame  # Triples, of numbers.
    removed: pl.DataFrame
    entities: pl.DataFrame  # The new ones: number, id, name, types.
    gone: list[int]  # Entities that are left with no triple.
    relations: pl.DataFrame  # The new and the changed ones: number, then as in `Tables`.
    degrees: pl.DataFrame  # Of the entities at either end: number, and its outgoing `degree`.
    hubs: dict[Direction, dict[int, Edges | None]]  # Samples. None where a hub is one no more.

    def applied_to(self, tables: Tables) -> Tables:
        entities = pl.concat([tables.entities, self.entities.drop("number")])
        kept = pl.when(~pl.int_range(pl.len()).is_in(self.gone)).then(pl.all())
        relations = pl.concat([tables.relations.with_row_index("number"), self.relations])
        triples = pl.concat([tables.triples.join(self.removed, PARTS, "anti"), self.added])
        return Tables(
            entities.select(kept),
            relations.unique("number", keep="last").sort("number").drop("number"),
            triples.sort(PARTS),
            tables.hierarchy,
        )
