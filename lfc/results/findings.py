"""What became of each check of a case, and how to say that."""

from typing import Literal, NamedTuple

from lfc.logic.formula import Not, Variable
from lfc.results.answers import WORDS, Answers
from lfc.suite.case import Atom, Case, Check, names_in

# A check is wrong if it holds, but the graph disagrees with one of its own answers.
type Outcome = Literal["inconsistent", "unreadable", "wrong", "passed"]

LAWS = {
    "simple": "Opposite twins",
    "not": "Negation",
    "claim": "Negation",
    "and": "Conjunction",
    "or": "Disjunction",
    "commutative": "Commutativity",
    "associative": "Associativity",
    "distributive": "Distributivity",
    "de-morgan": "De Morgan's law",
    "syllogism": "Syllogism",
    "first-order": "Quantifier duality",
} | dict.fromkeys(["and-or", "or-and", "random", "given"], "Truth table")


def outcome_of(case: Case, answers: Answers, check: Check) -> Outcome:
    consistent = answers.consistent(check)
    if not consistent:
        return "unreadable" if consistent is None else "inconsistent"
    right = all(answers.said(n) == case.questions[n].label for n in check.scored)
    return "passed" if right else "wrong"


def enclosed(formula: str) -> str:
    """Set off from the words of a sentence."""
    return f"[{formula}]" if " " in formula else formula


class Finding(NamedTuple):
    case: Case
    answers: Answers
    number: int
    check: Check
    outcome: Outcome

    @property
    def questions(self) -> list[int]:
        """The one that is checked comes last."""
        return [*self.check.premises, self.check.question]

    @property
    def atoms(self) -> list[Atom]:
        names = {name for n in self.questions for name in names_in(self.case.questions[n].formula)}
        return [atom for atom in self.case.atoms if atom.name in names]

    @property
    def law(self) -> str:
        """A user's own family goes by its name."""
        return LAWS.get(self.check.family, self.check.family)

    @property
    def demand(self) -> str:
        *premises, asked = map(self._named, self.questions)
        match self.check.rule:
            case Variable():
                return f"{premises[0]} and {asked} must get the same answer."
            case Not(Variable()):
                return f"{premises[0]} and {asked} must get opposite answers."
        return f"The answer to {asked} must follow from those to {', '.join(premises)}."

    @property
    def caption(self) -> str:
        if self.outcome == "inconsistent":
            return f"{self.law} broken: {self._named(self.check.question)} must be {self._due}"
        return f"{self.law} {'cannot be checked' if self.outcome == 'unreadable' else 'holds'}"

    @property
    def explanation(self) -> str:
        if self.outcome == "unreadable":
            unread = [self._named(n) for n in self.questions if self.answers.said(n) is None]
            return f"The reply to {' and '.join(unread)} was neither Yes nor No."
        *premises, asked = (f"{self.answers.word(n)} to {self._named(n)}" for n in self.questions)
        if self.outcome == "inconsistent":
            return f"{' and '.join(premises)} called for {self._due}, but the model said {asked}."
        truth = "and is right" if self.outcome == "passed" else "but is wrong"
        return f"{asked} fits {' and '.join(premises)}, {truth}."

    @property
    def _due(self) -> str:
        return WORDS[self.answers.expected(self.check)]

    def _named(self, question: int) -> str:
        return enclosed(self.case.questions[question].formula)


def findings(case: Case, answers: Answers) -> list[Finding]:
    return [
        Finding(case, answers, number, check, outcome_of(case, answers, check))
        for number, check in enumerate(case.checks)
    ]
