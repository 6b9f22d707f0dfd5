"""The one formula type: it is evaluated, written to files, shown to models and solved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Operator = Literal["and", "or", "implies", "iff"]
WORDS = {"and": "AND", "or": "OR", "implies": "IMPLIES", "iff": "IF AND ONLY IF"}
UNKNOWN = "?x"


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula


@dataclass(frozen=True, slots=True)
class Junction:
    operator: Operator
    operands: tuple[Formula, ...]  # Exactly two for `implies` and `iff`.


@dataclass(frozen=True, slots=True)
class Link:
    """Of atoms r(a, b) and s(b, c): that some x has r(a, x) and s(x, c), or that none has.

    Its truth does not follow from the atoms', so it is looked up under `key`. Its text is made
    from the atoms with x written in, which are looked up under `open_keys`.
    """

    quantifier: Literal["some", "none"]
    first: str
    second: str

    @property
    def key(self) -> str:
        return f"{self.first} {self.second}"

    @property
    def open_keys(self) -> tuple[str, str]:
        return f"{self.first} x", f"x {self.second}"


Formula = Variable | Not | Junction | Link


def parts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Junction):
        return formula.operands
    return (formula.operand,) if isinstance(formula, Not) else ()


def evaluate(formula: Formula, truth: Mapping[str, bool]) -> bool:
    if isinstance(formula, Variable):
        return truth[formula.name]
    if isinstance(formula, Not):
        return not evaluate(formula.operand, truth)
    if isinstance(formula, Link):
        return truth[formula.key] == (formula.quantifier == "some")
    values = [evaluate(operand, truth) for operand in formula.operands]
    match formula.operator:
        case "and":
            return all(values)
        case "or":
            return any(values)
        case "implies":
            return values[1] or not values[0]
        case "iff":
            return values[0] == values[1]


def evaluate_partial(formula: Formula, truth: Mapping[str, bool | None]) -> bool | None:
    """Evaluate in Kleene's three-valued logic, where None is unknown, as any quantifier is."""
    if isinstance(formula, Variable):
        return truth[formula.name]
    if isinstance(formula, Link):
        return None
    if isinstance(formula, Junction) and formula.operator == "implies":
        premise, conclusion = formula.operands
        return evaluate_partial(Junction("or", (Not(premise), conclusion)), truth)
    values = [evaluate_partial(part, truth) for part in parts(formula)]
    if isinstance(formula, Not):
        return None if None in values else not values[0]
    if formula.operator == "iff":
        return None if None in values else values[0] == values[1]
    absorbing = formula.operator == "or"
    if absorbing in values:
        return absorbing
    return None if None in values else not absorbing


def variables(formula: Formula) -> list[str]:
    """Each name once, in the order of appearance."""
    if isinstance(formula, Variable):
        return [formula.name]
    if isinstance(formula, Link):
        return [formula.first, formula.second]
    return list(dict.fromkeys(name for part in parts(formula) for name in variables(part)))


def rename(formula: Formula, names: Mapping[str, str]) -> Formula:
    if isinstance(formula, Variable):
        return Variable(names[formula.name])
    if isinstance(formula, Not):
        return Not(rename(formula.operand, names))
    if isinstance(formula, Link):
        return Link(formula.quantifier, names[formula.first], names[formula.second])
    return Junction(formula.operator, tuple(rename(part, names) for part in formula.operands))


def notation(formula: Formula) -> str:
    """As the parser reads it: `not p and (q or r)`."""

    def part(operand: Formula) -> str:
        return f"({notation(operand)})" if isinstance(operand, Junction) else notation(operand)

    if isinstance(formula, Variable):
        return formula.name
    if isinstance(formula, Not):
        return f"not {part(formula.operand)}"
    if isinstance(formula, Link):
        return f"{formula.quantifier}({formula.first}, {formula.second})"
    return f" {formula.operator} ".join(map(part, formula.operands))


def render(formula: Formula, texts: Mapping[str, str]) -> str:
    """As a model reads it: `(a | r | b) AND (NOT (c | s | d))`."""
    if isinstance(formula, Variable):
        return texts[formula.name]
    if isinstance(formula, Not):
        return f"NOT ({render(formula.operand, texts)})"
    if isinstance(formula, Link):
        first, second = (texts[key] for key in formula.open_keys)
        if formula.quantifier == "some":
            return f"THERE IS AN ENTITY {UNKNOWN} SUCH THAT ({first}) AND ({second})"
        return f"FOR EVERY ENTITY {UNKNOWN}, (NOT ({first})) OR (NOT ({second}))"
    shown = [f"({render(operand, texts)})" for operand in formula.operands]
    return f" {WORDS[formula.operator]} ".join(shown)
