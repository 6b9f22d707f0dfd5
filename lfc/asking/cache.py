"""Replies on disk: a SQLite file for each model, with digests in place of the prompts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from kgload.errors import LfcError
from kgload.files import home
from lfc.asking.resume import get_active_run
from lfc.backends.base import Replies
from lfc.models.identity import Identity
from lfc.models.task import Reply
from lfc.settings import ModelSettings

FORMAT = 1
SECONDS_TO_WAIT = 120  # For another run that is writing.
SCHEMA = """
PRAGMA synchronous = NORMAL;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply BLOB NOT NULL) WITHOUT ROWID;
"""


class Cache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._decode = database, msgspec.msgpack.Decoder(Reply).decode

    def get(self, keys: list[bytes]) -> Replies:
        query = "SELECT key, reply FROM replies WHERE key = ?"
        rows = (row for key in keys for row in self._database.execute(query, (key,)).fetchall())
        with self._database:
            self._database.execute("BEGIN")  # One lock for all.
            return {key: self._decode(reply) for key, reply in rows}

    def put(self, replies: Replies) -> None:
        rows = ((key, msgspec.msgpack.encode(reply)) for key, reply in replies.items())
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?)", rows)


def are_answers_reusable(settings: ModelSettings) -> bool:
    """Return whether answers outlive their run: only `--revision` identifies a server's model."""
    return settings.cache and (settings.chosen_backend != "openai" or bool(settings.revision))


def get_cache_path(settings: ModelSettings, identity: Identity) -> Path | None:
    """Return the database file for the answers of `identity`, or None if none are stored."""
    directory = None
    if are_answers_reusable(settings):
        directory = home() / "cache" / "answers"
    elif settings.cache and (run := get_active_run()):
        directory = run.acquire_cache_directory(identity)
    return directory / f"{FORMAT}-{identity.key}.sqlite" if directory else None


@contextmanager
def open_cache(path: Path | None) -> Iterator[Cache]:
    """With no `path`, open an empty database that SQLite deletes afterwards."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or "", timeout=SECONDS_TO_WAIT)) as database:
            database.executescript(SCHEMA)
            yield Cache(database)
    except sqlite3.DatabaseError as error:
        raise LfcError(
            f"The cache {path or 'in the temporary folder'} failed: {error}. If it is damaged, "
            "delete it; no run is lost."
        ) from error
