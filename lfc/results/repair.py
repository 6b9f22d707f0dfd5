"""Making a run consistent with no training: the most probable answers that pass its checks."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from kgload.errors import LfcError
from kgload.progress import note, shown
from lfc.logic.families import FAMILIES, twin_name
from lfc.logic.formula import Formula, Junction, Not, Variable
from lfc.logic.solver import most_probable
from lfc.results.answers import Answers
from lfc.results.evidence import is_more_consistent_than_chance
from lfc.results.metrics import Metrics, measure
from lfc.results.runs import RunFolder
from lfc.suite.case import Case, Check, answer_name, names_in

# Their checks only tie an answer to its opposite, so repaired noise is right half of the time. Any
# other family can give consistent answers a base rate, such as that of a mostly false conjunction.
# The permutation test would reject every run of `simple`, whose check is invariant to a shuffle.
SYMMETRIC_FAMILIES = {"simple", "not"}


class Repair(Struct, frozen=True):
    run: str
    changed: int
    raw: Metrics
    repaired: Metrics


def repair_case(case: Case, answers: Answers) -> Answers:
    """Return the most probable answers that pass the checks of `case`, without using labels.

    If all answers are equal, or all are unreadable, no assignment is supported by the model, and
    they are returned unchanged. Otherwise an unreadable answer takes the value the checks require.
    """
    if len(set(answers.probabilities)) == 1:
        return _get_verdicts(answers)
    syllogisms = [check for check in case.checks if _is_syllogism(check)]
    constraints = [_to_constraint(check) for check in case.checks if not _is_syllogism(check)]
    verdicts = _solve(case, answers, constraints)
    if verdicts is None:
        raise LfcError("The checks of a case contradict each other. Build the suite again.")
    if syllogisms:
        # A syllogism is built on a true premise, so its checks would reveal that premise's label.
        # The other checks decide the premise. If they reject it, the syllogism may stay violated.
        constraints += map(_to_constraint, syllogisms)
        for name in _find_unpaired_premises(case, syllogisms):
            constraints.append(Variable(name) if verdicts[name] else Not(Variable(name)))
        verdicts = _solve(case, answers, constraints) or verdicts
    return Answers.certain(verdicts.values())


def repair(folder: RunFolder) -> Repair:
    """The repaired answers are saved beside the raw ones, which stay as they are."""
    raw, changed = folder.record().metrics, 0
    is_symmetric = SYMMETRIC_FAMILIES.issuperset(raw.families)
    is_repairable = is_symmetric or is_more_consistent_than_chance(folder.answered())
    if not is_repairable:
        note(
            "No answer is changed: the answers do not pass significantly more checks than they do "
            "when shuffled. A run with more cases or families gives this test more power."
        )

    def repaired() -> Iterator[Answers]:
        nonlocal changed
        for case, answers in shown(folder.answered(), "Repairing", raw.cases):
            mended = repair_case(case, answers) if is_repairable else _get_verdicts(answers)
            changed += sum(answers.said(n) != mended.said(n) for n in range(len(case.questions)))
            yield mended

    folder.write_repaired(repaired())
    return Repair(folder.id, changed, raw, measure(folder.answered(repaired=True)))


def _get_verdicts(answers: Answers) -> Answers:
    verdicts = map(answers.said, range(len(answers.probabilities)))
    return Answers([None if verdict is None else float(verdict) for verdict in verdicts])


def _is_syllogism(check: Check) -> bool:
    return check.family in FAMILIES and FAMILIES[check.family].closed


def _to_constraint(check: Check) -> Formula:
    return Junction("iff", (Variable(answer_name(check.question)), check.rule))


def _find_unpaired_premises(case: Case, checks: Iterable[Check]) -> list[str]:
    """Return the answer names of the atoms that `checks` mention without their negatives."""
    indices = {index for check in checks for index in (check.question, *check.premises)}
    atoms = {atom for index in indices for atom in names_in(case.questions[index].formula)}
    paired = {
        name for atom in atoms if twin_name(atom) in atoms for name in (atom, twin_name(atom))
    }
    return [
        answer_name(index)
        for index, question in enumerate(case.questions)
        if question.formula in atoms - paired
    ]


def _solve(case: Case, answers: Answers, constraints: list[Formula]) -> dict[str, bool] | None:
    probabilities = {
        answer_name(index): 0.5 if probability is None else probability
        for index, probability in enumerate(answers.probabilities)
    }
    # Indices and atom names tell true facts from negatives. The text of a question does not.
    return most_probable(probabilities, constraints, [question.text for question in case.questions])
