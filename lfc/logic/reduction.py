"""Deciding the variables that need no search. Of a graph of claims, that is nearly all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

type Clause = tuple[int, ...]  # Of literals: a variable's number, from 1, or its negative.


class Reduction:
    """What is left of a problem has the same best solutions, once `completed`."""

    def __init__(self, gains: dict[int, int], clauses: Iterable[Clause]) -> None:
        """`gains` has every variable, with what its being true is worth over its being false."""
        self.gains, self.possible = dict(gains), True
        self._clauses: dict[int, set[int]] = defaultdict(set)
        self._having: dict[int, set[int]] = defaultdict(set)
        self._copies: list[tuple[int, int | None]] = []  # A literal, and which it equals, or true.
        self._units: list[int] = []
        self._touched = list(gains)
        for number, clause in enumerate(clauses):
            self._add(number, set(clause))
        while self.possible and (self._units or self._touched):
            if self._units:
                if left := self._clauses.get(self._units.pop()):
                    self._decide(*left)
            elif (variable := self._touched.pop()) in self.gains:
                self._favour(variable if self.gains[variable] > 0 else -variable)

    def parts(self) -> Iterator[list[Clause]]:
        """The clauses that are left, in groups that share no variable."""
        unseen = dict(self._clauses)
        while unseen:
            part, reached = [unseen.popitem()[1]], set[int]()
            for clause in part:
                for variable in {abs(literal) for literal in clause} - reached:
                    reached.add(variable)
                    near = self._having[variable] | self._having[-variable]
                    part += [unseen.pop(number) for number in near if number in unseen]
            yield list(map(tuple, part))

    def completed(self, true: set[int]) -> set[int]:
        """From the true literals of the parts to those of the whole."""
        for literal, model in reversed(self._copies):
            true.add(literal if model is None or model in true else -literal)
        return true

    def _favour(self, literal: int) -> None:
        """It is true if nothing is against it, and if one literal is its price, it equals that."""
        against = self._having[-literal]
        if not against:
            self._decide(literal)
        elif len(against) == 1 and len(self._clauses[number := min(against)]) == 2:
            (price,) = self._remove(number) - {-literal}
            worth = abs(self.gains.pop(abs(literal)))
            self.gains[abs(price)] += worth if price > 0 else -worth
            self._copies.append((literal, price))
            for number in list(self._having[literal]):
                self._add(number, self._remove(number) - {literal} | {price})

    def _decide(self, literal: int) -> None:
        del self.gains[abs(literal)]
        self._copies.append((literal, None))
        for number in list(self._having[literal]):
            self._remove(number)
        for number in list(self._having[-literal]):
            self._add(number, self._remove(number) - {-literal})

    def _add(self, number: int, clause: set[int]) -> None:
        if not clause:
            self.possible = False
        elif not any(-literal in clause for literal in clause):
            self._clauses[number] = clause
            for literal in clause:
                self._having[literal].add(number)
            if len(clause) == 1:
                self._units.append(number)

    def _remove(self, number: int) -> set[int]:
        clause = self._clauses.pop(number)
        for literal in clause:
            self._having[literal].remove(number)
            self._touched.append(abs(literal))
        return clause
