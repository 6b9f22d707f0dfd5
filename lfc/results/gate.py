"""The scores that a run must reach in a user's CI: absolute, or relative to a baseline run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from kgload.errors import LfcError
from lfc.results.answers import WORDS, Answers
from lfc.results.comparison import Counterparts, compare
from lfc.results.metrics import outcomes_of
from lfc.results.rate import Rate
from lfc.results.result import Result
from lfc.results.runs import RunFolder
from lfc.results.shelf import find_run
from lfc.results.thresholds import DEFAULT_METRIC, Thresholds, ThresholdValues
from lfc.settings import File
from lfc.suite.case import Case
from lfc.suite.file import read_suite
from lfc.typecheck import convert_value

METRIC_TITLES = {DEFAULT_METRIC: "joint rate (right and consistent)"}


class GateError(LfcError):
    """A run finished and was saved as `result`, but did not pass its gate."""

    def __init__(self, result: Result, violations: list[str]) -> None:
        super().__init__("\n".join(violations))
        self.result = result
        self.violations = violations


class Gate:
    """Each argument is the option of `lfc run` with the same name."""

    def __init__(
        self,
        fail_under: ThresholdValues = (),
        *,
        baseline: File | None = None,
        max_drop: ThresholdValues = (),
    ) -> None:
        convert_value("baseline", baseline, File | None)
        self._min_scores = Thresholds("--fail-under", fail_under)
        self._max_drops = Thresholds("--max-drop", max_drop)
        if baseline is None and self._max_drops:
            raise LfcError("--max-drop needs a --baseline run to compare with.")
        if baseline is None and not self._min_scores:
            raise LfcError("A gate needs fail_under or baseline, or it could never fail.")
        self._baseline = None if baseline is None else find_run(baseline)

    def validate_families(self, families: Collection[str]) -> None:
        self._min_scores.validate_families(families)
        self._max_drops.validate_families(families)

    def validate_cases(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Yield `cases`, and raise `LfcError` by their end if the gate cannot judge them."""
        baseline_checks = Counterparts[bool]()
        for case in read_suite(self._baseline.suite) if self._baseline else ():
            for checks in case.families().values():
                baseline_checks.put(case, checks, True)
        check_counts: Counter[str] = Counter()
        paired_count = 0
        for case in cases:
            for family, checks in case.families().items():
                check_counts[family] += len(checks)
                if baseline_checks.take(case, checks):
                    paired_count += len(checks)
                scored = (case.questions[index] for check in checks for index in check.scored)
                if any(question.label is None for question in scored):
                    self._validate_unlabeled(family)
            yield case
        self.validate_families(check_counts)
        if self._baseline and paired_count < check_counts.total():
            raise LfcError(
                f"The baseline run {self._baseline.id} has only {paired_count:,} of this run's "
                f"{check_counts.total():,} checks, so the others could not be compared. For the "
                f"same questions, give --suite {self._baseline.suite}."
            )

    def find_violations(self, result: Result) -> list[str]:
        """Return a message for each condition that `result` fails, and none if it passes."""
        if unanswered_count := result.record.unanswered_cases:
            return [f"The run is incomplete: {unanswered_count:,} cases were not answered."]
        for _ in self.validate_cases(read_suite(result.folder.suite)):
            pass
        violations = list(self._find_low_scores(result)) or list(self._find_trivial_pass(result))
        if self._baseline:
            violations += self._find_regressions(self._baseline, result)
        return violations

    def _get_max_drops(self, family: str) -> dict[str, float]:
        if not self._baseline:
            return {}
        return self._max_drops.get_fractions(family) or {DEFAULT_METRIC: 0.0}

    def _validate_unlabeled(self, family: str) -> None:
        metrics = self._min_scores.get_fractions(family) | self._get_max_drops(family)
        if metrics.keys() - {"consistency"}:
            raise LfcError(
                f"The family {family} scores questions that have no label, so the gate cannot tell "
                "whether they are answered rightly. Label them, or gate on consistency alone."
            )

    def _find_low_scores(self, result: Result) -> Iterator[str]:
        for family, scores in result.metrics.families.items():
            for metric, min_score in self._min_scores.get_fractions(family).items():
                if (score := getattr(scores, metric)) < min_score:
                    yield (
                        f"The {METRIC_TITLES.get(metric, metric)} of {family} is {score:.6g}, "
                        f"which is under {min_score:g}."
                    )

    def _find_trivial_pass(self, result: Result) -> Iterator[str]:
        """If a constant answer reaches every joint threshold, the model must also beat it."""
        families = result.metrics.families
        min_scores = {
            family: min_score
            for family in families
            if (min_score := self._min_scores.get_fractions(family).get(DEFAULT_METRIC))
        }
        for answer in (True, False) if min_scores else ():
            rates = _measure_constant_answer(result.folder, answer)
            if all(
                rates[family].value >= max(min_score, families[family].joint)
                for family, min_score in min_scores.items()
            ):
                yield (
                    f"Always answering {WORDS[answer]} reaches --fail-under on "
                    f"{', '.join(min_scores)}, and the model does no better than that."
                )

    def _find_regressions(self, baseline: RunFolder, result: Result) -> Iterator[str]:
        if baseline.id == result.id:
            raise LfcError(f"The run {result.id} cannot be its own baseline.")
        differences = compare(baseline, result.folder).families
        for family in result.metrics.families:
            for metric, max_drop in self._get_max_drops(family).items():
                difference = differences[family][metric]
                if -difference.value > max_drop:
                    low, high = difference.interval
                    yield (
                        f"The {METRIC_TITLES.get(metric, metric)} of {family} fell from "
                        f"{difference.before.value:.4g} in the baseline to "
                        f"{difference.after.value:.4g}, by more than {max_drop:g} "
                        f"(95% interval of the change: {low:+.2f} to {high:+.2f})."
                    )


def _measure_constant_answer(run: RunFolder, answer: bool) -> dict[str, Rate]:
    """Return each family's joint rate for a model that gives `answer` to every question."""
    rates: dict[str, Rate] = defaultdict(Rate)
    for case in read_suite(run.suite):
        answers = Answers.certain(answer for _ in case.questions)
        for family, checks in case.families().items():
            rates[family].add_case(outcomes_of(case, checks, answers)[DEFAULT_METRIC])
    return rates
