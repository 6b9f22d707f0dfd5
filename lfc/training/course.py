"""Lessons from cases, harder as the course goes on."""

from collections.abc import Sequence
from random import Random
from typing import Any

from lfc.logic.grammar import MOST_LEAVES
from lfc.models.template import Prompt
from lfc.suite.case import Case
from lfc.training.lessons import LARGEST_FROM, Lesson, Teacher
from lfc.training.recipes import Recipe
from lfc.training.schedule import Schedule

BEGUN_STEPS = 1500


class Course(Schedule[Case, Lesson]):
    def __init__(
        self, cases: list[Case], recipe: Recipe, seed: int, processes: int = 1, begun: bool = False
    ) -> None:
        """A student who has `begun` is spared the easy lessons and the bold steps."""
        room = max((len("\n".join(case.context)) for case in cases), default=0)
        self._teacher, self._stage = Teacher(recipe, room), LARGEST_FROM * begun
        cases = list(filter(self._teacher.can_teach, cases))
        super().__init__(cases, recipe, seed, processes, BEGUN_STEPS * begun)

    def _lesson(self, case: Case, step: int, rng: Random) -> Lesson:
        return self._teacher.lesson(case, self._stage + (1 - self._stage) * step / self.steps, rng)

    def answers_in(self, lessons: Sequence[Lesson]) -> int:
        return sum(len(lesson.answers) for lesson in lessons)

    def origins(self) -> list[Any]:
        return list(dict.fromkeys(case.origin for case in self.cases))

    def longest_prompt(self) -> Prompt:
        """By characters, with the largest formula that could be drawn."""

        def longest(case: Case) -> Prompt:
            statements = [question.text for question in case.questions]
            if self.recipe.drills and case.origin.graph:
                statements += [f"(NOT ((NOT ({a.text}))) AND " * MOST_LEAVES for a in case.atoms]
            return Prompt("\n".join(case.context), max(statements, key=len))

        return max(map(longest, self.cases), key=lambda prompt: sum(map(len, prompt)))
