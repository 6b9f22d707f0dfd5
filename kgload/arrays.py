"""Set operations on integer arrays, by sorting."""

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.int64]


def sort_distinct(values: Indices) -> Indices:
    """Equivalent to `np.unique(values)`, which hashes first and is several times slower."""
    values = np.sort(values, axis=None)
    return values[mark_group_heads(values, 1)]


def mark_group_heads(sorted_values: Indices, count: int) -> NDArray[np.bool_]:
    """Return a mask of the first `count` elements of each run of equal values."""
    mask = np.ones(len(sorted_values), bool)
    mask[count:] = sorted_values[count:] != sorted_values[:-count]
    return mask


def find_sorted_members(values: Indices, sorted_values: Indices) -> NDArray[np.bool_]:
    """Equivalent to `np.isin(values, sorted_values)`, with less overhead on small arrays."""
    if not len(sorted_values):
        return np.zeros(len(values), bool)
    is_member: NDArray[np.bool_] = (
        sorted_values.take(sorted_values.searchsorted(values), mode="clip") == values
    )
    return is_member


def join_sorted(values: Indices, sorted_values: Indices) -> tuple[Indices, Indices]:
    """Return all index pairs (i, j) with `values[i] == sorted_values[j]`, as two arrays."""
    starts = sorted_values.searchsorted(values)
    counts = sorted_values.searchsorted(values, "right") - starts
    left = np.arange(len(values)).repeat(counts)
    return left, np.arange(len(left)) + (starts + counts - counts.cumsum())[left]
