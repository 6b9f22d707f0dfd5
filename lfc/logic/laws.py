"""Laws: what a model's answers to some formulas commit it to on another."""

from collections.abc import Mapping
from typing import NamedTuple

from lfc.logic.formula import Formula, Not, Variable, variables


class Law(NamedTuple):
    """The answer to `asked` should be `rule`, whose variables are the answers to `premises`."""

    asked: Formula
    rule: Formula
    premises: Mapping[str, Formula]
    scored: tuple[Formula, ...]  # The questions that count towards the family's accuracy.


def composed(formula: Formula) -> Law:
    """Its answer follows from its atoms' answers. For a DNF or CNF: propositions 1 and 3."""
    return Law(formula, formula, {name: Variable(name) for name in variables(formula)}, (formula,))


def same(one: Formula, other: Formula) -> Law:
    return Law(other, Variable("a"), {"a": one}, (one, other))


def opposite(one: Formula, other: Formula) -> Law:
    return same(one, other)._replace(rule=Not(Variable("a")))
