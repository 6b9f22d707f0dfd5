"""Negations of claims, written by a model."""

from dataclasses import replace

from lfc.asking.asker import replies_to
from lfc.backends.choose import counting_tokenizer
from lfc.models.task import Decoding, Task
from lfc.models.template import Prompt
from lfc.settings import ModelSettings

PROMPT = """\
Rewrite a claim so that it says the opposite. Add or remove "not", and change nothing else.

Claim: The harbour froze in 1947.
Opposite: The harbour did not freeze in 1947.

Claim: Orla Venn is not a cellist.
Opposite: Orla Venn is a cellist.

Claim: Dunmere has two railway stations.
Opposite: Dunmere does not have two railway stations.

Claim: """
SPARE_TOKENS = 16


def get_negator_settings(name: str, model: ModelSettings) -> ModelSettings:
    """Return settings that run the model `name` on the backend of `model`, without its adapter."""
    revision = model.revision if name == model.model else None
    return replace(model, model=name, revision=revision, adapter=None, label=None)


def negations(claims: list[str], model: ModelSettings) -> dict[str, str]:
    """Without the claims for which the model wrote nothing, or only the claim again."""
    most = max(map(counting_tokenizer(model).count, claims), default=0) + SPARE_TOKENS
    decoding = Decoding(most_tokens=most, start="Opposite:", stop=("\n",))
    prompts = [Prompt("", PROMPT + claim) for claim in claims]
    replies = replies_to(prompts, model, Task.writing(decoding))
    return {
        claim: written
        for claim, reply in zip(claims, replies, strict=True)
        if _letters(written := (reply.text or "").strip()) not in ("", _letters(claim))
    }


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
