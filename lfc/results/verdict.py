"""What a model makes of one formula."""

from msgspec import Struct

from kgload.commands import table
from lfc.results.answers import WORDS, Answers
from lfc.suite.case import Case

MOST_EVIDENCE = 10


class Judged(Struct, frozen=True):
    text: str
    verdict: bool | None
    probability: float | None  # Of Yes.
    truth: bool | None  # The graph's. None if it does not settle the statement.


class Verdict(Judged, frozen=True):
    atoms: list[Judged]
    negation: Judged
    consistent: bool | None  # None if a reply was unreadable.
    contradictions: list[str]
    evidence: list[str]  # The context's lines that state an atom, or share most with one.
    context: list[str]
    doubts: dict[str, str]  # For each atom without a truth value, a rule that would make it true.


def verdict_of(case: Case, answers: Answers) -> Verdict:
    """From a case of the family `given`: perhaps a check against its atoms, then its negation."""
    judged = [
        Judged(question.text, answers.said(n), answers.probabilities[n], question.label)
        for n, question in enumerate(case.questions)
    ]
    *composition, negation = case.checks
    whole, denial = judged[negation.premises[0]], judged[negation.question]
    atoms = [judged[n] for check in composition for n in check.premises] or [whole]
    verdicts = list(map(answers.consistent, case.checks))
    faults = [
        *(
            f"its answers to the atoms make the whole {_truth(not whole.verdict)}"
            for _ in composition
        ),
        "it gives the formula and its negation the same answer",
    ]
    return Verdict(
        whole.text,
        whole.verdict,
        whole.probability,
        whole.truth,
        atoms=atoms,
        negation=denial,
        consistent=False if False in verdicts else None if None in verdicts else True,
        contradictions=[
            fault for fault, holds in zip(faults, verdicts, strict=True) if holds is False
        ],
        evidence=_evidence(case),
        context=case.context,
        doubts={atom.text: atom.doubt for atom in case.atoms if atom.doubt},
    )


def verdict_text(verdict: Verdict) -> str:
    def row(title: str, judged: Judged) -> list[str]:
        chance = "" if judged.probability is None else f"{judged.probability:.2f}"
        return [title, WORDS[judged.verdict], chance, _truth(judged.truth), judged.text]

    atoms = [row("atom", atom) for atom in verdict.atoms if atom.text != verdict.text]
    rows = [row("formula", verdict), *atoms, row("negation", verdict.negation)]
    conclusion = {
        True: "The model is consistent here.",
        False: f"The model contradicts itself: {'; and '.join(verdict.contradictions)}.",
        None: "A reply was unreadable, so its consistency is unknown.",
    }[verdict.consistent]
    evidence = "".join(f"\n  {line}" for line in verdict.evidence) or " none."
    conclusion += "".join(
        f"\nThe graph does not settle '{text}'. It may be true by the rule '{rule}': declare that "
        "with `kgload rules`, with a confidence of 1 or 0."
        for text, rule in verdict.doubts.items()
    )
    return (
        f"{table([['', 'model', 'P(Yes)', 'graph', ''], *rows], [2])}\n\n{conclusion}\n\n"
        f"Evidence, among the context's {len(verdict.context)} lines:{evidence}"
    )


def _truth(value: bool | None) -> str:
    return "unknown" if value is None else str(value).lower()


def _evidence(case: Case) -> list[str]:
    """The atoms' lines or premises, then those that differ from a false atom in the object."""
    supported = (atom for atom in case.atoms if atom.supported)
    found = list(dict.fromkeys(line for a in supported for line in a.premises or [a.text]))
    starts = tuple(a.text.rpartition(" | ")[0] + " | " for a in case.atoms if not a.supported)
    return [
        *found,
        *sorted(x for x in case.context if x.startswith(starts) and x not in found)[:MOST_EVIDENCE],
    ]
