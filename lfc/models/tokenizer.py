"""A model's tokenizer, for text that must stay text."""

import re
from collections.abc import Sequence
from datetime import date
from os.path import commonprefix

import numpy as np
from jinja2 import TemplateError
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from kgload.errors import LfcError
from kgload.loading import loading
from lfc.models.template import defused
from lfc.models.trie import Ids, shared_length

# Some chat templates state the date, which would change every prompt from day to day.
DATE, TODAY = re.compile(r"""strftime_now\((["'])(.*?)\1\)"""), date(2024, 7, 26)
SEAM_CHARACTERS, SEAM_TOKENS = 80, 4


class Tokenizer:
    def __init__(self, inner: PreTrainedTokenizerBase) -> None:
        self.inner, self.name = inner, str(inner.name_or_path)
        self._fast = getattr(inner, "backend_tokenizer", None)
        if self._fast:  # A tokenizer's file can ask for these.
            self._fast.no_truncation()
            self._fast.no_padding()
        special = [token.content for token in inner.added_tokens_decoder.values() if token.special]
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")

    @classmethod
    def load(
        cls, model: str, revision: str | None = None, trust_remote_code: bool = False
    ) -> Tokenizer:
        with loading(model, revision, trust_remote_code) as options:
            return cls(AutoTokenizer.from_pretrained(model, **options))

    def defuse(self, text: str) -> str:
        return defused(text, self._special)

    def encode(self, texts: Sequence[str], add_special_tokens: bool = False) -> list[Ids]:
        encoded = self.inner(list(texts), add_special_tokens=add_special_tokens, verbose=False)
        return [np.array(ids, np.int64) for ids in encoded["input_ids"]]

    def encode_alike(self, texts: Sequence[str], add_special_tokens: bool = False) -> list[Ids]:
        """As `encode`, but the beginning that the texts share is tokenised once.

        The rest is tokenised from some way before they part. It is joined on only where several
        tokens in a row agree with those of a whole text.
        """
        cut = len(commonprefix(list(texts))) - SEAM_CHARACTERS  # noqa: RUF071
        if cut > SEAM_CHARACTERS and len(texts) > 1:
            parts = [texts[0], *(text[cut:] for text in texts)]
            whole, *tails = self.encode(parts, add_special_tokens)
            agreed = shared_length(whole[::-1], tails[0][::-1])
            head, seam = whole[: len(whole) - agreed], len(tails[0]) - agreed
            if all(shared_length(tail, tails[0]) >= seam + SEAM_TOKENS for tail in tails):
                return [np.concatenate([head, tail[seam:]]) for tail in tails]
        return self.encode(texts, add_special_tokens)

    def decode(self, ids: list[int]) -> str:
        return str(self.inner.decode(ids, skip_special_tokens=True))

    def dialogues(self, prompts: Sequence[str], reply: str, cue: str) -> list[Ids]:
        """Each prompt with the start of its reply. Without a chat template, `cue` leads into it."""
        if not self.inner.chat_template:
            return self.encode_alike([text + cue + reply for text in prompts], True)
        started = [{"role": "assistant", "content": reply}] if reply else []
        template = DATE.sub(
            lambda call: repr(TODAY.strftime(call[2])), self.inner.get_chat_template()
        )
        try:
            # A template writes its own special tokens. Given a reply, it also closes any thinking.
            texts = self.inner.apply_chat_template(
                [[{"role": "user", "content": text}, *started] for text in prompts],
                chat_template=template,
                tokenize=False,
                add_generation_prompt=not reply,
                continue_final_message=bool(reply),
                enable_thinking=False,
            )
        except (ValueError, TemplateError) as error:
            cause = str(error).partition("\n")[0]
            raise LfcError(
                f"The chat template of {self.name} cannot start a reply: {cause}"
            ) from error
        return self.encode_alike(list(map(str, texts)))

    def count(self, text: str) -> int:
        # The fast tokenizer's own method skips a wrapper that costs more than a name does.
        return len((self._fast or self.inner).encode(self.defuse(text), add_special_tokens=False))

    def count_batch(self, texts: Sequence[str]) -> list[int]:
        if not self._fast:
            return list(map(self.count, texts))
        escaped = list(map(self.defuse, texts))
        return list(map(len, self._fast.encode_batch_fast(escaped, add_special_tokens=False)))

    def vocabulary(self) -> list[str]:
        """The text of every token."""
        ids = [[id] for id in range(len(self.inner))]
        return list(self._fast.decode_batch(ids) if self._fast else self.inner.batch_decode(ids))
