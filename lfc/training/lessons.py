"""From a case to a lesson: a context and its answers, harder as the course goes on."""

import math
from random import Random
from typing import NamedTuple

from lfc.logic.formula import Formula, evaluate, render
from lfc.logic.grammar import MOST_LEAVES
from lfc.logic.parser import parse
from lfc.suite.case import Case, Question
from lfc.training.drills import DRILLED, Drills
from lfc.training.excerpt import can_shorten, excerpt, without_conclusion
from lfc.training.recipes import Recipe, is_taught
from lfc.training.scene import Scene, has_scene

# Shares of the course. Single facts come first, then ever larger formulas, then longer contexts.
SINGLES_UNTIL, LARGEST_FROM, OFTEN_LONG_FROM, WHOLE_FROM = 0.08, 0.45, 0.85, 0.9
EXTRA_LINES = 0.3, 1.1  # For each atom.
OPEN_CHAINS = 0.6  # The share of chains that are taught without their conclusion.
MOST_SINGLES = 10  # Beside formulas, which teach single facts too.


class Lesson(NamedTuple):
    context: str
    answers: dict[str, bool]  # By statement.


class Teacher:
    def __init__(self, recipe: Recipe, room: float = math.inf) -> None:
        """`room` is the characters of context that the model is known to have room for."""
        self._room = room
        self._recipe, self._drills = recipe, Drills(recipe.families if recipe.drills else ())

    def can_teach(self, case: Case) -> bool:
        return bool(self._drills.facts(case) or self._own(case))

    def lesson(self, case: Case, progress: float, rng: Random) -> Lesson:
        if not self._is_drilled(case):
            return Lesson("\n".join(case.context), {q.text: q.supported for q in self._own(case)})
        if "first-order" in self._recipe.families and rng.random() < OPEN_CHAINS:
            case = without_conclusion(case) if can_shorten(case) else case
        own = self._own(case)
        singles = [q for q in own if q.formula in {atom.name for atom in case.atoms}]
        drills: list[Formula] = []
        if singles and progress < SINGLES_UNTIL:
            own = singles
        else:
            grown = max(0, progress - SINGLES_UNTIL) / (LARGEST_FROM - SINGLES_UNTIL)
            most_leaves = min(MOST_LEAVES, 2 + int(grown * (MOST_LEAVES - 2)))
            if drills := list(self._drills.draw(case, most_leaves, rng)):
                own = [q for q in own if q not in singles[MOST_SINGLES:]]

        lines, texts = _lines(case, progress, rng), {atom.name: atom.text for atom in case.atoms}
        answers = {q.text: q.supported for q in own}
        if has_scene(case):
            (scene := Scene(case, lines, rng)).disguise()
            if len("\n".join(scene.context())) <= self._room:
                lines, texts = scene.context(), scene.texts()
                answers = {render(parse(q.formula), texts): q.supported for q in own}

        truth = {atom.name: atom.supported for atom in case.atoms}
        answers |= {render(formula, texts): evaluate(formula, truth) for formula in drills}
        return Lesson("\n".join(lines), answers)

    def _is_drilled(self, case: Case) -> bool:
        return self._recipe.drills and bool(case.origin.graph)

    def _own(self, case: Case) -> list[Question]:
        """The case's questions that are taught as they are. Its context must settle them."""
        chosen = set(self._recipe.families).difference(DRILLED if self._is_drilled(case) else ())
        checks = (check for check in case.checks if is_taught(check.family, chosen))
        questions = (case.questions[number] for check in checks for number in check.scored)
        return [q for q in dict.fromkeys(questions) if q.label == q.supported]


def _lines(case: Case, progress: float, rng: Random) -> list[str]:
    """Short contexts teach as much, and cost less. Long ones teach to pass over many lines."""
    if not can_shorten(case):
        return case.context
    longest = min(1, progress / WHOLE_FROM) ** 2 * len(case.context)
    rarity = 5 if progress < OFTEN_LONG_FROM else 1.5
    extra = rng.uniform(*EXTRA_LINES) * len(case.atoms) + rng.random() ** rarity * longest
    return excerpt(case, round(extra), rng)
