"""Keeps lines out of a context if they would make one of its negatives read as true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from kgload.rules.rule import Rule
from kgload.stores.base import Line
from lfc.soundness.doubts import DoubtFinder


class ContextGuard:
    """Compares names, as a reader does, so it also covers distinct entities that share a name.

    A line is rejected if it reverses a negative r(a, c), or completes a path of r from a to c.
    """

    def __init__(self, negatives: Iterable[Line], doubts: DoubtFinder) -> None:
        self._doubts = doubts
        self._relations_by_reversed_ends = defaultdict[tuple[str, str], list[str]](list)
        self._searches_by_relation: dict[str, list[tuple[set[str], str]]] = {}
        self._successors = defaultdict[tuple[str, str], list[str]](list)
        for subject, relation, object in negatives:
            self._relations_by_reversed_ends[object, subject].append(relation)
            if not doubts.rules.is_turned_off(Rule("transitive", relation)):
                self._searches_by_relation.setdefault(relation, []).append(({subject}, object))

    def admit(self, line: Line) -> bool:
        """Add `line` to the context and return True, unless it has to be left out."""
        subject, relation, object = line
        for negated in self._relations_by_reversed_ends.get((subject, object), ()):
            if self._doubts.is_reverse_doubtful(relation, negated):
                return False
        if relation not in self._searches_by_relation:
            return True
        extended = [
            search for search in self._searches_by_relation[relation] if subject in search[0]
        ]
        if extended:
            descendants = self._find_descendants(object, relation)
            if any(target in descendants for _, target in extended):
                return False
            for reached, _ in extended:
                reached |= descendants
        self._successors[subject, relation].append(object)
        return True

    def _find_descendants(self, start: str, relation: str) -> set[str]:
        descendants = {start}
        stack = [start]
        while stack:
            for name in self._successors.get((stack.pop(), relation), ()):
                if name not in descendants:
                    descendants.add(name)
                    stack.append(name)
        return descendants


def implies_negative(lines: Sequence[Line], negatives: Sequence[Line], doubts: DoubtFinder) -> bool:
    """Whether `ContextGuard` would reject any of `lines`."""
    return _may_imply_negative(lines, negatives) and not all(
        map(ContextGuard(negatives, doubts).admit, lines)
    )


def _may_imply_negative(lines: Sequence[Line], negatives: Iterable[Line]) -> bool:
    """A quick necessary condition for `implies_negative`."""
    for subject, relation, object in negatives:
        predecessors = set()
        for start, name, end in lines:
            if end == object and name == relation:
                predecessors.add(start)
            elif start == object and end == subject:
                return True
        if subject in predecessors:
            return True
        if predecessors and relation in [name for _, name, end in lines if end in predecessors]:
            return True
    return False
