"""The order in which Neo4j takes triples most quickly.

A busy node keeps a chain of relationships for each type. Neo4j finds a chain by going through the
node's types in the order in which the database first met them, and does so anew in each batch.
So each object's triples come together, and the commonest relations come first.
"""

from collections.abc import Iterator

import polars as pl

from kgload.normal.draft import Draft
from kgload.normal.engine import open_engine, save

BY_OBJECT = """
    SELECT subject, relation, object FROM read_parquet($triples)
    JOIN read_parquet($relations) r ON r.file_row_number = relation
    ORDER BY object, size DESC, relation"""


def commonest_first(draft: Draft) -> pl.Series:
    """The relations' numbers."""
    return draft.scan("relations").select(pl.arg_sort_by("size", descending=True)).collect()[:, 0]


def triple_batches(draft: Draft, size: int) -> Iterator[pl.DataFrame]:
    files = {table: draft.path(table) for table in ("triples", "relations")}
    with open_engine(draft.folder) as engine:
        save(engine, BY_OBJECT, draft.path("by-object"), **files)
    ranks = commonest_first(draft).arg_sort()
    for block in draft.batches("by-object"):
        for batch in block.iter_slices(size):
            yield batch.sort(ranks.gather(batch["relation"]), maintain_order=True)
