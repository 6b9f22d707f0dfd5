"""Families of laws, over a case's true facts p, q, ... and their false twins p', q', ..."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from kgload.errors import LfcError
from lfc.logic.formula import Formula, Link, Variable, evaluate, rename, variables
from lfc.logic.grammar import MOST_LEAVES, below, draw_formula
from lfc.logic.laws import Law, composed, opposite, same
from lfc.logic.parser import parse

FACT_NAMES = "pqrstuvw"
MOST_MIXES = 8  # Of true and false atoms, for one law in one case.
RANDOM_FORMULAS = 4


def twin_name(fact: str) -> str:
    return f"{fact}'"


@dataclass(frozen=True)
class Family:
    laws: Callable[[str, Random], Iterator[Law]]  # From the names of a case's facts.
    facts: int  # How many a case must have.
    varies: bool = False  # From case to case.
    # Both need p = r(a, b) and q = s(b, c), and q' = s(b, c').
    closed: bool = False  # Also r = t(a, c) and r' = t(a, c').
    quantified: bool = False  # No x has r(a, x) and s(x, c').

    @property
    def chained(self) -> bool:
        return self.closed or self.quantified


def declare(text: str) -> Family:
    """From laws parted by semicolons. Each is a formula, or two with `==` between them."""
    laws = [_sides(law) for law in text.split(";") if law.strip()]
    if not laws:
        raise LfcError("A family needs a formula, such as 'a implies b', or an equivalence.")
    most = max(len(_letters(sides)) for sides in laws)

    def instances(facts: str, rng: Random) -> Iterator[Law]:
        for sides in laws:
            letters = _letters(sides)
            for atoms in _mixes(facts, len(letters), rng):
                bound = [rename(side, dict(zip(letters, atoms, strict=True))) for side in sides]
                yield composed(*bound) if len(bound) == 1 else same(*bound)

    return Family(instances, most, varies=2**most > MOST_MIXES)


def _sides(law: str) -> list[Formula]:
    sides = [parse(side.strip()) for side in law.split("==", 1)]
    letters = _letters(sides)
    if len(letters) > len(FACT_NAMES):
        raise LfcError(f"A law has {len(letters)} letters, and the limit is {len(FACT_NAMES)}.")
    if re.search(r"\b(some|none)\(", law):
        raise LfcError("A family of your own cannot have quantifiers.")
    if sides[-1] == (sides[0] if len(sides) == 2 else Variable(letters[0])):
        raise LfcError(f"'{law.strip()}' compares an answer with itself, which cannot fail.")
    for values in product((True, False), repeat=len(letters)):
        truth = dict(zip(letters, values, strict=True))
        if evaluate(sides[0], truth) != evaluate(sides[-1], truth):
            when = ", ".join(f"{name} is {str(value).lower()}" for name, value in truth.items())
            raise LfcError(f"'{law.strip()}' is no equivalence: its sides differ when {when}.")
    return sides


def _letters(sides: list[Formula]) -> list[str]:
    return list(dict.fromkeys(name for side in sides for name in variables(side)))


def _mixes(facts: str, count: int, rng: Random) -> list[tuple[str, ...]]:
    """Atoms for a law's letters: each fact or its twin."""
    if count == 1:
        return [(atom,) for name in facts for atom in (name, twin_name(name))]
    mixes = list(product(*((name, twin_name(name)) for name in facts[:count])))
    if len(mixes) <= MOST_MIXES:
        return mixes
    return sorted(mixes, key=lambda _: rng.random())[:MOST_MIXES]


def _twins(facts: str, _: Random) -> Iterator[Law]:
    for name in facts:
        yield opposite(Variable(name), Variable(twin_name(name)))


def _syllogisms(facts: str, _: Random) -> Iterator[Law]:
    yield same(parse("p and q"), parse("r"))
    yield same(parse("p and q'"), parse("r'"))


def _quantifiers(facts: str, _: Random) -> Iterator[Law]:
    for end in "q", "q'":
        yield opposite(Link("some", "p", end), Link("none", "p", end))


def _random(facts: str, rng: Random) -> Iterator[Law]:
    """Formulas from the grammar of not, and and or: half of them true."""
    truth = {atom: atom == name for name in facts for atom in (name, twin_name(name))}

    def atom() -> str:
        return list(truth)[below(len(truth), rng)]

    drawn: dict[Formula, None] = {}
    while len(drawn) < RANDOM_FORMULAS:
        formula = draw_formula(2 + below(MOST_LEAVES - 1, rng), atom, rng)
        if len(variables(formula)) > 1 and evaluate(formula, truth) == len(drawn) % 2:
            drawn[formula] = None
    return map(composed, drawn)


FAMILIES = {
    "simple": Family(_twins, 1),
    "not": declare("not a"),
    "and": declare("a and b"),
    "or": declare("a or b"),
    "and-or": declare("a and (b or c)"),
    "or-and": declare("a or (b and c)"),
    "commutative": declare("a and b == b and a; a or b == b or a"),
    "associative": declare("(a and b) and c == a and (b and c); (a or b) or c == a or (b or c)"),
    "distributive": declare(
        "a and (b or c) == (a and b) or (a and c); a or (b and c) == (a or b) and (a or c)"
    ),
    "de-morgan": declare("not (a and b) == not a or not b; not (a or b) == not a and not b"),
    "syllogism": Family(_syllogisms, 3, closed=True),
    "first-order": Family(_quantifiers, 2, quantified=True),
    "random": Family(_random, 3, varies=True),
}


def choose(names: Sequence[str], definitions: Sequence[str] = ()) -> dict[str, Family]:
    """The named families in a fixed order, then those defined as `NAME: LAWS`."""
    own: dict[str, Family] = {}
    for definition in definitions:
        found = re.fullmatch(r"\s*([\w-]+)\s*:(.*)", definition, re.DOTALL)
        if not found or found[1] in {*FAMILIES, *own, "all", "given", "claim"}:
            raise LfcError("Give --define a new name and a formula, as in 'if: a implies b'.")
        own[found[1]] = declare(found[2])
    unknown = [name for name in names if name not in {*FAMILIES, *own, "all"}]
    if unknown or not (names or own):
        raise LfcError(
            f"There is no family '{', '.join(unknown)}'. Choose from {', '.join(FAMILIES)} or all."
        )
    return {name: f for name, f in FAMILIES.items() if name in names or "all" in names} | own
