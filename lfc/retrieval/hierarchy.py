"""How closely relations are related: by an imported hierarchy, else by the paths in their ids."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

DEEPEST = 30


class Hierarchy:
    def __init__(self, ids: Sequence[str], pairs: Iterable[tuple[str, ...]] = ()) -> None:
        """`pairs` are of a relation, or a group of them, and a parent."""
        parents: dict[str, list[str]] = {}
        for child, parent in pairs:
            parents.setdefault(child, []).append(parent)
            parents.setdefault(parent, [])
        self._lineages = [_lineage(id, parents) if id in parents else _prefixes(id) for id in ids]
        members = defaultdict[Hashable, list[int]](list)
        for relation, lineage in enumerate(self._lineages):
            for ancestor in lineage:
                members[ancestor].append(relation)
        self._members = {ancestor: np.array(some) for ancestor, some in members.items()}

    def remoteness(self, target: int) -> NDArray[np.uint8]:
        """For every relation: 0 for the target, then 1 to 31 as it shares fewer ancestors."""
        remoteness = np.full(len(self._lineages), DEEPEST + 1, np.uint8)
        for ancestor in self._lineages[target]:
            remoteness[self._members[ancestor]] -= 1
        remoteness[target] = 0
        return remoteness


def _lineage(id: str, parents: Mapping[str, list[str]]) -> Sequence[Hashable]:
    """Itself and its nearest ancestors. It may have several parents, or lie on a cycle."""
    found = [id]
    for child in found:
        found += [parent for parent in parents[child][:DEEPEST] if parent not in found]
        del found[DEEPEST:]
    return found


def _prefixes(id: str) -> Sequence[Hashable]:
    path = re.findall(r"[^/.:#]+", id)[:DEEPEST]
    return [tuple(path[: level + 1]) for level in range(len(path))]
