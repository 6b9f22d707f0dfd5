"""Keeping writers apart, across machines, and the schema that they share."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from kgload.errors import LfcError
from kgload.progress import note
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.queries import query

TIDY_SECONDS = 5
MIGRATION_BATCH_SIZE = 2000


class Locks:
    """A lock is a transaction that is never committed, so it ends with its process."""

    def __init__(self, database: Database) -> None:
        self._database, self._held = database, dict[str, ExitStack]()

    @contextmanager
    def on(self, name: str) -> Iterator[None]:
        """Every write takes a lock, so every write finds the annotations migrated."""
        self.migrate_annotations()
        with self._hold(name):
            yield

    def migrate_annotations(self) -> None:
        """Migrate what release 0.6.0 annotated, in all graphs. If there is none, it only reads."""
        for (graph,) in self._database.read("migrate/pending_graphs"):
            with self._hold(graph):
                note(f"Migrating the annotations of '{graph}'...")
                self._database.run("migrate/tallies", graph=graph)
                # Last, since its facts are what marks a graph as pending.
                self._database.run("migrate/facts", graph=graph, batchSize=MIGRATION_BATCH_SIZE)

    @contextmanager
    def released(self) -> Iterator[None]:
        """They are taken again afterwards, unless that ends in an error."""
        for name in (names := list(self._held)):
            self._release(name)
        yield
        for name in names:
            self._take(name)

    def remove_schema(self) -> None:
        """If nothing of ours is left. A writer that is just starting keeps it, by its lock."""
        if self._database.read("server/anything_of_ours") or not self._present():
            return
        with suppress(LfcError), self._database.transaction(TIDY_SECONDS) as transaction:
            for name, (kind, _) in self._schema.items():
                transaction.run_text(f"DROP {kind} {name} IF EXISTS")
            if not transaction.run("server/anything_of_ours"):
                transaction.commit()

    @contextmanager
    def _hold(self, name: str) -> Iterator[None]:
        try:
            self._take(name)
            yield
        finally:
            self._release(name)

    def _take(self, name: str) -> None:
        while True:
            for missing in self._schema.keys() - self._present():
                with suppress(LfcError):  # It fails if another writer makes it at that moment.
                    self._database.run_text(self._schema[missing][1])
                    continue
                self._database.run_text(self._schema[missing][1])
            self._held[name] = stack = ExitStack()
            stack.enter_context(self._database.transaction()).run("server/lock", graph=name)
            if self._present() == self._schema.keys():  # Or it was removed in between.
                return
            self._release(name)

    def _release(self, name: str) -> None:
        with suppress(LfcError):  # A lost connection has released it too.
            self._held.pop(name, ExitStack()).close()

    def _present(self) -> set[str]:
        return {name for (name,) in self._database.read("server/indexes")} & self._schema.keys()

    @cached_property
    def _schema(self) -> dict[str, tuple[str, str]]:
        """The kind of each part, and the statement that makes it."""
        parts = re.finditer(r"^CREATE (\w+) (\w+)[^;]*", query("server/schema"), re.MULTILINE)
        return {part[2]: (part[1], part[0]) for part in parts}
