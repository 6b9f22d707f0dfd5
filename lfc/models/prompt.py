"""From prompts to the tokens that come just before the reply, for each kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from kgload.errors import LfcError
from lfc.models.task import Task
from lfc.models.template import Prompt
from lfc.models.tokenizer import Tokenizer
from lfc.models.trie import Ids, shared_length


class Prompter(ABC):
    answer_ids: list[int]  # The first tokens that tell Yes from No.
    reply_start: list[int]  # For a separate decoder: what both answers have before those.

    def __init__(self, tokenizer: Tokenizer, task: Task) -> None:
        self._tokenizer, self._task = tokenizer, task

    def encode(self, prompts: Sequence[Prompt]) -> list[Ids]:
        encoded = []
        for context, alike in groupby(prompts, lambda prompt: prompt.context):
            defuse = self._tokenizer.defuse
            context = defuse(context)
            encoded += self._encode([Prompt(context, defuse(p.statement)) for p in alike])
        return encoded

    @abstractmethod
    def _encode(self, prompts: list[Prompt]) -> list[Ids]:
        """Of one context."""

    def _tell_apart(self, yes: Ids, no: Ids) -> int:
        shared, template = shared_length(yes, no), self._task.template
        if shared == min(len(yes), len(no)):
            raise LfcError(
                f"This model's tokenizer cannot tell '{template.yes}' from '{template.no}'. "
                "Choose other answer words in a --prompt file."
            )
        self.answer_ids = [int(yes[shared]), int(no[shared])]
        return shared


class CausalPrompter(Prompter):
    """A prompt is tokenised with an answer that is then cut off, so that no seam differs."""

    def __init__(self, tokenizer: Tokenizer, task: Task) -> None:
        super().__init__(tokenizer, task)
        if not task.decoding:
            words = task.template.yes, task.template.no
            yes, no = (tokenizer.dialogues(["a | b | c"], word, "\nAnswer: ")[0] for word in words)
            self._answer_length = len(yes) - (shared := self._tell_apart(yes, no))
            end = tokenizer.inner.eos_token_id
            # What follows a prompt, to the end of the turn.
            self.replies = [ids[shared:].tolist() + [end] * (end is not None) for ids in (yes, no)]

    def _encode(self, prompts: list[Prompt]) -> list[Ids]:
        template, decoding = self._task.template, self._task.decoding
        texts = list(map(template.fill, prompts))
        if decoding:
            return self._tokenizer.dialogues(texts, decoding.start, "\n" * bool(decoding.start))
        answered = self._tokenizer.dialogues(texts, template.yes, "\nAnswer: ")
        return [ids[: -self._answer_length] for ids in answered]


class Seq2SeqPrompter(Prompter):
    def __init__(self, tokenizer: Tokenizer, task: Task) -> None:
        super().__init__(tokenizer, task)
        if task.decoding:
            self.reply_start = tokenizer.encode([task.decoding.start])[0].tolist()
        else:
            words = [task.template.yes, task.template.no]
            yes, no = map(np.array, tokenizer.inner(text_target=words)["input_ids"])
            self.reply_start = yes[: self._tell_apart(yes, no)].tolist()

    def _encode(self, prompts: list[Prompt]) -> list[Ids]:
        texts = list(map(self._task.template.fill, prompts))
        return self._tokenizer.encode_alike(texts, add_special_tokens=True)


class PairPrompter(Prompter):
    """A classifier reads the context and the statement as a pair, with no template."""

    def pairs(self, prompts: Sequence[Prompt]) -> dict[str, list[list[int]]]:
        defuse = self._tokenizer.defuse
        contexts, statements = (list(map(defuse, side)) for side in zip(*prompts, strict=True))
        return dict(self._tokenizer.inner(contexts, statements, verbose=False))

    def _encode(self, prompts: list[Prompt]) -> list[Ids]:
        return list(map(np.array, self.pairs(prompts)["input_ids"]))


PROMPTERS: dict[str, type[Prompter]] = {
    "causal": CausalPrompter,
    "seq2seq": Seq2SeqPrompter,
}


def require_window(needed: int, window: int | None) -> None:
    if window and needed > window:
        raise LfcError(
            f"A prompt needs {needed:,} tokens, and the model reads at most {window:,}. "
            "Lower --context-tokens, or shorten contexts of your own."
        )
