"""Shortening a context without making its questions easier, or changing their answers."""

from random import Random

from msgspec.structs import replace

from lfc.logic.formula import variables
from lfc.logic.parser import parse
from lfc.suite.case import Case

CONCLUSION = "r"  # Of a syllogism.


def can_shorten(case: Case) -> bool:
    """Only where the atoms' own lines are all the evidence there is."""
    drawn = all(atom.source != "given" for atom in case.atoms)
    return drawn and case.evidence_found == case.evidence_needed


def without_conclusion(case: Case) -> Case:
    """A line that joins a chain's two ends would answer `first-order` without the chain."""
    if not {"syllogism", "first-order"} <= {check.family for check in case.checks}:
        return case
    (line,) = (atom.text for atom in case.atoms if atom.name == CONCLUSION)
    # What has no label is not taught.
    atoms = [replace(a, label=None) if a.name == CONCLUSION else a for a in case.atoms]
    questions = [
        replace(q, label=None) if CONCLUSION in variables(parse(q.formula)) else q
        for q in case.questions
    ]
    context = [other for other in case.context if other != line]
    return replace(case, context=context, atoms=atoms, questions=questions)


def excerpt(case: Case, extra: int, rng: Random) -> list[str]:
    """The true atoms, the line that makes each twin hard, and `extra` of those most like an atom.

    Without these a model learns that a subject has one object, and denies the others.
    """
    words = {line: set(line.split()) for line in case.context}
    texts = {atom.name: atom.text for atom in case.atoms}
    kept = {text for text in texts.values() if text in words}
    for name, text in texts.items():
        if name.endswith("'") and words:
            twin = set(text.split())
            borrowed = twin.difference(texts.get(name[:-1], "").split())
            kept.add(max(words, key=lambda x: (len(words[x] & borrowed), len(words[x] & twin))))

    asked = [set(text.split()) for text in texts.values()]

    def likeness(line: str) -> float:
        return max(len(words[line] & atom) / len(words[line] | atom) for atom in asked)

    others = (line for line in words if line not in kept)
    kept.update(sorted(others, key=lambda line: -(likeness(line) ** 3) * rng.random())[:extra])
    return [line for line in words if line in kept]
