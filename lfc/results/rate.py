"""A share, with an interval that knows that the answers to one case go together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self


@cache
def compute_t_critical_value(degrees_of_freedom: int) -> float:
    """Return the quantile of Student's t distribution for a two-sided 95% interval."""
    # `scipy.stats.t.ppf` calls this function, and takes several times as long to import.
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


@dataclass(slots=True)
class Rate:
    """Sums over cases, so that memory does not grow with a run."""

    cases: int = 0
    hits: int = 0
    trials: int = 0
    _hits_squared: int = 0
    _trials_squared: int = 0
    _products: int = 0

    @classmethod
    def of(cls, cases: Iterable[list[bool]]) -> Self:
        rate = cls()
        for outcomes in cases:
            rate.add_case(outcomes)
        return rate

    def add_case(self, outcomes: list[bool]) -> None:
        hits, trials = sum(outcomes), len(outcomes)
        self.cases += 1
        self.hits += hits
        self.trials += trials
        self._hits_squared += hits * hits
        self._trials_squared += trials * trials
        self._products += hits * trials

    @property
    def value(self) -> float:
        return self.hits / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """95%: Wilson's interval, at the sample size that the variance between cases implies."""
        if self.cases < 2:
            return 0.0, 1.0
        p, freedom = self.value, self.cases - 1
        # The sum of (hits - p * trials) squared, times trials squared: exact in integers.
        spread = (
            self.trials**2 * self._hits_squared
            - 2 * self.hits * self.trials * self._products
            + self.hits**2 * self._trials_squared
        )
        variance = spread / self.trials**4 * self.cases / freedom
        # Cases that all agree show no variance. Each then counts as one trial.
        size = min(p * (1 - p) / variance, self.trials) if spread else self.cases
        t = compute_t_critical_value(freedom)
        centre = p + t * t / (2 * size)
        half = t * math.sqrt(p * (1 - p) / size + t * t / (4 * size * size))
        low, high = ((centre + sign * half) / (1 + t * t / size) for sign in (-1, 1))
        return max(0.0, min(low, p)), min(1.0, max(high, p))
