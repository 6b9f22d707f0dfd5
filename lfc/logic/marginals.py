"""Each variable's exact probability, given that the clauses hold, by variable elimination."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgload.errors import LfcError
from lfc.logic.reduction import Clause
from lfc.logic.solver import log_odds

MOST_ENTRIES = 2**25  # Of all tables together.


class Table(NamedTuple):
    variables: tuple[int, ...]  # Ascending, with an axis for each.
    logs: NDArray[np.float64]

    def over(self, variables: tuple[int, ...]) -> NDArray[np.float64]:
        return self.logs.reshape([1 + (variable in self.variables) for variable in variables])

    def summed_to(self, kept: tuple[int, ...]) -> Table:
        others = tuple(n for n, variable in enumerate(self.variables) if variable not in kept)
        logs = self.logs
        for axis in reversed(others):
            logs = np.logaddexp.reduce(logs, axis)
        return Table(kept, np.asarray(logs))


def marginals(probabilities: Sequence[float], clauses: Sequence[Clause]) -> list[float]:
    """Variables are numbered from 1. The clauses must have a solution."""
    scopes = dict(_eliminations(len(probabilities), clauses))
    place = {variable: n for n, variable in enumerate(scopes)}
    buckets = {
        number: [Table((number,), np.array([0, log_odds(probability)]))]
        for number, probability in enumerate(probabilities, 1)
    }
    for table in map(_table, clauses):
        buckets[min(table.variables, key=place.__getitem__)].append(table)

    given = {}  # Each variable's distribution, given those that are eliminated after it.
    for variable, scope in scopes.items():
        logs = sum((table.over(scope) for table in buckets[variable]), np.zeros([2] * len(scope)))
        rest = Table(scope, logs).summed_to(tuple(v for v in scope if v != variable))
        heir = min(rest.variables, key=place.__getitem__, default=None)
        if heir:
            buckets[heir].append(rest)
        given[variable] = logs - np.nan_to_num(rest.over(scope), neginf=0), rest.variables, heir

    joint: dict[int, Table] = {}
    for variable, (logs, others, heir) in reversed(given.items()):
        scope = scopes[variable]
        joint[variable] = Table(
            scope, logs + joint[heir].summed_to(others).over(scope) if heir else logs
        )
    return [min(1.0, float(np.exp(joint[v].summed_to((v,)).logs[1]))) for v in buckets]


def _table(clause: Clause) -> Table:
    variables = tuple(sorted({abs(literal) for literal in clause}))
    logs = np.zeros([2] * len(variables))
    if len(set(clause)) == len(variables):  # Or it has a literal and its negative, and holds.
        logs[tuple(int(-variable in clause) for variable in variables)] = -np.inf
    return Table(variables, logs)


def _eliminations(count: int, clauses: Sequence[Clause]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each variable with those in its table. The one with the fewest neighbours goes first."""
    near: dict[int, set[int]] = defaultdict(set, {v: {v} for v in range(1, count + 1)})
    for clause in clauses:
        for literal in clause:
            near[abs(literal)].update(map(abs, clause))
    waiting, entries = sorted((len(scope), v) for v, scope in near.items()), 0
    while waiting:
        size, variable = heapq.heappop(waiting)
        if size != len(near[variable]):
            continue
        if (entries := entries + 2**size) > MOST_ENTRIES:
            raise LfcError(
                "The claims are linked too densely for exact marginals. Use fewer --hops, or "
                "another --variant."
            )
        scope = near.pop(variable)
        yield variable, tuple(sorted(scope))
        for other in scope - {variable}:
            near[other] |= scope
            near[other].remove(variable)
            heapq.heappush(waiting, (len(near[other]), other))
