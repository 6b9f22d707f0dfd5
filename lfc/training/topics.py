"""A course of topics."""

from collections.abc import Sequence
from random import Random
from typing import Any

from lfc.models.template import Prompt
from lfc.training.examples import Example, Topic
from lfc.training.schedule import Schedule


class TopicCourse(Schedule[Topic, Example]):
    def _drawn(self, rng: Random) -> list[Topic]:
        weights = [topic.weight for topic in self.cases]
        if len(set(weights)) == 1:
            return super()._drawn(rng)
        return rng.choices(self.cases, weights, k=len(weights))

    def _lesson(self, case: Topic, step: int, rng: Random) -> Example:
        """Each epoch has the next wording, and each topic starts at one of its own."""
        first = Random(f"{self.seed} {case.wordings[0]}").randrange(len(case.wordings))
        return case.wordings[(first + step // self.steps_an_epoch) % len(case.wordings)]

    def answers_in(self, lessons: Sequence[Example]) -> int:
        return len(lessons)

    def longest_prompt(self) -> Prompt:
        texts = (e.prompt + e.cue + e.reply for topic in self.cases for e in topic.wordings)
        return Prompt("", max(texts, key=len))

    def origins(self) -> list[Any]:
        return []
