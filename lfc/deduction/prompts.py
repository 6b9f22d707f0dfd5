"""The prompts with which a model writes: those that ship, and a user's in their place."""

from pathlib import Path

import msgspec

from kgload.errors import LfcError, require
from lfc.models.task import Decoding, Task
from lfc.models.template import Template
from lfc.models.toml import read_toml
from lfc.settings import File

SHIPPED = Path(__file__).with_name("prompts.toml")
TEMPERATURE, TOP_P = 0.6, 0.9


class FewShot(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    template: str
    start: str = ""

    def task(self, tokens: int, stop: str = "\n", temperature: float = 0, seed: int = 0) -> Task:
        decoding = Decoding(
            most_tokens=tokens,
            start=self.start,
            stop=(stop,),
            temperature=temperature,
            top_p=TOP_P,
            seed=seed,
        )
        return Task(Template(self.template), decoding)


def read_prompts(path: Path) -> dict[str, FewShot]:
    prompts = read_toml(path, dict[str, FewShot], "a file of prompts")
    require(
        {
            f"In {path}, the template of [{name}] needs {{statement}}": "{statement}" in p.template
            for name, p in prompts.items()
        }
    )
    return prompts


def closure_prompts(own: File | None) -> dict[str, FewShot]:
    shipped, given = read_prompts(SHIPPED), read_prompts(Path(own)) if own else {}
    if unknown := given.keys() - shipped.keys():
        raise LfcError(f"{own} has [{min(unknown)}]. The prompts are {', '.join(shipped)}.")
    return shipped | given
