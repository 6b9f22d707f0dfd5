"""The questions and checks of a case, before its facts are filled in."""

from collections.abc import Iterable, Mapping
from random import Random

from lfc.logic.families import FACT_NAMES, Family
from lfc.logic.formula import Formula, Link, Variable, evaluate, notation, rename, render
from lfc.logic.laws import Law
from lfc.suite.case import Check, Question, answer_name

type Truth = dict[str, bool]


class Layout:
    def __init__(self, start: Layout | None = None) -> None:
        self.checks: list[Check] = list(start.checks) if start else []
        self.links: set[Link] = set(start.links) if start else set()
        # Each distinct formula is asked once: its number, its family and its notation.
        self._asked: dict[Formula, tuple[int, str, str]] = dict(start._asked) if start else {}
        self._values: dict[tuple[tuple[str, bool], ...], list[bool]] = {}

    def add(self, family: str, laws: Iterable[Law]) -> Layout:
        for law in laws:
            answers = {name: answer_name(self._ask(f, family)) for name, f in law.premises.items()}
            scored = [self._ask(formula, family) for formula in law.scored]
            expected = notation(rename(law.rule, answers))
            self.checks.append(Check(family, self._ask(law.asked, family), expected, scored))
        return self

    def questions(
        self,
        texts: Mapping[str, str],
        labels: Truth,
        support: Truth,
        shortcut: Truth,
        no_join: Truth,
    ) -> list[Question]:
        no_join_answers = {link: evaluate(link, no_join) for link in self.links}
        rows = zip(
            self._asked.items(), *map(self._evaluate, (labels, support, shortcut)), strict=True
        )
        return [
            Question(
                render(formula, texts),
                family,
                label,
                supported,
                guess,
                written,
                no_join_answers[formula] if isinstance(formula, Link) else None,
            )
            for (formula, (_, family, written)), label, supported, guess in rows
        ]

    def _evaluate(self, truth: Truth) -> list[bool]:
        key = tuple(truth.items())  # Most cases have the same truths.
        if key not in self._values:
            self._values[key] = [evaluate(formula, truth) for formula in self._asked]
        return self._values[key]

    def _ask(self, formula: Formula, family: str) -> int:
        if formula not in self._asked:
            owner = "simple" if isinstance(formula, Variable) else family
            self._asked[formula] = len(self._asked), owner, notation(formula)
            if isinstance(formula, Link):
                self.links.add(formula)
        return self._asked[formula][0]


class Plan:
    """What the chosen families need of a case, and ask of it."""

    def __init__(self, families: Mapping[str, Family], least_facts: int = 1) -> None:
        self.families = families
        self.facts = FACT_NAMES[: max(least_facts, *(f.facts for f in families.values()))]
        self.closed = any(family.closed for family in families.values())
        self.quantified = any(family.quantified for family in families.values())
        self.chained = any(family.chained for family in families.values())
        self._fixed = self._extend(Layout(), False, Random(0))
        self._varies = any(family.varies for family in families.values())

    def layout(self, rng: Random) -> Layout:
        return self._extend(Layout(self._fixed), True, rng) if self._varies else self._fixed

    def _extend(self, layout: Layout, varying: bool, rng: Random) -> Layout:
        for name, family in self.families.items():
            if family.varies == varying:
                layout.add(name, family.laws(self.facts, rng))
        return layout
