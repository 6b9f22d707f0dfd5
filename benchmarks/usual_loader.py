"""The peer of `kgload import`: what Neo4j's manuals and most projects do."""

from collections.abc import Iterator
from contextlib import contextmanager

import neo4j
import polars as pl

from kgload.server.managed import USERNAME, ManagedServer

BATCH = 20_000


@contextmanager
def running_server() -> Iterator[neo4j.Driver]:
    server = ManagedServer()
    server.start()
    with neo4j.GraphDatabase.driver(server.uri, auth=(USERNAME, server.password)) as driver:
        yield driver


def load(driver: neo4j.Driver, label: str, triples: pl.DataFrame, names: pl.DataFrame) -> None:
    """Batches of maps, an index seek for each end, and a CREATE for each triple."""
    ids = pl.concat([triples["subject"], triples["object"]]).unique().to_frame("id")
    driver.execute_query(f"CREATE CONSTRAINT FOR (e:{label}) REQUIRE e.id IS UNIQUE")
    for batch in ids.join(names, on="id", how="left").iter_slices(BATCH):
        driver.execute_query(
            f"UNWIND $rows AS row CREATE (:{label} {{id: row.id, name: row.name}})",
            rows=batch.to_dicts(),
        )
    for batch in triples.iter_slices(BATCH):
        driver.execute_query(
            f"UNWIND $rows AS row MATCH (s:{label} {{id: row.subject}}) "
            f"MATCH (o:{label} {{id: row.object}}) CREATE (s)-[:$(row.relation)]->(o)",
            rows=batch.to_dicts(),
        )
