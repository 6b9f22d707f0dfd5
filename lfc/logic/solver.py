"""The most probable truth values that satisfy some formulas, by weighted MaxSAT."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import count

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from lfc.logic.formula import Formula, Junction, Link, Not, Variable
from lfc.logic.reduction import Clause, Reduction

SURE = 1e-9  # How near to 0 or 1 a probability is taken to be, so that any answer can give way.
WEIGHT_STEPS = 10_000  # The solver's weights are integers: this many to one unit of log-odds.
TIE_BREAK_BYTES = 4


def most_probable(
    probabilities: Mapping[str, float],
    constraints: Iterable[Formula],
    tie_break_keys: Sequence[str] | None = None,
) -> dict[str, bool] | None:
    """Maximize the product of p or 1 - p. Return None if the constraints are unsatisfiable.

    `tie_break_keys` is as in `solve`, and defaults to the names of the variables.
    """
    clauses: list[Clause] = []
    numbers = count(1)
    literals = {name: next(numbers) for name in probabilities}

    def all_of(operands: list[int]) -> int:
        gate = next(numbers)
        clauses.extend((-gate, operand) for operand in operands)
        clauses.append((gate, *(-operand for operand in operands)))
        return gate

    @cache
    def literal(formula: Formula) -> int:
        """Tseitin's encoding: a literal that is true exactly when the formula is."""
        match formula:
            case Variable(name):
                return literals[name]
            case Not(operand):
                return -literal(operand)
            case Link():
                raise ValueError("Quantifiers have no propositional encoding.")
            case Junction("and", operands):
                return all_of([literal(operand) for operand in operands])
            case Junction("or", operands):
                return -all_of([-literal(operand) for operand in operands])
        left, right = map(literal, formula.operands)
        forwards = -all_of([left, -right])
        return (
            forwards
            if formula.operator == "implies"
            else all_of([forwards, -all_of([right, -left])])
        )

    required = [(literal(constraint),) for constraint in constraints]
    keys = tie_break_keys or list(probabilities)
    values = solve(list(probabilities.values()), clauses + required, keys)
    return None if values is None else dict(zip(probabilities, values, strict=True))


def solve(
    probabilities: Sequence[float],
    clauses: Sequence[Clause],
    tie_break_keys: Sequence[str] | None = None,
) -> list[bool] | None:
    """The same, for variables numbered from 1. Those past the last probability are free.

    Args:
        tie_break_keys: A distinct text for each probability. Their hashes select one of several
            equally probable assignments, so that the order of variables and clauses does not.
    """
    gains = {abs(literal): 0 for clause in clauses for literal in clause}
    gains |= {number: _gain(p) for number, p in enumerate(probabilities, 1)}
    if tie_break_keys:
        gains = _perturb_gains(gains, tie_break_keys)
    reduced, true = Reduction(gains, clauses), set[int]()
    if not reduced.possible:
        return None
    for part in reduced.parts():
        if (found := _search(part, reduced.gains)) is None:
            return None
        true.update(found)
    true = reduced.completed(true)
    return [number in true for number in range(1, len(probabilities) + 1)]


def log_odds(probability: float) -> float:
    bounded = min(max(probability, SURE), 1 - SURE)
    return math.log(bounded / (1 - bounded))


def _gain(probability: float) -> int:
    """Never 0, so that an answer changes only when it must."""
    size = max(1, round(abs(log_odds(probability)) * WEIGHT_STEPS))
    return size if probability > 0.5 else -size


def _perturb_gains(gains: Mapping[int, int], keys: Sequence[str]) -> dict[int, int]:
    """Add the signed hash of each key, after scaling so that all hashes are worth under 1 step."""
    scale = len(keys) << (8 * TIE_BREAK_BYTES)
    perturbed = {variable: gain * scale for variable, gain in gains.items()}
    for variable, key in enumerate(keys, 1):
        key_hash = hashlib.blake2b(key.encode(), digest_size=TIE_BREAK_BYTES).digest()
        perturbed[variable] += int.from_bytes(key_hash, signed=True)
    return perturbed


def _search(clauses: list[Clause], gains: Mapping[int, int]) -> list[int] | None:
    variables = sorted({abs(literal) for clause in clauses for literal in clause})
    local = {sign * v: sign * n for n, v in enumerate(variables, 1) for sign in (1, -1)}
    problem = WCNF()
    problem.extend([[local[literal] for literal in clause] for clause in clauses])
    for variable in variables:
        if gain := gains[variable]:
            problem.append([local[variable if gain > 0 else -variable]], weight=abs(gain))
    with RC2Stratified(problem, adapt=True, exhaust=True, minz=True) as solver:
        model = solver.compute()
    if model is None:
        return None
    true = set(model)
    return [variable if local[variable] in true else -variable for variable in variables]
