"""A paired difference of two shares, with an interval clustered by case."""

import math
from dataclasses import dataclass, field

from lfc.results.rate import Rate, compute_t_critical_value


@dataclass
class Difference:
    before: Rate = field(default_factory=Rate)
    after: Rate = field(default_factory=Rate)
    fixed: int = 0
    broke: int = 0
    _gains_squared: int = 0
    _trials_squared: int = 0
    _products: int = 0

    def add_case(self, before: list[bool], after: list[bool]) -> None:
        self.before.add_case(before)
        self.after.add_case(after)
        changes = [new - old for old, new in zip(before, after, strict=True)]
        self.fixed += changes.count(1)
        self.broke += changes.count(-1)
        self._gains_squared += sum(changes) ** 2
        self._trials_squared += len(changes) ** 2
        self._products += sum(changes) * len(changes)

    @property
    def value(self) -> float:
        return (self.fixed - self.broke) / self.before.trials

    @property
    def interval(self) -> tuple[float, float]:
        """95%. As Agresti and Min do for single pairs, it adds half a case that is all fixed, half
        a case that is all broken and one that is unchanged: cases that agree still leave doubt.
        """
        cases, trials, value = self.before.cases, self.before.trials, self.value
        if cases < 2:
            return -1.0, 1.0
        size = trials / cases
        centre = value * trials / (trials + 2 * size)
        spread = self._gains_squared - 2 * centre * self._products
        spread += centre**2 * self._trials_squared + size**2 * (1 + 2 * centre**2)
        half = compute_t_critical_value(cases - 1) * math.sqrt(spread) / (trials + 2 * size)
        return max(-1.0, min(centre - half, value)), min(1.0, max(centre + half, value))
