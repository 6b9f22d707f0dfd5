"""An entity's edges as one array: each holds its relation and its other end in one integer."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

type Edges = NDArray[np.int64]
Direction = Literal["outgoing", "incoming"]

# An entity with more edges than this in one direction is a hub. Walks stop at hubs, and a fixed
# sample of this size, stored with the graph, stands for their edges.
HUB = 1000


def pack(relations: NDArray[np.integer], ends: NDArray[np.integer]) -> Edges:
    edges: Edges = np.left_shift(relations, 32, dtype=np.int64)
    edges |= ends
    return edges


def unpack(edge: np.int64) -> tuple[int, int]:
    return divmod(int(edge), 1 << 32)


def relations_of(edges: Edges) -> NDArray[np.int64]:
    return edges >> 32


def ends_of(edges: Edges) -> NDArray[np.int64]:
    return edges & 0xFFFFFFFF


def scramble(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """A fixed one-to-one shuffle, for samples that are the same on every machine."""
    mixed = values.astype(np.uint64)
    mixed *= 0x9E3779B97F4A7C15
    mixed ^= mixed >> 32
    mixed *= 0xD6E8FEB86659FD93
    return mixed


def sample(values: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """A fixed sample of distinct values, sorted."""
    if len(values) > size:
        values = values[np.argpartition(scramble(values), size)[:size]]
    values = values.copy()
    values.sort()  # Quicker than np.sort on small arrays.
    return values


class Adjacency:
    """The edges of every entity in one direction, in one array in the order of their owners."""

    def __init__(self, owners: NDArray[np.integer], edges: Edges, entities: int) -> None:
        self.starts = owners.searchsorted(np.arange(entities + 1, dtype=owners.dtype))
        self.degrees = np.diff(self.starts)
        self._edges = edges
        self._offsets = self.starts.data  # Gives Python integers, which slice faster.

    def all_of(self, entity: int) -> Edges:
        return self._edges[self._offsets[entity] : self._offsets[entity + 1]]

    def sample_of(self, entity: int) -> Edges:
        return sample(self.all_of(entity), HUB)
