"""Loading a large graph into the empty managed database, through Neo4j's offline importer."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from kgload.files import scratch
from kgload.normal.draft import Draft
from kgload.progress import note
from kgload.server.managed import ManagedServer
from kgload.server.offline import build_database, put_in_place, write_mark
from kgload.stores.info import GraphInfo
from kgload.stores.neo4j import order
from kgload.stores.neo4j.database import Database

LEAST_TRIPLES = 2_000_000  # For fewer, a restart costs more than the importer saves.
TRIPLES_A_BATCH = 100_000


def is_empty(database: Database) -> bool:
    indexes = (name for (name,) in database.read("server/indexes"))
    return not database.read("server/any_node") and all(n.startswith("lfc_") for n in indexes)


def load(database: Database, server: ManagedServer, info: GraphInfo, draft: Draft) -> bool:
    """False, with nothing done, if the database holds anything. The server may be left stopped."""
    mark = write_mark(server.folder)
    if not is_empty(database):
        return False
    with scratch(server.folder) as folder:
        note(f"Loading {info.name} with Neo4j's offline importer...")
        arguments = _write_files(info, draft, folder)
        with server.stopped():
            if write_mark(server.folder) != mark:
                return False
            put_in_place(build_database(folder, arguments, server.folder), server.folder)
    return True


def _write_files(info: GraphInfo, draft: Draft, folder: Path) -> list[str]:
    """Gives the importer's arguments. A node's `:ID` is its place in Neo4j's store."""
    relations = draft.scan("relations").with_row_index("number").collect()
    number, label = pl.col("number"), pl.lit(info.label)
    entity = {
        ":ID": number,
        "number:long": number,
        "entityTypes:string[]": pl.col("types").list.join("|"),
    }
    relation = {
        ":ID": number + info.entities,
        "label": label,
        "number:long": number,
        "mirrored:double": pl.col("mirrored"),
        "objects:long[]": pl.col("objects").cast(pl.List(pl.String)).list.join("|"),
        "size:long": pl.col("size"),
    }
    hidden = {":ID": info.entities + len(relations), "graph": info.name, "label": info.label}
    nodes: dict[str, Iterable[pl.DataFrame]] = {
        info.label: (part.select("id", "name", **entity) for part in draft.numbered("entities")),
        "LfcRelation": [relations.select("id", "name", **relation)],
        "LfcHidden": [pl.DataFrame(hidden)],
    }
    arguments = [
        f"--nodes={label}={_write(parts, folder / f'nodes{place}.csv')}"
        for place, (label, parts) in enumerate(nodes.items())
    ]
    ends = {":START_ID": "subject", ":END_ID": "object"}
    triples = (
        batch.select(**ends, **{":TYPE": relations["id"].gather(batch["relation"])})
        for batch in order.triple_batches(draft, TRIPLES_A_BATCH)
    )
    # Allowing for line breaks slows the importer down.
    ids = pl.concat(draft.scan(table).select("id") for table in ("entities", "relations"))
    has_breaks = ids.select(pl.col("id").str.contains("[\r\n]").any()).collect().item()
    return [
        *arguments,
        f"--relationships={_write(triples, folder / 'triples.csv')}",
        f"--multiline-fields={str(has_breaks).lower()}",
        "--id-type=actual",
        "--array-delimiter=|",  # No name has one.
    ]


def _write(parts: Iterable[pl.DataFrame], path: Path) -> str:
    with path.open("wb") as file:
        for place, part in enumerate(parts):
            part.write_csv(file, include_header=not place)
    return path.name
