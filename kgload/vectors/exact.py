import numpy as np
from numpy.typing import NDArray

from kgload.vectors.index import Vectors

SCORES_AT_ONCE = 50_000_000


def nearest_rows(vectors: Vectors, queries: Vectors, count: int) -> list[NDArray[np.intp]]:
    """Exact search: for each query, the rows of its nearest vectors, nearest first."""
    count, step = min(count, len(vectors)), max(1, SCORES_AT_ONCE // len(vectors))
    found = []
    for start in range(0, len(queries), step):
        for scores in queries[start : start + step] @ vectors.T:
            rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
            found.append(rows[np.argsort(-scores[rows], kind="stable")][:count])
    return found
