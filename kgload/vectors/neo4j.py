"""The index in Neo4j: a node for each line, under a label and a vector index for each graph."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import msgspec
import numpy as np

from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.locks import Locks
from kgload.vectors.index import Keys, VectorIndex, VectorInfo, Vectors, digest, keys_of

INDEX_SECONDS = 6 * 3600
# The search is approximate, and finds more of the true nearest when it is asked for more.
LEAST_CANDIDATES = 300


class Neo4jIndex(VectorIndex):
    def __init__(self, graph: str, database: Database) -> None:
        self._graph, self._database = graph, database
        self._label = f"KG_lines_{digest(graph).hex()}"

    def _stored_info(self) -> dict[str, object] | None:
        rows = self._database.read("vectors/info", graph=self._graph)
        return rows[0][0] if rows else None

    def record(self, info: VectorInfo) -> None:
        label, run = self._label, self._database.run
        if info.version:
            self._database.run_text(
                f"CREATE VECTOR INDEX {label}_vector IF NOT EXISTS FOR (l:{label}) ON l.vector "
                f"OPTIONS {{indexConfig: {{`vector.dimensions`: {info.dimensions:d}, "
                "`vector.similarity_function`: 'cosine', `vector.quantization.enabled`: false}}"
            )
            run("import/await_indexes", indexes=[f"{label}_vector"], seconds=INDEX_SECONDS)
        run("vectors/record", graph=self._graph, info=msgspec.to_builtins(info))
        self._database.run_text(
            f"CREATE INDEX {label}_key IF NOT EXISTS FOR (l:{label}) ON (l.key)"
        )

    def lock(self) -> AbstractContextManager[object]:
        return Locks(self._database).on(f"{self._graph}/vectors")

    def keys(self) -> Keys:
        return np.array(self._database.read("vectors/keys", self._label)[0][0], dtype=np.int64)

    def add(self, texts: Sequence[str], vectors: Vectors) -> None:
        # As an array: the driver spells out lists for its log, even when that is off.
        lines = {"keys": keys_of(texts).tolist(), "texts": texts, "vectors": vectors}
        self._database.run("vectors/add", self._label, **lines)

    def remove(self, keys: Keys) -> None:
        self._database.run("vectors/remove", self._label, keys=keys.tolist())

    def clear(self) -> None:
        self._database.run_text(f"DROP INDEX {self._label}_vector IF EXISTS")
        self.remove(self.keys())
        self._database.run_text(f"DROP INDEX {self._label}_key IF EXISTS")
        self._database.run("vectors/forget", graph=self._graph)

    def nearest(self, queries: Vectors, count: int) -> list[list[str]]:
        rows = self._database.read(
            "vectors/nearest",
            index=f"{self._label}_vector",
            queries=queries.tolist(),
            candidates=max(2 * count, LEAST_CANDIDATES),
            count=count,
        )
        return [texts for (texts,) in rows]

    def similarities(self, query: Vectors, texts: Sequence[str]) -> Vectors:
        ((found,),) = self._database.read(
            "vectors/similarities", self._label, query=query.tolist(), keys=keys_of(texts).tolist()
        )
        return np.array(found, dtype=np.float32)
