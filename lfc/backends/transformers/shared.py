"""Running prompts as a trie, so that what they share is computed once."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfc.backends.transformers import attention
from lfc.backends.transformers.attention import Walk
from lfc.backends.transformers.hooks import only_at
from lfc.backends.transformers.writing import Draft, Writer
from lfc.models.trie import Ids, Nodes, Trie, filled_up

# Architectures whose attention is plain, or has a sliding window, and that the tests cover.
SHARING = frozenset(
    {"gemma", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral", "mixtral", "olmo2"}
    | {"phi", "phi3", "qwen2", "qwen2_moe", "qwen3", "qwen3_moe", "smollm3"}
)
# While writing, the keys and values of this many steps' tokens are held.
STEPS_HELD = 4
# oneDNN keeps a kernel for each number of rows. With any number, those would grow to 600 MB.
ROWS_AT_ONCE = 32


def can_share(model: Any, longest: int) -> bool:
    config = model.config
    # Some rotary embeddings are rescaled for the whole sequence once it passes a certain length.
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope" and longest > rope["original_max_position_embeddings"]:
        return False
    causal = not getattr(config, "use_bidirectional_attention", False)
    built_in = type(model).__module__.startswith("transformers.")
    return config.model_type in SHARING and built_in and causal


class SharedEngine:
    def __init__(self, model: Any, recomputed: bool = False) -> None:
        self._model, self._recomputed, body = model, recomputed, model.base_model
        self._last_mlp = (body.h if model.config.model_type == "gpt2" else body.layers)[-1].mlp
        if model.config._attn_implementation != attention.NAME:
            model.set_attn_implementation(attention.NAME)

    def next_logits(self, prompts: list[Ids], tokens: int) -> Iterator[tuple[Ids, Tensor]]:
        """Prompts' numbers and the logits after them, `tokens` at a time."""
        return self._read(Trie.of(prompts), self._walk(), tokens, keep=False)

    def write(self, prompts: list[Ids], drafts: list[Draft], writer: Writer, tokens: int) -> None:
        trie = Trie.of(prompts)
        held = len(trie.nodes) + len(prompts) * writer.decoding.most_tokens
        if held > STEPS_HELD * tokens and len(prompts) > 1:
            for half in slice(len(prompts) // 2), slice(len(prompts) // 2, None):
                self.write(prompts[half], drafts[half], writer, tokens)
            return
        walk = self._walk()
        for numbers, logits in self._read(trie, walk, tokens, keep=True):
            writer.extend([drafts[n] for n in numbers], logits)
        order, step, walk.cpu_block = trie.ranks.argsort(), 0, attention.WRITING_BLOCK
        while len(order := order[[not drafts[n].done for n in order]]):
            going = [drafts[n] for n in order]
            nodes = trie.after(order, np.array([draft.tokens[-1] for draft in going]), step)
            writer.extend(going, self._step(walk, nodes, np.arange(len(nodes)), 0))
            step += 1

    def _walk(self) -> Walk:
        return Walk(self._model.config.num_hidden_layers)

    def _read(
        self, trie: Trie, walk: Walk, tokens: int, keep: bool
    ) -> Iterator[tuple[Ids, Tensor]]:
        count = len(trie.nodes)
        size = -(-count // -(-count // tokens))  # Even steps, since a short one is inefficient.
        for start in range(0, count, size):
            stop = start + size
            numbers = np.flatnonzero((start <= trie.ends) & (trie.ends < stop))
            wanted, places = np.unique(trie.ends[numbers] - start, return_inverse=True)
            unfinished = trie.nodes["first"][stop] if stop < count else len(trie.ends)
            nodes = filled_up(trie.nodes[start:stop], ROWS_AT_ONCE)
            logits = self._step(walk, nodes, wanted, 0 if keep else unfinished)
            if len(numbers):
                yield numbers, logits.index_select(0, torch.from_numpy(places).to(logits.device))

    def _step(self, walk: Walk, nodes: Nodes, wanted: Ids, unfinished: int) -> Tensor:
        walk.begin_step(nodes, wanted, unfinished)
        tokens, positions, rows = (
            torch.from_numpy(np.ascontiguousarray(values)).to(self._model.device)
            for values in (nodes["token"], nodes["position"], wanted)
        )
        # At least one row, since not every kernel takes none.
        sparing = only_at(walk.wanted if len(wanted) else torch.tensor([0]), self._last_mlp)
        # A layer that is computed again for its gradients must be computed in the same way.
        with nullcontext() if self._recomputed else sparing:
            logits: Tensor = self._model(
                input_ids=tokens[None],
                position_ids=positions[None],
                logits_to_keep=rows,
                use_cache=False,
                walk=walk,
            ).logits[0]
        return logits
