"""DuckDB, which sorts and joins in bounded memory, and spills to disk what does not fit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from kgload.errors import LfcError

MEMORY = "800MB"
MOST_THREADS = 4  # Each needs its share of that memory.

Engine = duckdb.DuckDBPyConnection


@contextmanager
def open_engine(folder: Path) -> Iterator[Engine]:
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY,
        "threads": min(os.cpu_count() or 1, MOST_THREADS),
        "temp_directory": str(folder / "spilled"),
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=config) as engine:
        engine.execute("SET enable_progress_bar = false")
        try:
            yield engine
        except duckdb.OutOfMemoryException as error:  # Also when there is no disk to spill to.
            raise LfcError(f"Cannot sort the graph in {folder}: {error}") from error


def execute(engine: Engine, query: str, **files: Path) -> Engine:
    return engine.execute(query, {name: str(file) for name, file in files.items()})


def save(engine: Engine, query: str, path: Path, **files: Path) -> Path:
    execute(engine, f"COPY ({query}) TO $path", path=path, **files)
    return path
