"""Temporary storage for the answers of a server whose model is not pinned by `--revision`.

Such a server can change its model at any time. Its answers are therefore valid only for the run
that requested them, and are deleted when that run finishes.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock, Timeout

from kgload.files import home
from kgload.progress import note
from lfc.models.digest import digest
from lfc.models.identity import Identity


class ResumableRun:
    def __init__(self, key: str, locks: ExitStack) -> None:
        self.is_interrupted = False  # Set by a run that stops early without an exception.
        self._key = key
        self._locks = locks
        self._directories: set[Path] = set()

    def acquire_cache_directory(self, identity: Identity) -> Path | None:
        """Return this run's directory for a server, or None if an identical run is using it."""
        root = home() / "cache" / "unfinished"
        directory = root / digest(self._key, identity.engine, identity.name)
        if directory not in self._directories:
            directory.mkdir(parents=True, exist_ok=True)
            try:
                self._locks.enter_context(FileLock(directory.with_suffix(".lock"), timeout=0))
            except Timeout:
                return None
            self._directories.add(directory)
            if any(directory.glob(f"*{identity.key}*")):
                note("Resuming an unfinished run with its stored answers. --no-cache ignores them.")
        return directory

    def delete_answers(self) -> None:
        for directory in self._directories:
            shutil.rmtree(directory)


_active_run: ContextVar[ResumableRun | None] = ContextVar("active_run", default=None)


def get_active_run() -> ResumableRun | None:
    return _active_run.get()


@contextmanager
def resumable_run(*key: object) -> Iterator[ResumableRun]:
    """Delimit a run. A later run with the same `key` resumes it, unless this one finishes.

    Inside another run, the block is a step of the outer one and `key` is unused.
    """
    if outer_run := get_active_run():
        yield outer_run
        return
    with ExitStack() as locks:
        run = ResumableRun(digest(*key), locks)
        with _active_run.set(run):
            yield run
        if not run.is_interrupted:
            run.delete_answers()
