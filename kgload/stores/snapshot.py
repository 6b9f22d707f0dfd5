"""An in-memory copy of a remote graph, for work that would otherwise need many small queries."""

from contextlib import AbstractContextManager

import polars as pl

from kgload.stores.base import Graph
from kgload.stores.local import LocalGraph
from kgload.tables import ENTITIES, PARTS, RELATIONS, Tables
from kgload.vectors.index import VectorIndex

MAX_SNAPSHOT_TRIPLES = 2_000_000


class Snapshot(LocalGraph):
    """Has the entity and relation numbers of `source`, and its vector index."""

    def __init__(self, source: Graph) -> None:
        self._source = source
        with source.reading():
            numbers = source.with_relations(range(len(source.relations)))
            triples = pl.DataFrame(numbers, dict.fromkeys(PARTS, pl.UInt32), orient="row")
            entities = source.names()
            hierarchy = source.hierarchy()
        # `names` leaves out the numbers of removed entities, which are those in no triple.
        used_numbers = pl.concat([triples["subject"], triples["object"]]).unique().sort()
        all_numbers = pl.int_range(source.info.numbers, dtype=pl.UInt32, eager=True)
        entities = (
            all_numbers.to_frame("number")
            .join(
                entities.with_columns(number=used_numbers), "number", "left", maintain_order="left"
            )
            .select(ENTITIES.names())
        )
        relations = pl.DataFrame(source.relations, RELATIONS, orient="row")
        super().__init__(source.info, Tables(entities, relations, triples, hierarchy))

    def reading(self) -> AbstractContextManager[None]:
        return self._source.reading()

    def vectors(self) -> VectorIndex:
        return self._source.vectors()


def load_into_memory(graph: Graph) -> Graph:
    """Return a snapshot of `graph`, unless it is in memory already or is too large."""
    if isinstance(graph, LocalGraph) or graph.info.triples > MAX_SNAPSHOT_TRIPLES:
        return graph
    return Snapshot(graph)
