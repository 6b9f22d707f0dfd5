"""Running each prompt whole, as any architecture allows. Nothing is ever padded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from inspect import signature
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import GenerationConfig

from lfc.backends.transformers.writing import Draft, Writer
from lfc.models.trie import Ids


def of_one_length(prompts: Sequence[Sized], tokens: int, reply: int = 0) -> Iterator[list[int]]:
    """Their numbers, in batches of up to `tokens`."""
    by_length = defaultdict(list)
    for number, prompt in enumerate(prompts):
        by_length[len(prompt)].append(number)
    for length, numbers in by_length.items():
        size = min(max(1, tokens // (length + reply)), len(numbers))
        yield from map(list, batched(numbers, size))


class PlainEngine:
    def __init__(self, model: Any, attention: str, reply_start: list[int] | None) -> None:
        self._model, self._reply_start = model, reply_start
        if model.config._attn_implementation != attention:
            model.set_attn_implementation(attention)

    def next_logits(self, prompts: list[Ids], tokens: int) -> Iterator[tuple[Ids, Tensor]]:
        last = {"logits_to_keep": 1}
        options = last if last.keys() <= signature(self._model.forward).parameters.keys() else {}
        for numbers in of_one_length(prompts, tokens):
            inputs = self._inputs([prompts[n] for n in numbers])
            yield np.array(numbers), self._model(**inputs, use_cache=False, **options).logits[:, -1]

    def all_logits(self, prompt: Ids) -> Tensor:
        """After each of its tokens."""
        logits: Tensor = self._model(**self._inputs([prompt]), use_cache=False).logits[0]
        return logits

    def write(self, prompts: list[Ids], drafts: list[Draft], writer: Writer, tokens: int) -> None:
        for numbers in of_one_length(prompts, tokens, writer.decoding.most_tokens):
            self._write([prompts[n] for n in numbers], [drafts[n] for n in numbers], writer)

    def _write(self, prompts: list[Ids], drafts: list[Draft], writer: Writer) -> None:
        """transformers keeps each architecture's state, and is left no choice of token."""

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            only = torch.full_like(logits, -torch.inf)
            only[range(len(drafts)), writer.extend(drafts, logits)] = 0
            return only

        def stop(ids: Tensor, *_: object, **__: object) -> Tensor:
            return torch.tensor([draft.done for draft in drafts], device=ids.device)

        own = self._model.generation_config
        self._model.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            max_new_tokens=writer.decoding.most_tokens,
            decoder_start_token_id=own.decoder_start_token_id,
            pad_token_id=0,
        )
        try:
            inputs = self._inputs(prompts)
            self._model.generate(**inputs, logits_processor=[choose], stopping_criteria=[stop])
        finally:
            self._model.generation_config = own

    def _inputs(self, prompts: list[Ids]) -> dict[str, Tensor]:
        ids = torch.from_numpy(np.stack(prompts)).to(self._model.device)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        if self._reply_start is not None:
            start = [self._model.generation_config.decoder_start_token_id, *self._reply_start]
            inputs["decoder_input_ids"] = ids.new_tensor([start] * len(prompts))
        return inputs
