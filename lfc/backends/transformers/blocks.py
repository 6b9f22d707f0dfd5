"""Dividing attention over a trie into blocks, so that little of the work is masked away."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfc.models.trie import Ids, Nodes, distances

# Kernels are compiled for each new shape, so a block's keys are filled up to a multiple of this.
KEYS_AT_ONCE = 32


class Block(NamedTuple):
    keys: Ids
    sees: NDArray[np.bool_]  # [rows, keys]


def blocks(rows: Nodes, keys: Nodes, window: int | None, size: int) -> Iterator[Block]:
    """Runs of `size` rows, each with the keys that any of them sees."""
    window = window or int(keys["position"].max()) + 1
    for start in range(0, len(rows), size):
        some = rows[start : start + size]
        near = np.flatnonzero(_near(keys, some, window))
        gaps = distances(some, keys[near])
        sees = (gaps >= 0) & (gaps < window)
        seen = sees.any(0)
        spare = (0, -int(seen.sum()) % KEYS_AT_ONCE)
        yield Block(np.pad(near[seen], spare), np.pad(sees.compress(seen, 1), ((0, 0), spare)))


def _near(keys: Nodes, rows: Nodes, window: int) -> NDArray[np.bool_]:
    """At least the keys that one of the rows sees."""
    firsts, positions = rows["first"], rows["position"]
    near: NDArray[np.bool_] = (keys["first"] <= firsts.max()) & (keys["stop"] > firsts.min())
    near &= (keys["position"] <= positions.max()) & (keys["position"] > positions.min() - window)
    return near
