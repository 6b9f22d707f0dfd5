"""A model's answers to one case, and what its checks make of them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct

from lfc.logic.formula import evaluate
from lfc.logic.parser import parse_stored
from lfc.models.task import Reply
from lfc.suite.case import Case, Check, names_in

WORDS = {True: "Yes", False: "No", None: "?"}
Chance = Annotated[float, Meta(ge=0, le=1)]


class Answers(Struct, frozen=True, omit_defaults=True):
    """In the order of the case's questions."""

    probabilities: list[Chance | None]  # Of Yes against No. None for a reply that is unreadable.
    masses: list[float | None] = []  # Of Yes and No together, where read from the logits.
    replies: list[str | None] = []  # Where read from text.

    @classmethod
    def of(cls, replies: list[Reply]) -> Answers:
        masses, texts = [reply.mass for reply in replies], [reply.text for reply in replies]
        return cls(
            [reply.probability for reply in replies],
            [] if set(masses) == {None} else masses,
            [] if set(texts) == {None} else texts,
        )

    @classmethod
    def certain(cls, verdicts: Iterable[bool]) -> Answers:
        return cls(list(map(float, verdicts)))

    def fits(self, case: Case) -> bool:
        count = len(case.questions)
        others = {len(self.masses), len(self.replies)} <= {0, count}
        return len(self.probabilities) == count and others

    def reply(self, question: int) -> str | None:
        return self.replies[question] if self.replies else None

    def said(self, question: int) -> bool | None:
        probability = self.probabilities[question]
        return None if probability is None else probability > 0.5

    def word(self, question: int) -> str:
        return WORDS[self.said(question)]

    def expected(self, check: Check) -> bool | None:
        """What the model's own answers commit it to."""
        return _implied(check.expected, tuple(map(self.said, check.premises)))

    def consistent(self, check: Check) -> bool | None:
        """None if an answer that the check needs is unreadable."""
        said, expected = self.said(check.question), self.expected(check)
        return None if said is None or expected is None else said == expected


@lru_cache(maxsize=4096)
def _implied(rule: str, said: tuple[bool | None, ...]) -> bool | None:
    truth = dict(zip(names_in(rule), map(bool, said), strict=True))
    return None if None in said else evaluate(parse_stored(rule), truth)


type Answered = tuple[Case, Answers]
