"""The layout of OGB's WikiKG90Mv2: an array of numbers, and tables that give them ids and names."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.errors import LfcError
from kgload.normal.listing import NO_NAME, Listing
from kgload.normal.spool import Spool
from kgload.progress import note, progress
from kgload.sources.options import ReadOptions
from kgload.sources.sampling import Rows, sampled_rows
from kgload.tables import NO_TYPES, PARTS

ARRAY, MAPPINGS = "train_hrt.npy", ("entity.csv", "relation.csv")
CHUNK_ROWS = 1_000_000
MOST = 1_000_000_000  # Triples, and the numbers in them.
NUMBERS = dict.fromkeys(PARTS, pl.UInt32)


def find_array(folder: Path) -> Path | None:
    places = folder, folder / "processed", folder / "wikikg90m-v2/processed"
    return next((place / ARRAY for place in places if (place / ARRAY).is_file()), None)


def read_wikikg(array: Path, options: ReadOptions, folder: Path) -> Listing:
    """Nothing large is held in memory: it goes into files in `folder`."""
    count, sample = len(_mapped(array)), options.sample
    if min(count, sample or count) > MOST:
        raise LfcError(f"{array} has {count:,} triples, and the limit is {MOST:,}. Give --sample.")
    root = array.parent.parent if array.parent.name == "processed" else array.parent
    entity_list, relation_list = (_mapping(root, name) for name in MAPPINGS)
    chunks = partial(_chunks, array, count, _numbers_of(options.without, relation_list))

    triples = Spool(folder / "triples", NUMBERS)
    entities, relations = _Numbers(), _Numbers()
    for chunk in sampled_rows(chunks, sample) if sample and sample < count else chunks():
        triples.add(pl.DataFrame(chunk.astype(np.uint32), NUMBERS, orient="row"))
        entities.add(chunk[:, ::2])
        relations.add(chunk[:, 1])
    return Listing(
        entities.listed(entity_list, folder / "entities").with_columns(NO_TYPES),
        relations.listed(relation_list, folder / "relations"),
        triples.scan(),
    )


class _Numbers:
    """Those that the triples use."""

    def __init__(self) -> None:
        self._used = np.zeros(1, bool)  # The last is never used, and stands for all higher ones.

    def add(self, numbers: NDArray[np.int64]) -> None:
        lacking = int(numbers.max(initial=0)) + 2 - len(self._used)
        self._used = np.pad(self._used, (0, max(lacking, 0)))
        self._used[numbers] = True

    def listed(self, path: Path | None, folder: Path) -> pl.LazyFrame:
        """The `key`, `id` and `name` of each."""
        if path is None:
            keys = pl.LazyFrame({"key": np.flatnonzero(self._used).astype(np.uint32)})
            return keys.with_columns(NO_NAME, id=pl.col("key").cast(pl.String))
        spool = Spool(folder, {"key": pl.UInt32, "id": pl.String, "name": pl.String})
        seen, hashes = np.zeros_like(self._used), [np.empty(0, np.uint64)]
        for batch in _rows(path):
            batch = batch.filter(self._used.take(batch["key"].to_numpy(), mode="clip"))
            spool.add(batch)
            seen[batch["key"].to_numpy()] = True
            hashes.append(batch["id"].hash().to_numpy())
        (ids := np.concatenate(hashes)).sort()
        if not len(ids) == seen.sum() == self._used.sum() or (ids[1:] == ids[:-1]).any():
            raise LfcError(f"{path} must give one id of its own to each number in {ARRAY}.")
        return spool.scan()


def _mapped(path: Path) -> Any:
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise LfcError(f"Cannot read {path}: {error}") from error
    is_sound = isinstance(array, np.ndarray) and array.dtype.kind in "iu" and array.size
    if not (is_sound and array.shape[1:] == (3,)):
        raise LfcError(f"{path} must hold rows of three whole numbers: head, relation and tail.")
    return array


def _chunks(path: Path, count: int, without: list[int]) -> Iterator[Rows]:
    """Each from a mapping of its own, so that the pages that were read do not add up."""
    with progress(f"Reading {path.name}", count) as advance:
        for start in range(0, count, CHUNK_ROWS):
            chunk = np.asarray(_mapped(path)[start : start + CHUNK_ROWS], np.int64)
            if chunk.min() < 0 or chunk.max() > MOST:
                raise LfcError(f"The numbers in {path} must be from 0 to {MOST:,}.")
            yield chunk[~np.isin(chunk[:, 1], without)] if without else chunk
            advance(len(chunk))


def _mapping(root: Path, name: str) -> Path | None:
    patterns = name, f"processed/{name}", f"*mapping/{name}", f"../wikikg90mv2_mapping/{name}"
    path = next((path for pattern in patterns for path in sorted(root.glob(pattern))), None)
    if path is None:
        note(f"{root} has no {name}, so those ids are numbers, and have no names.")
    return path


def _numbers_of(ids: Iterable[str], path: Path | None) -> list[int]:
    if path is None:
        return [int(id) for id in ids if id.isdecimal()]
    return [key for batch in _rows(path) for key, id, _ in batch.iter_rows() if id in ids]


def _rows(path: Path) -> Iterator[pl.DataFrame]:
    rows = pl.scan_csv(path, infer_schema=False, glob=False).select(
        key=pl.col("idx").cast(pl.UInt32), id=path.stem, name="title"
    )
    try:
        yield from rows.drop_nulls(["key", "id"]).collect_batches(chunk_size=CHUNK_ROWS)
    except pl.exceptions.PolarsError as error:
        raise LfcError(f"Cannot read {path}: {str(error).splitlines()[0]}") from error
