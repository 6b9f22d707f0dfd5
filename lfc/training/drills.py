"""Formulas over a case's atoms, drawn anew for each lesson."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from random import Random

from lfc.logic.families import FAMILIES, twin_name
from lfc.logic.formula import Formula, Variable, evaluate, rename, variables
from lfc.logic.grammar import below, draw_formula, shape
from lfc.suite.case import Case
from lfc.suite.splits import split_of

DRILLED = [name for name, f in FAMILIES.items() if name != "simple" and not f.chained]
GRAMMAR = "random"
GRAMMAR_SHARE = 0.7
SMALLEST_HELD_OUT = 3  # Leaves. Smaller shapes are what all others are made of.


def is_held_out(formula: Formula) -> bool:
    """A fifth of the shapes are never drawn from the grammar, so that they can be tested."""
    blank = shape(formula)
    return blank.count("_") >= SMALLEST_HELD_OUT and split_of(blank) == "test"


def _deciding(form: Formula, truth: dict[str, bool]) -> int:
    """How many letters would each change the answer."""
    answer = evaluate(form, truth)
    return sum(evaluate(form, truth | {name: not truth[name]}) != answer for name in truth)


class Drills:
    def __init__(self, families: Sequence[str]) -> None:
        self._grammar = GRAMMAR in families
        laws = (
            law
            for name in DRILLED
            if name in families and name != GRAMMAR
            for law in FAMILIES[name].laws("pqr", Random(0))
        )
        self.forms = {shape(formula): formula for law in laws for formula in law.scored}

    def facts(self, case: Case) -> list[str]:
        """Those that can be drilled: the context settles both them and their twins."""
        settled = [atom.name for atom in case.atoms if atom.label == atom.supported]
        drilled = case.origin.graph and (self._grammar or self.forms)
        return [name for name in settled if twin_name(name) in settled] if drilled else []

    def draw(self, case: Case, most_leaves: int, rng: Random) -> Iterator[Formula]:
        """Two formulas for each fact. They differ in their last atom, and share all before it."""
        texts = {atom.name: atom.text for atom in case.atoms}
        for _ in (facts := self.facts(case)):
            form = self._form(most_leaves, rng)
            *letters, last = variables(form)
            # A short atom teaches as much about connectives as a long one, and sooner.
            chosen = sorted(facts, key=lambda name: len(texts[name]) * (0.5 + rng.random()))
            chosen = sorted(
                (chosen * len(letters) + chosen)[: len(letters) + 1], key=lambda _: rng.random()
            )
            ending = chosen.pop()
            # Where one letter settles a formula, the rest of it teaches nothing.
            mixes = [{name: bool(below(2, rng)) for name in (*letters, last)} for _ in range(2)]
            truth = max(mixes, key=partial(_deciding, form))
            atoms = [f if truth[n] else twin_name(f) for n, f in zip(letters, chosen, strict=True)]
            for atom in ending, twin_name(ending):
                yield rename(form, dict(zip([*letters, last], [*atoms, atom], strict=True)))

    def _form(self, most_leaves: int, rng: Random) -> Formula:
        """Of the named, each size as often, or the negation that all build on would be rare."""
        leaves, named = 1 + below(most_leaves, rng), list(self.forms.values())
        if named and not (self._grammar and rng.random() < GRAMMAR_SHARE):
            return min(named, key=lambda form: (abs(len(variables(form)) - leaves), rng.random()))
        letters, leaves = map(str, count()), max(leaves, 1 + below(most_leaves, rng))
        while True:
            form = draw_formula(leaves, letters.__next__, rng)
            if not (isinstance(form, Variable) or is_held_out(form)):
                return form
