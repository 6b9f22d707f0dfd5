"""The fixed samples that are stored with a graph, drawn from its triples a batch at a time."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgload.edges import HUB, Direction, Edges, pack, sample, scramble
from kgload.tables import ENDS, OBJECTS_KEPT

type Batches = Callable[[], Iterable[pl.DataFrame]]
type Pairs = tuple[NDArray[np.integer], NDArray[np.integer]]  # Owners, and a value of each.


class Degrees(NamedTuple):
    counts: NDArray[np.uint32]  # By entity.
    hubs: dict[int, Edges]  # Their samples.


def degrees_of(triples: Batches, direction: Direction, entities: int) -> Degrees:
    owner, end = ENDS[direction]
    counts = np.zeros(entities, np.uint32)
    for batch in triples():
        np.add.at(counts, batch[owner].to_numpy(), np.uint32(1))

    def edges_of_hubs(batch: pl.DataFrame) -> Pairs:
        batch = batch.filter(counts[batch[owner].to_numpy()] > HUB)
        return batch[owner].to_numpy(), pack(batch["relation"].to_numpy(), batch[end].to_numpy())

    return Degrees(counts, _samples(map(edges_of_hubs, triples()), HUB))


def objects_of(triples: Iterable[pl.DataFrame]) -> dict[int, NDArray[np.int64]]:
    """For each relation, a sample of its objects. They stand for the type that it points at."""
    pairs = ((batch["relation"].to_numpy(), batch["object"].to_numpy()) for batch in triples)
    return _samples(pairs, OBJECTS_KEPT)


def _samples(batches: Iterable[Pairs], size: int) -> dict[int, NDArray[np.int64]]:
    kept: dict[int, NDArray[np.int64]] = {}
    worst: dict[int, int] = {}  # A value with a higher lot cannot enter a full sample.
    for owners, values in batches:
        rows = pl.DataFrame({"owner": owners, "value": values, "lot": scramble(values)})
        if worst:
            limits = pl.Series([*worst]), pl.Series([*worst.values()], dtype=pl.UInt64)
            rows = rows.filter(
                pl.col("lot") <= pl.col("owner").replace_strict(*limits, default=pl.col("lot"))
            )
        groups = rows.group_by("owner").agg(pl.col("value").cast(pl.Int64).unique())
        for owner, group in zip(groups["owner"], groups["value"], strict=True):
            new = group.to_numpy()
            kept[owner] = sample(np.union1d(kept[owner], new) if owner in kept else new, size)
            if len(kept[owner]) == size:
                worst[owner] = int(scramble(kept[owner]).max())
    return kept
