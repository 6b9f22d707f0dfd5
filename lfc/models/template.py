"""Prompt styles: those that ship, or a user's own file of the same form."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from kgload.errors import LfcError, require
from lfc.models.provenance import TRAINING_RECORD, read_training_setup
from lfc.models.toml import read_toml
from lfc.settings import PROMPTS, File

SHIPPED = Path(__file__).with_name("prompts")
PLACEHOLDER = re.compile(r"\{(context|statement)\}")
MOST_REPLY_TOKENS = 32_768


class Prompt(NamedTuple):
    context: str
    statement: str


def defused(text: str, controls: re.Pattern[str]) -> str:
    """Break up names such as </s> with an invisible space, or they would act as controls."""
    return controls.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)


class Template(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    template: str
    without_context: str | None = None
    yes: str = "Yes"
    no: str = "No"
    reasoning_tokens: int = 0  # If any, the model writes a reply and the answer is read from that.

    def fill(self, prompt: Prompt) -> str:
        # In one pass, so that braces in the facts, or elsewhere in a template, stay as they are.
        template = self.template if prompt.context else self.without_context or self.template
        return PLACEHOLDER.sub(lambda found: getattr(prompt, found[1]), template)


def load_template(prompt: File) -> Template:
    """Load a shipped prompt by name, a TOML file, or the prompt in a training.json."""
    path = SHIPPED / f"{prompt}.toml" if prompt in PROMPTS else Path(prompt)
    if not path.is_file():
        raise LfcError(f"There is no prompt '{prompt}'. Give {', '.join(PROMPTS)} or a TOML file.")
    if path.name == TRAINING_RECORD and (setup := read_training_setup(path)):
        return msgspec.convert(setup.prompt, Template)
    loaded = read_toml(path, Template, "a prompt file")
    words = {loaded.yes.strip().lower(), loaded.no.strip().lower()} - {""}
    rules = {
        "template needs both {context} and {statement}": (
            len(set(PLACEHOLDER.findall(loaded.template))) == 2
        ),
        "without_context needs {statement}": "{statement}"
        in (loaded.without_context or "{statement}"),
        "yes and no must be two different words": len(words) == 2,
        f"reasoning_tokens must be 0 to {MOST_REPLY_TOKENS:,}": (
            0 <= loaded.reasoning_tokens <= MOST_REPLY_TOKENS
        ),
    }
    require({f"In {path}, {rule}": kept for rule, kept in rules.items()})
    return loaded
