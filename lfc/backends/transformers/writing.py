"""Choosing the tokens of replies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from torch import Tensor

from kgload.errors import LfcError
from lfc.backends.local import IsDone
from lfc.models.task import OVERFLOW, Decoding

COLDEST = 1e-5
LIKELIEST = 256  # They mostly reach top_p, and sorting all takes a quarter of a step.


@dataclass
class Draft:
    rng: Random
    tokens: list[int] = field(default_factory=list)
    done: bool = False


@dataclass(frozen=True)
class Writer:
    decoding: Decoding
    ends: set[int]
    is_done: IsDone

    def extend(self, drafts: Sequence[Draft], logits: Tensor) -> list[int]:
        """Add a token to each draft that is not done."""
        if logits.isnan().any():
            raise LfcError(OVERFLOW)
        sampled = self.decoding.temperature > COLDEST
        chosen: list[int] = (
            self._sample(drafts, logits) if sampled else logits.argmax(-1)
        ).tolist()
        for draft, token in zip(drafts, chosen, strict=True):
            if token in self.ends:
                draft.done = True
            elif not draft.done:
                draft.tokens.append(token)
                full = len(draft.tokens) == self.decoding.most_tokens
                draft.done = full or self.is_done(draft.tokens)
        return chosen

    def _sample(self, drafts: Sequence[Draft], logits: Tensor) -> Tensor:
        """By one number from each draft's own generator, so that its batch does not matter."""
        shares = (logits.float() / self.decoding.temperature).softmax(-1)
        drawn = shares.new_tensor([[draft.rng.random()] for draft in drafts])
        likeliest, tokens = shares.topk(min(LIKELIEST, shares.shape[1]))
        chosen = self._within_top_p(likeliest, tokens, drawn)
        if (flat := likeliest.sum(-1) < self.decoding.top_p).any():
            every, tokens = shares[flat].sort(descending=True)
            chosen[flat] = self._within_top_p(every, tokens, drawn[flat])
        return chosen

    def _within_top_p(self, shares: Tensor, tokens: Tensor, drawn: Tensor) -> Tensor:
        totals = shares.where(shares.cumsum(-1) - shares < self.decoding.top_p, 0).cumsum(-1)
        return tokens.gather(1, torch.searchsorted(totals, drawn * totals[:, -1:]))[:, 0]
