"""Graphs side by side in one database, beside data that is not ours."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from kgload.errors import LfcError
from kgload.normal.draft import Draft
from kgload.patch import Patch
from kgload.stores.base import Graph, Store
from kgload.stores.info import GraphInfo
from kgload.stores.neo4j import bulk, change, loader
from kgload.stores.neo4j.database import Database, Run
from kgload.stores.neo4j.graph import Neo4jGraph
from kgload.stores.neo4j.locks import Locks
from kgload.stores.neo4j.properties import decode_info, encode_info
from kgload.tables import MOST_RELATIONS
from kgload.vectors.neo4j import Neo4jIndex

FORMER_ENTITY = "LfcFormerEntity"


class Neo4jStore(Store):
    """An `LfcGraph` node names the copy in sight; an `LfcHidden` node, each copy that is not."""

    name = "neo4j"

    def __init__(self, database: Database) -> None:
        self.database, self._locks = database, Locks(database)
        self._has_turn = False

    def graphs(self) -> dict[str, GraphInfo]:
        infos = (decode_info(fields) for (fields,) in self.database.read("read/graphs"))
        return {info.name: info for info in infos}

    def _open(self, info: GraphInfo) -> Graph:
        return Neo4jGraph(info, self.database)

    def is_intact(self, info: GraphInfo) -> bool:
        return _has_triples(self.database.read, info.label, info.triples)

    def has_added_triples(self, info: GraphInfo) -> bool:
        if self.is_intact(info):
            return False
        read = self.database.read
        relations = _relation_numbers(read, info.label)
        ((triple_count,),) = read("read/count_plain_triples", info.label, relations=relations)
        return bool(triple_count > info.triples)

    def vectors(self, name: str) -> Neo4jIndex:
        return Neo4jIndex(name, self.database)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        # Into a managed database with no graph, a writer may load offline: so writers take turns.
        with ExitStack() as turn:
            if server := self.database.server:
                turn.enter_context(FileLock(server.folder / "turn"))
            self._has_turn = not self.graphs()
            if not self._has_turn:
                turn.close()
            with self._locks.on(name):
                yield

    def stage(self, info: GraphInfo, draft: Draft) -> None:
        self._require_room(info.name, draft.scan("relations").select("id").collect()["id"])
        if self._loaded_offline(info, draft):
            loader.create_indexes(self.database, info.label)
        else:
            loader.load(self.database, info, draft)
        loader.write_summaries(self.database.run, info, draft)

    def _loaded_offline(self, info: GraphInfo, draft: Draft) -> bool:
        database, server = self.database, self.database.server
        is_large = info.triples >= bulk.LEAST_TRIPLES
        if not (server and is_large and self._has_turn and bulk.is_empty(database)):
            return False
        with self._locks.released():
            loaded = bulk.load(database, server, info, draft)
            database.reconnect(server)
        return loaded

    def _require_room(self, name: str, types: Iterable[str]) -> None:
        in_use = {type for (type,) in self.database.read("server/relationship_types")}
        if len(in_use.union(types)) > MOST_RELATIONS:
            raise LfcError(
                f"With '{name}', the database would have over {MOST_RELATIONS:,} "
                "relationship types. Use another database, or --store local."
            )

    def change(self, after: GraphInfo, patch: Patch) -> None:
        before = self.info(after.name)
        self._require_room(after.name, patch.relations["id"])
        with self.database.transaction() as transaction:
            change.apply(transaction.run, before, after, patch)
            if not _has_triples(transaction.run, before.label, after.triples):
                raise LfcError(
                    f"Nothing was changed: a triple to remove from '{after.name}' has a property "
                    "of yours in Neo4j, or you have linked its entities by a relation to add."
                )
            transaction.commit()

    def reveal(self, info: GraphInfo) -> None:
        if not self.database.run("import/reveal", info.label, info=encode_info(info)):
            raise LfcError(f"Something else changed '{info.name}' as it loaded. Import it again.")

    def update_info(self, info: GraphInfo) -> None:
        change.write_info(self.database.run, self.info(info.name), info)

    def hide(self, name: str) -> None:
        self.database.run("sweep/hide", graph=name)

    def drop(self, name: str) -> bool:
        """Of a graph that is not there, it takes no lock, which would be a write."""
        found = name in self.graphs()
        if found or self.database.read("read/traces", graph=name)[0][0]:
            found = super().drop(name)
            with self.lock(name):  # An attached graph has annotations, but no copy to sweep.
                self._tidy_entities(name)
        self._locks.remove_schema()
        return found

    def drop_annotations(self, name: str) -> None:
        """Of an attached graph."""
        if name not in self.graphs():
            self.drop(name)

    def sweep_run(self, name: str, run: str) -> None:
        """With the facts and the former entities that no other run needs."""
        for _ in "its own links", "those of the facts that this leaves unasked":
            self.database.run("sweep/annotation_links", graph=name, run=run)
        self.database.run("sweep/annotations", graph=name, run=run)
        self.database.run("sweep/entities", FORMER_ENTITY, graph=name)

    def sweep(self, name: str) -> None:
        run = self.database.run
        if (hidden := run("sweep/hidden", graph=name)) or name in self.graphs():
            self._tidy_entities(name)
        for (label,) in hidden:
            run("sweep/triples", label, relations=_relation_numbers(run, label))
            loader.drop_indexes(self.database, label)
            run("sweep/entities", label, graph=name)
            run("sweep/keep_linked_entities", label, graph=name)
            run("sweep/finish", label)

    def _tidy_entities(self, name: str) -> None:
        """Annotations follow the copy in sight, or go with the last. So do the entities that were
        kept for their sake.
        """
        run = self.database.run
        if current := self.graphs().get(name):
            run("sweep/relink_facts", current.label, graph=name)
        else:
            run("sweep/annotation_links", graph=name, run=None)
            run("sweep/annotations", graph=name, run=None)
            run("sweep/claims", graph=name)
        run("sweep/entities", FORMER_ENTITY, graph=name)


def _has_triples(run: Run, label: str, count: int) -> bool:
    # Only when users have links of their own must the triples be counted one by one.
    return run("read/count_edges", label) == [[count]] or (
        run("read/count_triples", label, relations=_relation_numbers(run, label)) == [[count]]
    )


def _relation_numbers(run: Run, label: str) -> dict[str, int]:
    return {id: number for number, (id, *_) in enumerate(run("read/relations", label))}
