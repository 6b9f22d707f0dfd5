"""The local index: Parquet parts, searched exactly in memory."""

import secrets
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from kgload.errors import DamagedFileError, LfcError
from kgload.files import home, replacing
from kgload.formats import report_damage
from kgload.progress import note
from kgload.tables import PARQUET_ERRORS
from kgload.vectors.exact import nearest_rows
from kgload.vectors.index import Keys, VectorIndex, VectorInfo, Vectors, digest, keys_of

SAME_MODEL_SIMILARITY = 0.99  # The cosine of one text's vectors on different devices is higher.


class _Loaded(NamedTuple):
    """In the order of the keys, so that ties fall alike however the parts were written."""

    keys: Keys
    texts: pl.Series
    vectors: Vectors


class LocalIndex(VectorIndex):
    def __init__(self, graph: str) -> None:
        # With the hash, names that differ only in case stay apart on any file system.
        self._folder = home() / "vectors" / f"{graph}-{digest(graph).hex()}"
        self._info = self._folder / "index.json"
        self._graph = graph

    def exists(self) -> bool:
        return self._folder.exists()

    def info(self) -> VectorInfo | None:
        remedy = f"Delete it, and run `kgload embed {self._graph}` with the same --model as before."
        with report_damage(self._info, remedy):
            return super().info()

    def _stored_info(self) -> dict[str, object] | None:
        if not self._info.exists():
            return None
        return msgspec.json.decode(self._info.read_bytes(), type=dict[str, object])

    def remove_damaged_vectors(self) -> None:
        for path in self._parts():
            try:
                self._read(path)
            except DamagedFileError:
                note(f"{path} is damaged, so its lines are embedded again.")
                path.unlink()

    def validate_unrecorded_vectors(self, encode: Callable[[list[str]], Vectors]) -> None:
        """Raise if `index.json` is missing and the stored vectors are not those of `encode`."""
        if self._info.exists() or not self._parts():
            return
        text, stored = self._read(self._parts()[0], "text", "vector").row(0)
        (encoded,) = encode([text])
        if len(encoded) != len(stored) or encoded @ stored < SAME_MODEL_SIMILARITY:
            raise LfcError(
                f"{self._folder} has no index.json, and its vectors are from another model. "
                "Give that model as --model, or delete the directory."
            )

    def record(self, info: VectorInfo) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._info) as file:
            file.write(msgspec.json.encode(info))

    def lock(self) -> FileLock:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{self._folder}.lock")

    def keys(self) -> Keys:
        return np.concatenate([keys_of([]), *(self._read_array(p, "key") for p in self._parts())])

    def add(self, texts: Sequence[str], vectors: Vectors) -> None:
        part = pl.DataFrame({"key": keys_of(texts), "text": texts, "vector": vectors})
        _write(part, self._folder / f"{secrets.token_hex(8)}.parquet")

    def remove(self, keys: Keys) -> None:
        for path in self._parts():
            if (gone := np.isin(self._read_array(path, "key"), keys)).any():
                _write(self._read(path).filter(~gone), path)

    def clear(self) -> None:
        for path in self._parts():  # Before the record of whose vectors they are.
            path.unlink()
        shutil.rmtree(self._folder, ignore_errors=True)

    def nearest(self, queries: Vectors, count: int) -> list[list[str]]:
        _, texts, vectors = self._loaded
        return [texts.gather(rows).to_list() for rows in nearest_rows(vectors, queries, count)]

    def similarities(self, query: Vectors, texts: Sequence[str]) -> Vectors:
        return self.vectors_of(texts) @ query

    def vectors_of(self, texts: Sequence[str]) -> Vectors:
        return self._loaded.vectors[self._loaded.keys.searchsorted(keys_of(texts))]

    @cached_property
    def _loaded(self) -> _Loaded:
        parts = self._parts()
        tables = [self._read(path, "key", "text") for path in parts]
        info = self.info()
        if not parts or (info and info.line_count not in (None, sum(map(len, tables)))):
            raise self._make_damage_error(self._folder, "some of its files are missing")
        lines = pl.concat(tables).sort("key")
        keys = lines["key"].to_numpy()
        vectors = np.empty((len(keys), self._read_array(parts[0], "vector").shape[1]), np.float32)
        for path in parts:  # One at a time, so that the vectors are in memory once.
            rows = keys.searchsorted(self._read_array(path, "key"))
            vectors[rows] = self._read_array(path, "vector")
        return _Loaded(keys, lines["text"], vectors)

    def _parts(self) -> list[Path]:
        return sorted(self._folder.glob("*.parquet"))

    def _read(self, path: Path, *columns: str) -> pl.DataFrame:
        with path.open("rb") as file:  # Failing to open a file does not show that it is damaged.
            try:
                return pl.read_parquet(file, columns=list(columns) or None)
            except PARQUET_ERRORS as error:
                raise self._make_damage_error(path, error) from error

    def _read_array(self, path: Path, column: str) -> NDArray[Any]:
        return self._read(path, column)[column].to_numpy()

    def _make_damage_error(self, path: Path, cause: object) -> DamagedFileError:
        return DamagedFileError(path, cause, f"Run `kgload embed {self._graph}` to repair it.")


def _write(part: pl.DataFrame, path: Path) -> None:
    if part.is_empty():
        path.unlink()
        return
    with replacing(path) as file:
        part.write_parquet(file, compression="uncompressed")
