"""Formulas drawn from the grammar of not, and and or."""

from collections import defaultdict
from collections.abc import Callable
from random import Random

from lfc.logic.formula import Formula, Junction, Not, Variable, notation, rename

MOST_LEAVES = 5


def below(count: int, rng: Random) -> int:
    return int(rng.random() * count)  # Of all methods, only this is the same in any Python.


def draw_formula(leaves: int, atom: Callable[[], str], rng: Random) -> Formula:
    formula: Formula = Variable(atom())
    if leaves > 1:
        left = 1 + below(leaves - 1, rng)
        operator = below(2, rng)
        operands = draw_formula(left, atom, rng), draw_formula(leaves - left, atom, rng)
        formula = Junction("and" if operator else "or", operands)
    return formula if below(4, rng) else Not(formula)


def shape(formula: Formula) -> str:
    """With its atoms left blank: `not _ and (_ or _)`."""
    return notation(rename(formula, defaultdict(lambda: "_")))
