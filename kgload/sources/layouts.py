"""The layouts in which the catalogue's graphs are published. Each gives a table of ids."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from kgload.errors import LfcError
from kgload.sources.text import reading
from kgload.tables import PARTS


def columns(path: Path, *names: str) -> pl.DataFrame:
    """A file whose checksum has vouched for its shape."""
    schema = dict.fromkeys(names, pl.String)
    return pl.read_csv(path, has_header=False, schema=schema, separator="\t", quote_char=None)


def splits(paths: Sequence[Path]) -> pl.DataFrame:
    return pl.concat(columns(path, *PARTS) for path in paths)


def codex_labels(path: Path) -> pl.DataFrame:
    try:
        with reading(path) as file:
            labels = msgspec.json.decode(file.read(), type=dict[str, _Labelled])
    except msgspec.DecodeError as error:
        raise LfcError(f"{path} is damaged ({error}). Remove it, and import again.") from error
    rows = [(id, entry.label) for id, entry in labels.items()]
    return pl.DataFrame(rows, {"id": pl.String, "name": pl.String}, orient="row")


class _Labelled(msgspec.Struct):
    label: str | None = None


def query2box(paths: Sequence[Path]) -> pl.DataFrame:
    """Pickles of entities, relations, then one-hop queries with their answers."""
    entities, relations, *queries = map(_unpickle, paths)
    rows = [
        (entities[head], relations[relation], entities[tail])
        for answers in queries
        for ((head, (relation,)),), tails in answers.items()
        if relation % 2 == 0  # Odd numbers are the mirror images of the even ones.
        for tail in tails
    ]
    return pl.DataFrame(rows, dict.fromkeys(PARTS, pl.String), orient="row")


class _PlainUnpickler(pickle.Unpickler):
    ALLOWED = frozenset({"builtins.set", "__builtin__.set", "collections.defaultdict"})

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.ALLOWED:
            raise pickle.UnpicklingError(f"{module}.{name} is not a plain container")
        return super().find_class(module, name)


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        return _PlainUnpickler(file).load()
