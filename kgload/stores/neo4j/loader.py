"""Writing a graph's nodes and relationships under a label of their own, in transactions."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from kgload.edges import Direction, Edges
from kgload.normal.draft import Draft
from kgload.normal.samples import degrees_of
from kgload.progress import Advance, progress
from kgload.stores.info import GraphInfo
from kgload.stores.neo4j import order
from kgload.stores.neo4j.database import Database, DeadlockError, Run
from kgload.stores.neo4j.degrees import write_degrees
from kgload.tables import ENDS

ROWS_A_BATCH = 20_000
WRITERS, BATCHES_A_ROUND = 2, 20
HUBS_A_BATCH = 500
INDEXED = ("number", "id", "name")
INDEX_SECONDS = 24 * 3600


def load(database: Database, info: GraphInfo, draft: Draft) -> None:
    run, label = database.run, info.label
    relations = draft.scan("relations").with_row_index("number").collect()
    run("import/begin", label, graph=info.name)
    run("import/relations", label, relations=relations.to_dicts())
    run("import/types", types=relations["id"].gather(order.commonest_first(draft)).to_list())
    with progress(f"Loading {info.name} into Neo4j", info.entities + info.triples) as advance:
        entities = (
            b for part in draft.numbered("entities") for b in part.iter_slices(ROWS_A_BATCH)
        )
        _side_by_side(partial(write_entities, run, label), entities, advance)
        # Filling an index at once is quicker than keeping it up to date.
        create_indexes(database, label)
        write = partial(write_triples, run, label, types=relations["id"].to_list())
        _side_by_side(write, order.triple_batches(draft, ROWS_A_BATCH), advance)


def _side_by_side(
    write: Callable[[pl.DataFrame], None], batches: Iterator[pl.DataFrame], advance: Advance
) -> None:
    """Each batch is one transaction. One that meets another in a deadlock is then written alone."""

    def attempt(batch: pl.DataFrame) -> bool:
        with suppress(DeadlockError):
            write(batch)
            return True
        return False

    with ThreadPoolExecutor(WRITERS) as pool:
        while some := list(islice(batches, BATCHES_A_ROUND)):
            for batch, is_written in zip(some, list(pool.map(attempt, some)), strict=True):
                if not is_written:
                    write(batch)
                advance(len(batch))


def create_indexes(database: Database, label: str) -> None:
    with database.transaction() as transaction:  # Made together, they share one scan.
        for key in INDEXED:
            transaction.run_text(f"CREATE INDEX {label}_{key} FOR (e:{label}) ON (e.{key})")
        transaction.commit()
    indexes = [f"{label}_{key}" for key in INDEXED]
    database.run("import/await_indexes", indexes=indexes, seconds=INDEX_SECONDS)


def drop_indexes(database: Database, label: str) -> None:
    for key in (*INDEXED, "first"):  # Format 1 has the last.
        database.run_text(f"DROP INDEX {label}_{key} IF EXISTS")


def write_summaries(run: Run, info: GraphInfo, draft: Draft) -> None:
    """What retrieval needs besides the triples."""
    for direction in ENDS:
        counts, hubs = degrees_of(partial(draft.batches, "triples"), direction, info.entities)
        write_samples(run, info.label, direction, hubs)
        if direction == "outgoing":
            write_degrees(run, info.label, counts)
    if len(hierarchy := draft.scan("hierarchy").collect()):
        run("import/hierarchy", info.label, **hierarchy.to_dict(as_series=False))


def write_entities(run: Run, label: str, entities: pl.DataFrame) -> None:
    for batch in entities.iter_slices(ROWS_A_BATCH):
        run("import/entities", label, **batch.to_dict(as_series=False))


def write_triples(run: Run, label: str, triples: pl.DataFrame, types: list[str]) -> None:
    for batch in triples.iter_slices(ROWS_A_BATCH):
        ends = np.concatenate([batch["subject"], batch["object"]])
        numbers, places = np.unique(ends, return_inverse=True)
        run(
            "import/triples",
            label,
            numbers=numbers.tolist(),
            subjects=places[: len(batch)].tolist(),
            relations=batch["relation"].to_list(),
            objects=places[len(batch) :].tolist(),
            types=types,
        )


def write_samples(
    run: Run, label: str, direction: Direction, hubs: Mapping[int, Edges | None]
) -> None:
    pairs = list(hubs.items())
    for start in range(0, len(pairs), HUBS_A_BATCH):
        rows = [
            [number, {f"{direction}Sample": None if edges is None else edges.tolist()}]
            for number, edges in pairs[start : start + HUBS_A_BATCH]
        ]
        run("import/samples", label, hubs=rows)
