"""A run's failures, as the data that the page's script lists, filters and draws."""

from collections.abc import Hashable
from typing import NamedTuple

from msgspec import Struct

from lfc.results.comparison import Counterparts
from lfc.results.findings import Finding, Outcome, findings
from lfc.results.runs import RunFolder

MOST_CASES = 20_000  # More would make a file that browsers are slow to open.


class Fault(Struct, frozen=True):
    """All of a failure that does not depend on its facts. Few are distinct."""

    check: int
    family: str
    outcome: Outcome
    law: str
    demand: str
    explanation: str
    questions: tuple[int, ...]
    atoms: tuple[str, ...]
    elsewhere: Outcome | None  # In the other run, if it asked the same.


class Failing(NamedTuple):
    """A case. Each number in its lists is a place in the pool."""

    number: int
    context: list[int]
    atoms: list[list[int]]  # Its name, text and label; three names; three ids.
    questions: list[list[int]]  # Its formula, text, label, answer, probability and reply.
    faults: list[int]


class Failures:
    def __init__(self, other: RunFolder | None) -> None:
        self.cases: list[Failing] = []
        self.total = 0
        self._pool: dict[tuple[type, Hashable], int] = {}  # By type too, since True equals 1.0.
        self._others = Counterparts[list[Outcome]]()
        for case, answers in other.answered() if other else ():
            found = findings(case, answers)
            for family, checks in case.families().items():
                self._others.put(
                    case, checks, [f.outcome for f in found if f.check.family == family]
                )

    def add(self, number: int, found: list[Finding]) -> None:
        case, answers = found[0].case, found[0].answers
        elsewhere = {
            family: iter(self._others.take(case, checks) or ())
            for family, checks in case.families().items()
        }
        paired = [(finding, next(elsewhere[finding.check.family], None)) for finding in found]
        failed = [(finding, other) for finding, other in paired if finding.outcome != "passed"]
        self.total += len(failed)
        if not failed or len(self.cases) == MOST_CASES:
            return
        needed = {n for finding, _ in failed for n in finding.questions}
        questions = [
            self._placed(q.formula, q.text, q.label, answers.word(n), p and round(p, 3), reply)
            if n in needed
            else []
            for n, (q, p) in enumerate(zip(case.questions, answers.probabilities, strict=True))
            for reply in [answers.reply(n)]
        ]
        atoms = [self._placed(a.name, a.text, a.label, *a.names, *a.ids) for a in case.atoms]
        faults = self._placed(*(_fault(*pair) for pair in failed))
        self.cases.append(Failing(number, self._placed(*case.context), atoms, questions, faults))

    @property
    def listed(self) -> int:
        return sum(len(case.faults) for case in self.cases)

    @property
    def pool(self) -> list[Hashable]:
        return [value for _, value in self._pool]

    def _placed(self, *values: Hashable) -> list[int]:
        pool = self._pool
        return [pool.setdefault((type(value), value), len(pool)) for value in values]


def _fault(found: Finding, elsewhere: Outcome | None) -> Fault:
    return Fault(
        *(found.number, found.check.family, found.outcome),
        *(found.law, found.demand, found.explanation),
        questions=tuple(found.questions),
        atoms=tuple(atom.name for atom in found.atoms),
        elsewhere=elsewhere,
    )
