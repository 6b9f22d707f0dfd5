"""What is taught at each step, and how fast. It follows from the seed, so a run can resume."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

from lfc.models.template import Prompt
from lfc.suite.drawing import shuffled
from lfc.training.recipes import Recipe

WARM_UP = 0.03
BOLD_STEPS = 100


class Schedule[Source, Taught](ABC):
    def __init__(
        self, cases: list[Source], recipe: Recipe, seed: int, processes: int, taken: int = 0
    ) -> None:
        """`taken` counts the steps that the student is held to have made before."""
        self.cases, self.recipe, self.seed = cases, recipe, seed
        self._processes, self._taken = processes, taken
        self.steps_an_epoch = math.ceil(len(cases) / (recipe.batch_cases * processes))
        self.steps = self.steps_an_epoch * recipe.epochs
        self._order = lru_cache(1)(lambda epoch: self._drawn(Random(f"{seed} {epoch}")))

    def lessons(self, step: int, process: int = 0) -> list[Taught]:
        """An epoch's last step is filled up from its beginning."""
        (epoch, place), size = divmod(step, self.steps_an_epoch), self.recipe.batch_cases
        order, start = self._order(epoch), (place * self._processes + process) * size
        return [
            self._lesson(order[n % len(order)], step, Random(f"{self.seed} {step} {n}"))
            for n in range(start, start + size)
        ]

    def learning_rate(self, step: int, taken: int) -> float:
        """`taken` counts the steps before this one that were not passed over."""
        rising = (step + 1) / self.steps / WARM_UP
        falling = (1 - step / self.steps) / self.recipe.decay_share
        if warm_up := min(self.recipe.warm_up_steps or 0, self.steps // 2):
            rising, falling = (step + 1) / warm_up, (self.steps - step) / (self.steps - warm_up)
        # Muon's steps keep their size however little is left to learn, and their noise adds up.
        taken = max(self._taken + taken, BOLD_STEPS)
        damping = math.sqrt(BOLD_STEPS / taken) if self.recipe.orthogonal else 1
        return self.recipe.learning_rate * min(rising, 1, falling) * damping

    def _drawn(self, rng: Random) -> list[Source]:
        """An epoch."""
        return list(shuffled(self.cases, rng))

    @abstractmethod
    def _lesson(self, case: Source, step: int, rng: Random) -> Taught: ...

    @abstractmethod
    def answers_in(self, lessons: Sequence[Taught]) -> int: ...

    @abstractmethod
    def longest_prompt(self) -> Prompt: ...

    @abstractmethod
    def origins(self) -> list[Any]:
        """For the run's record."""
