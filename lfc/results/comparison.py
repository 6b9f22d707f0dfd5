"""Two runs, on the checks that both asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from kgload.errors import LfcError
from lfc.results.answers import Answered, Answers
from lfc.results.difference import Difference
from lfc.results.metrics import outcomes_of
from lfc.results.runs import Run, RunFolder
from lfc.results.tables import Table
from lfc.suite.case import Case, Check

RATES = "accuracy", "consistency", "joint"
POOLED = "all"


class Counterparts[Value]:
    """What one run has for a family of a case, found by another run's questions.

    Contexts and places play no part, so runs with other retrievers or more cases pair up.
    """

    def __init__(self) -> None:
        self._values: dict[int, list[Value]] = defaultdict(list)

    def put(self, case: Case, checks: list[Check], value: Value) -> None:
        self._values[self._key(case, checks)].append(value)

    def take(self, case: Case, checks: list[Check]) -> Value | None:
        found = self._values.get(self._key(case, checks))
        return found.pop(0) if found else None

    @staticmethod
    def _key(case: Case, checks: list[Check]) -> int:
        """With the labels, since one claim may be asked over evidence for it and against it."""
        asked = (case.questions[n] for c in checks for n in (*c.premises, c.question))
        return hash((checks[0].family, *((question.text, question.label) for question in asked)))


@dataclass(frozen=True)
class Comparison:
    before: Run
    after: Run
    families: dict[str, dict[str, Difference]]  # By family, or `all`, and by rate.
    unpaired: tuple[int, int]  # The checks that only one of them asked.

    def rows(self) -> pl.DataFrame:
        """A row for each family and rate."""
        rows = [
            (
                *(family, rate, found.before.value, found.after.value, found.value),
                *(*found.interval, found.fixed, found.broke, found.before.trials),
            )
            for family, rates in self.families.items()
            for rate, found in rates.items()
        ]
        header = "family rate before after difference low high fixed broke n"
        return pl.DataFrame(rows, header.split(), orient="row")

    def table(self) -> Table:
        def cells(found: Difference) -> list[str]:
            change = "{:+.3f} [{:+.2f}, {:+.2f}]".format(found.value, *found.interval)
            return [f"{found.before.value:.3f}", f"{found.after.value:.3f}", change]

        rows = [
            [
                *(family, *cells(rates["accuracy"]), *cells(rates["consistency"])),
                *(f"{n:,}" for n in (joint.fixed, joint.broke, joint.before.trials)),
            ]
            for family, rates in self.families.items()
            for joint in [rates["joint"]]
        ]
        header = [
            "family",
            "accuracy A",
            "B",
            "B - A",
            "consistency A",
            "B",
            "B - A",
            "fixed",
            "broke",
            "checks",
        ]
        notes = [
            *(f"{x}: {run.id}, {run.title}" for x, run in (("A", self.before), ("B", self.after))),
            "In brackets: 95% intervals of the paired differences, clustered by case.",
            "A check is fixed if only in B it holds and is answered rightly.",
        ]
        if any(self.unpaired):
            only = "Left out: {:,} checks that only A asked, and {:,} that only B asked."
            notes.append(only.format(*self.unpaired))
        return Table([header, *rows], 1, notes, self.rows())


def comparison_data(comparison: Comparison) -> dict[str, object]:
    return {
        "before": comparison.before.id,
        "after": comparison.after.id,
        "unpaired": comparison.unpaired,
        "rows": comparison.rows().to_dicts(),
    }


def compare(before: RunFolder, after: RunFolder) -> Comparison:
    earlier = Counterparts[list[bytes]]()
    for case, answers in before.answered():
        for checks in case.families().values():
            earlier.put(case, checks, _outcomes(case, checks, answers))
    families: dict[str, list[Difference]] = defaultdict(_differences)
    pooled = _differences()
    for pairs in _paired(earlier, after.answered()):
        for number in range(len(RATES)):
            olds, news = list[bool](), list[bool]()
            for family, *sides in pairs:
                old, new = (list(map(bool, side[number])) for side in sides)
                families[family][number].add_case(old, new)
                olds += old
                news += new
            pooled[number].add_case(olds, news)
    if not families:
        raise LfcError(
            f"The runs {before.id} and {after.id} share no questions, so they cannot be paired. "
            f"For the same questions, use `lfc run --suite {before.suite}`."
        )
    found = {**families, POOLED: pooled} if len(families) > 1 else families
    old_run, new_run, paired = before.record(), after.record(), pooled[-1].before.trials
    return Comparison(
        old_run,
        new_run,
        {family: dict(zip(RATES, rates, strict=True)) for family, rates in found.items()},
        (old_run.metrics.checks - paired, new_run.metrics.checks - paired),
    )


def _differences() -> list[Difference]:
    return [Difference() for _ in RATES]


def _outcomes(case: Case, checks: list[Check], answers: Answers) -> list[bytes]:
    outcomes = outcomes_of(case, checks, answers)
    return [bytes(outcomes[rate]) for rate in RATES]


def _paired(
    earlier: Counterparts[list[bytes]], answered: Iterable[Answered]
) -> Iterator[list[tuple[str, list[bytes], list[bytes]]]]:
    for case, answers in answered:
        pairs = [
            (family, old, _outcomes(case, checks, answers))
            for family, checks in case.families().items()
            if (old := earlier.take(case, checks))
        ]
        if pairs:
            yield pairs
