"""A case: one context, the questions asked over it, and the checks on their answers."""

from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from lfc.logic.formula import Formula, variables
from lfc.logic.parser import parse_stored
from lfc.settings import Negatives, Split, SuiteSettings

FORMAT = 1

Source = Literal[
    "graph",  # A true fact.
    "subject",  # A twin that borrows this part from the context...
    "relation",
    "object",
    "reversed",  # ...or is made in another way.
    "random",
    "given",  # By the user.
    "template",  # The negation of a claim...
    "model",  # ...which in this case a model wrote, and so may be wrong.
]


class Atom(Struct, frozen=True, gc=False, omit_defaults=True):
    name: str
    subject: str
    relation: str
    object: str
    text: str
    label: bool | None  # None for a part of a user's formula that the graph does not settle.
    supported: bool
    source: Source
    premises: list[str] | None = None  # The stored lines from which declared rules derive it.
    doubt: str | None = None  # A rule by which it may be true, if that leaves it without a label.

    @property
    def ids(self) -> list[str]:
        return [self.subject, self.relation, self.object]

    @property
    def names(self) -> list[str]:
        """The ids, if its text is a sentence or cannot be parted."""
        return parts if len(parts := self.text.split(" | ")) == 3 else self.ids


class Question(Struct, frozen=True, gc=False, omit_defaults=True):
    text: str
    family: str
    label: bool | None
    supported: bool
    shortcut: bool  # Its truth if an atom is true whenever its names occur in the context.
    formula: str  # Over the names of atoms.
    no_join: bool | None = None  # A quantifier's truth if its two halves may differ in ?x.


class Check(Struct, frozen=True):
    """The answer to `question` should be `expected`, where `a3` is the answer to question 3."""

    family: str
    question: int
    expected: str
    scored: list[int]  # The questions that count towards the family's accuracy.

    @property
    def rule(self) -> Formula:
        return parse_stored(self.expected)

    @property
    def premises(self) -> list[int]:
        return _premises(self.expected)


@lru_cache(maxsize=4096)
def names_in(formula: str) -> list[str]:
    """A suite has few distinct formulas."""
    return variables(parse_stored(formula))


@lru_cache(maxsize=4096)
def _premises(expected: str) -> list[int]:
    return [int(name.removeprefix("a")) for name in names_in(expected)]


def answer_name(question: int) -> str:
    return f"a{question}"


class Origin(Struct, frozen=True):
    """How a case was drawn. What does not apply is empty."""

    graph: str
    version: str
    file: str
    split: Split
    negatives: Negatives
    seed: int
    retriever: str
    hops: int
    context_tokens: int
    tokenizer: str
    encoder: str
    negator: str

    @property
    def title(self) -> str:
        if self.file:
            return " against ".join(filter(None, (self.file, self.graph)))
        return f"{self.graph} ({self.split} split, {self.negatives} negatives)"

    @classmethod
    def of(cls, settings: SuiteSettings, tokenizer: str, encoder: str) -> Origin:
        file, retriever = settings.facts or settings.claims, str(settings.retriever)
        if settings.claims and retriever != "none":
            retriever = "embeddings" if settings.corpus else "given"
        return cls(
            graph="",
            version="",
            file=Path(file).name if file else "",
            split="all" if file else settings.split,
            negatives=settings.negatives,
            seed=settings.seed,
            retriever=retriever,
            hops=settings.hops,
            context_tokens=settings.context_tokens,
            tokenizer=tokenizer,
            encoder=encoder,
            negator=settings.negator or "",
        )


class Case(Struct, frozen=True):
    format: int
    origin: Origin
    context: list[str]
    tokens: int
    evidence_needed: int
    evidence_found: int
    atoms: list[Atom]
    questions: list[Question]
    checks: list[Check]

    def families(self) -> dict[str, list[Check]]:
        found: dict[str, list[Check]] = {}
        for check in self.checks:
            found.setdefault(check.family, []).append(check)
        return found
