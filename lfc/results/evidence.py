"""A permutation test, without labels, of whether a model's answers depend on the questions."""

from collections.abc import Iterable
from itertools import islice
from random import Random
from statistics import fmean, median, variance

from lfc.results.answers import Answered, Answers
from lfc.suite.case import Case

MAX_CASES = 200
PERMUTATION_COUNT = 20
MIN_Z_SCORE = 3.1  # One-sided p < 0.001.


def is_more_consistent_than_chance(answered: Iterable[Answered]) -> bool:
    """Return whether the answers pass more checks than they do when shuffled within each case."""
    rng = Random(0)
    excess = 0.0
    total_variance = 0.0
    for case, answers in islice(answered, MAX_CASES):
        verdicts = _split_at_median(answers.probabilities)
        shuffled_counts = [
            _count_passed_checks(case, rng.sample(verdicts, len(verdicts)))
            for _ in range(PERMUTATION_COUNT)
        ]
        excess += _count_passed_checks(case, verdicts) - fmean(shuffled_counts)
        total_variance += variance(shuffled_counts)
    return bool(excess > MIN_Z_SCORE * total_variance**0.5)


def _split_at_median(probabilities: list[float | None]) -> list[float | None]:
    """Threshold at the median, so that a bias toward Yes or No does not hide the ranking."""
    readable = [probability for probability in probabilities if probability is not None]
    if not readable or set(readable) <= {0, 1}:
        return probabilities
    threshold = median(readable)
    return [None if value is None else float(value > threshold) for value in probabilities]


def _count_passed_checks(case: Case, verdicts: list[float | None]) -> int:
    answers = Answers(verdicts)
    return sum(answers.consistent(check) is True for check in case.checks)
