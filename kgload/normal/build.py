"""Sorting, numbering and counting a graph."""

from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.names import entity_name, readable, relation_name
from kgload.normal.draft import Draft
from kgload.normal.engine import Engine, execute, open_engine, save
from kgload.normal.listing import Listing
from kgload.normal.samples import objects_of
from kgload.tables import MOST_RELATIONS, RELATIONS

SORTED_ENTITIES = "FROM read_parquet($entities) ORDER BY id"
NUMBERED_TRIPLES = """
    WITH entity AS NOT MATERIALIZED (
        SELECT key, file_row_number::UINTEGER AS number FROM read_parquet($entities))
    SELECT DISTINCT s.number AS subject, r.number AS relation, o.number AS object
    FROM read_parquet($triples) t
    JOIN read_parquet($relations) r ON r.key = t.relation
    JOIN entity s ON s.key = t.subject
    JOIN entity o ON o.key = t.object
    ORDER BY ALL"""
# Triples are compared as they read, by their names' hashes. One with the same name at both ends
# says nothing of its relation's direction.
COUNTS = """
    WITH entity AS NOT MATERIALIZED (
        SELECT file_row_number::UINTEGER AS number, hash(name) AS word
        FROM read_parquet($entities)),
    line AS MATERIALIZED (
        SELECT relation, s.word <> o.word AS directed,
               s.word AS subject, r.word AS verb, o.word AS object
        FROM read_parquet($triples) t
        JOIN read_parquet($relations) r ON r.number = t.relation
        JOIN entity s ON s.number = t.subject
        JOIN entity o ON o.number = t.object),
    totals AS (
        SELECT relation, count(*) AS size, count_if(directed) AS directed FROM line GROUP BY ALL),
    both_ways AS (
        SELECT relation, count(*) AS mirrored FROM line a
        SEMI JOIN line b ON a.subject = b.object AND a.verb = b.verb AND a.object = b.subject
        WHERE directed GROUP BY ALL)
    SELECT coalesce(mirrored / directed, 0), size
    FROM totals LEFT JOIN both_ways USING (relation) ORDER BY relation"""


def normalise(listing: Listing, folder: Path) -> Draft:
    """`folder` is empty. Besides the draft, it gets files that are then of no use."""
    relations = _named(listing.relations, relation_name(pl.col("id"))).sort("id").collect()
    if len(relations) > MOST_RELATIONS:
        raise LfcError(
            f"The graph has {len(relations):,} relations, and the limit is {MOST_RELATIONS:,}. "
            "Check that the columns are subject, relation, object, in that order."
        )
    with open_engine(folder) as engine:
        return _build(engine, listing, relations, Draft(folder, listing.rules))


def _build(engine: Engine, listing: Listing, relations: pl.DataFrame, draft: Draft) -> Draft:
    def saved(table: pl.LazyFrame, name: str) -> Path:
        table.sink_parquet(draft.path(name), compression="lz4")
        return draft.path(name)

    entities = saved(_named(listing.entities, entity_name(pl.col("id"))), "listed-entities")
    numbered = relations.with_row_index("number").with_columns(word=pl.col("name").rank("dense"))
    lists = {
        "entities": save(engine, SORTED_ENTITIES, draft.path("keyed-entities"), entities=entities),
        "relations": saved(numbered.lazy(), "keyed-relations"),
    }
    listed = saved(listing.triples, "listed-triples")
    triples = save(engine, NUMBERED_TRIPLES, draft.path("triples"), triples=listed, **lists)
    counts = execute(engine, COUNTS, triples=triples, **lists).fetchall()
    engine.close()  # Its memory is needed.

    objects = objects_of(draft.batches("triples", "relation", "object"))
    rows = [
        (id, name, counts[number][0], objects[number].tolist(), counts[number][1])
        for number, id, name in numbered.select("number", "id", "name").iter_rows()
    ]
    saved(pl.LazyFrame(rows, RELATIONS, orient="row"), "relations")
    saved(draft.scan("keyed-entities").select("id", "name", "types"), "entities")
    saved(listing.hierarchy.lazy().unique().sort(pl.all()), "hierarchy")
    return draft


def _named(table: pl.LazyFrame, derived: pl.Expr) -> pl.LazyFrame:
    return table.with_columns(name=readable(pl.col("name"), derived, pl.col("id")))
