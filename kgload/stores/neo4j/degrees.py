"""Entities' outgoing degrees, in blocks. They say whose the n-th triple is, also after a change."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.stores.cache import BatchCache
from kgload.stores.neo4j.database import Database, Run

BLOCK = 1024
BLOCKS_A_BATCH = 1000
CACHED_BLOCKS = 10_000


def write_degrees(run: Run, label: str, degrees: NDArray[np.uint32]) -> None:
    for start in range(0, len(degrees), BLOCK * BLOCKS_A_BATCH):
        batch = degrees[start : start + BLOCK * BLOCKS_A_BATCH]
        blocks = np.pad(batch, (0, -len(batch) % BLOCK)).reshape(-1, BLOCK)
        _write(run, label, dict(enumerate(blocks, start // BLOCK)))


def change_degrees(run: Run, label: str, changed: pl.DataFrame) -> None:
    """`changed` has each entity's `number` and `degree`."""
    numbers = (changed["number"] // BLOCK).unique().to_list()
    blocks = {number: np.zeros(BLOCK, np.uint32) for number in numbers}
    for number, degrees in run("read/degrees", label, numbers=numbers):
        blocks[number][:] = degrees
    for number, degree in changed.iter_rows():
        blocks[number // BLOCK][number % BLOCK] = degree
    _write(run, label, blocks)


def _write(run: Run, label: str, blocks: dict[int, NDArray[np.uint32]]) -> None:
    rows = [[number, int(block.sum()), block.tolist()] for number, block in blocks.items()]
    run("import/degrees", label, blocks=rows)


class Positions:
    def __init__(self, database: Database, label: str) -> None:
        self._database, self._label = database, label
        self._starts_within = BatchCache(self._fetch, CACHED_BLOCKS)

    def locate(self, positions: Sequence[int]) -> list[tuple[int, int]]:
        blocks = self._starts.searchsorted(positions, "right") - 1
        starts_within, found = self._starts_within(blocks.tolist()), []
        for block, position in zip(blocks.tolist(), positions - self._starts[blocks], strict=True):
            starts = starts_within[block]
            entity = int(starts.searchsorted(position, "right")) - 1
            found.append((block * BLOCK + entity, int(position - starts[entity])))
        return found

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        ((totals,),) = self._database.read("read/degree_totals", self._label)
        return np.cumsum([0, *totals])

    def _fetch(self, blocks: list[int]) -> Iterator[tuple[int, NDArray[np.int64]]]:
        rows = self._database.read("read/degrees", self._label, numbers=blocks)
        return ((number, np.cumsum([0, *degrees])) for number, degrees in rows)
