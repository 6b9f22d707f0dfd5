"""What a model is asked to do with a prompt, and what comes back."""

import math
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from kgload.errors import LfcError, require
from lfc.models.reply_parser import get_reply_parser
from lfc.models.template import MOST_REPLY_TOKENS, Template
from lfc.typecheck import convert_fields

OVERFLOW = "The model's numbers overflowed. Run it with --dtype float32."


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """How a reply is written. Whatever the checkpoint itself suggests is ignored."""

    most_tokens: int = 256
    start: str = ""  # Words put into the model's mouth, which it continues.
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        convert_fields(self)
        require(
            {
                f"most_tokens must be 1 to {MOST_REPLY_TOKENS:,}": (
                    1 <= self.most_tokens <= MOST_REPLY_TOKENS
                ),
                "stop takes a tuple of strings, none empty": all(self.stop),
                "temperature must be 0 to 2": 0 <= self.temperature <= 2,
                "top_p must be above 0 and at most 1": 0 < self.top_p <= 1,
            }
        )

    @property
    def early_stops(self) -> list[str]:
        """Those that an engine can stop at. Space at the start of a reply stops nothing."""
        return [stop for stop in self.stop if not stop[0].isspace()]


class Reply(Struct, frozen=True, array_like=True, gc=False):
    probability: float | None  # Of Yes against No. None if the text gives no answer.
    mass: float | None = None  # Of Yes and No together, where they were read from logits.
    text: str | None = None

    @classmethod
    def weighed(cls, yes: float, no: float) -> Self:
        """From the two answers' log probabilities."""
        if math.isnan(yes - no):
            raise LfcError(OVERFLOW)
        odds = math.exp(-abs(yes - no))
        return cls((1 if yes > no else odds) / (1 + odds), math.exp(yes) + math.exp(no))


class Task(Struct, frozen=True):
    template: Template
    decoding: Decoding | None  # None to weigh Yes against No as the first token.

    @classmethod
    def judging(cls, template: Template) -> Self:
        most = template.reasoning_tokens
        return cls(template, Decoding(most_tokens=most, start="Reasoning:") if most else None)

    @classmethod
    def writing(cls, decoding: Decoding) -> Self:
        return cls(Template("{statement}"), decoding)

    @property
    def reply_tokens(self) -> int:
        return self.decoding.most_tokens if self.decoding else 0

    def end_of(self, text: str) -> int | None:
        """Where a reply that begins so is complete. More text never moves that place."""
        if self.template.reasoning_tokens:
            return get_reply_parser(self.template.yes, self.template.no).find_end(text)
        first = len(text) - len(text.lstrip())
        ends = (text.find(stop, first) for stop in (self.decoding.stop if self.decoding else ()))
        return min((end for end in ends if end >= 0), default=None)

    def reply_of(self, written: str) -> Reply:
        """Cut here, a reply is the same whether or not its back end could stop early."""
        return self.parse_text(written[: self.end_of(written)])

    def parse_text(self, text: str) -> Reply:
        verdict = get_reply_parser(self.template.yes, self.template.no).parse(text)
        return Reply(None if verdict is None else float(verdict), text=text)
