"""A fixed sample of a large graph.

It takes whole subjects. Of single triples, many a twin that is false in the sample would be true.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.edges import scramble
from kgload.tables import PARTS

BIN_BITS = 16

type Rows = NDArray[np.int64]  # Each starts with the number of its subject.


def sampled_rows(chunks: Callable[[], Iterable[Rows]], count: int) -> Iterator[Rows]:
    """The `count` rows whose subjects draw the lowest lots. It reads twice, and holds few."""
    sizes = sum(np.bincount(_bins(chunk), minlength=1 << BIN_BITS) for chunk in chunks())
    last, undecided = np.cumsum(sizes).searchsorted(count), []
    for chunk in chunks():
        bins = _bins(chunk)
        undecided.append(chunk[bins == last])
        count -= len(sure := chunk[bins < last])
        yield sure
    rest = np.concatenate(undecided)
    yield rest[_lots(rest).argsort(kind="stable")[:count]]


def sampled(triples: pl.DataFrame, count: int) -> pl.DataFrame:
    triples = triples.unique().sort(PARTS)
    rows = np.column_stack([triples["subject"].rle_id(), np.arange(len(triples))])
    return triples[np.concatenate([*sampled_rows(lambda: [rows], count)])[:, 1]]


def _lots(rows: Rows) -> NDArray[np.uint64]:
    return scramble(rows[:, 0] + 1)  # Or subject 0 would be in every sample.


def _bins(rows: Rows) -> NDArray[np.int64]:
    return (_lots(rows) >> np.uint64(64 - BIN_BITS)).astype(np.int64)
