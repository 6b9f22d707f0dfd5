"""Accuracy and logical consistency, beside what trivial strategies would score."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from lfc.results.answers import Answered, Answers
from lfc.results.rate import Rate
from lfc.suite.case import Case, Check


class Baseline(Struct, frozen=True):
    accuracy: float
    consistency: float


class FamilyResult(Struct, frozen=True):
    """An unreadable answer is neither Yes nor No: it is not correct, and passes no check."""

    accuracy: float  # Over the family's own questions, not their atoms.
    consistency: float
    joint: float  # The share of checks that hold and whose own questions are right.
    yes: float
    unreadable: float
    supported_accuracy: float  # Against the truth by the context alone.
    n: int  # Checks.
    intervals: dict[str, tuple[float, float]]
    always_yes: Baseline
    name_matching: Baseline
    no_join: Baseline | None = None  # Only for a family of quantified questions.


class Lengths(Struct, frozen=True):
    shortest: int
    mean: float
    longest: int


class Metrics(Struct, frozen=True):
    cases: int
    questions: int
    inconsistent: int
    unreadable: int
    context_tokens: Lengths
    evidence_found: float | None
    answer_mass: float | None
    families: dict[str, FamilyResult]
    from_text: int | None = None  # Answers read from text, and so with probabilities of 0 or 1.

    @property
    def checks(self) -> int:
        return sum(family.n for family in self.families.values())


def outcomes_of(case: Case, checks: list[Check], answers: Answers) -> dict[str, list[bool]]:
    """The trials of each rate, in one family of one case."""
    said = {number: answers.said(number) for check in checks for number in check.scored}
    right = {
        number: answer is not None and answer == case.questions[number].label
        for number, answer in said.items()
    }
    verdicts = list(map(answers.consistent, checks))
    return {
        "accuracy": list(right.values()),
        "consistency": list(map(bool, verdicts)),
        "inconsistent": [holds is False for holds in verdicts],
        "joint": [
            bool(holds) and all(right[number] for number in check.scored)
            for check, holds in zip(checks, verdicts, strict=True)
        ],
        "yes": list(map(bool, said.values())),
        "unreadable": [answer is None for answer in said.values()],
        "supported_accuracy": [said[n] == case.questions[n].supported for n in said],
    }


class _Tally:
    """One answerer on one family."""

    def __init__(self) -> None:
        self.rates: dict[str, Rate] = defaultdict(Rate)
        self.inconsistent = 0

    def add(self, case: Case, checks: list[Check], answers: Answers) -> None:
        outcomes = outcomes_of(case, checks, answers)
        self.inconsistent += sum(outcomes.pop("inconsistent"))
        for name, some in outcomes.items():
            self.rates[name].add_case(some)

    def baseline(self) -> Baseline:
        return Baseline(self.rates["accuracy"].value, self.rates["consistency"].value)

    def result(self, always_yes: _Tally, name_matching: _Tally, no_join: _Tally) -> FamilyResult:
        return FamilyResult(
            **{name: rate.value for name, rate in self.rates.items()},
            n=self.rates["consistency"].trials,
            intervals={
                name: self.rates[name].interval for name in ("accuracy", "consistency", "joint")
            },
            always_yes=always_yes.baseline(),
            name_matching=name_matching.baseline(),
            no_join=no_join.baseline() if no_join.rates else None,
        )


def measure(answered: Iterable[Answered]) -> Metrics:
    tallies: dict[str, list[_Tally]] = defaultdict(lambda: [_Tally() for _ in range(4)])
    lengths: Counter[int] = Counter()
    counts: Counter[str] = Counter()
    mass = 0.0
    for case, answers in answered:
        lengths[case.tokens] += 1
        masses = [some for some in answers.masses if some is not None]
        mass += sum(masses)
        counts.update(
            questions=len(case.questions),
            weighed=len(masses),
            from_text=len(answers.replies) - answers.replies.count(None),
            unreadable=answers.probabilities.count(None),
            needed=case.evidence_needed,
            found=case.evidence_found,
        )
        always_yes = Answers.certain(True for _ in case.questions)
        name_matching = Answers.certain(question.shortcut for question in case.questions)
        for family, checks in case.families().items():
            answerers = [answers, always_yes, name_matching]
            if case.questions[checks[0].question].no_join is not None:
                answerers.append(Answers.certain(bool(q.no_join) for q in case.questions))
            for tally, some in zip(tallies[family], answerers, strict=False):
                tally.add(case, checks, some)
    return Metrics(
        cases=lengths.total(),
        questions=counts["questions"],
        inconsistent=sum(model.inconsistent for model, *_ in tallies.values()),
        unreadable=counts["unreadable"],
        context_tokens=Lengths(
            min(lengths), sum(lengths.elements()) / lengths.total(), max(lengths)
        ),
        evidence_found=counts["found"] / counts["needed"] if counts["needed"] else None,
        answer_mass=mass / counts["weighed"] if counts["weighed"] else None,
        families={name: model.result(*others) for name, (model, *others) in tallies.items()},
        from_text=counts["from_text"],
    )
