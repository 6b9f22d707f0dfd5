"""Things to learn by heart, each in several wordings: what closure and editing teach."""

from typing import NamedTuple


class Example(NamedTuple):
    prompt: str
    reply: str
    cue: str = " "  # Leads into the reply, for a model with no chat template.
    rival: Example | None = None  # It is taught to be less likely than this one.


class Topic(NamedTuple):
    wordings: list[Example]
    weight: float = 1.0  # How often it is drawn.
