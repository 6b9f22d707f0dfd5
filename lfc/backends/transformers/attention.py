"""Attention over a trie: each token attends to exactly what it would in its own prompt."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from lfc.backends.transformers.blocks import KEYS_AT_ONCE, Block, blocks
from lfc.backends.transformers.hardware import cpu_has
from lfc.models.trie import NODE, Ids, Nodes

NAME = "lfc_trie"
# A small block wastes less on masked pairs; a large one keeps a GPU busy.
CPU_BLOCK, GPU_BLOCK = 128, 1024
WRITING_BLOCK = 8  # On a CPU. Each row is then of another prompt, with keys of its own.


class Masked:
    """A block as the kernels take it."""

    def __init__(self, block: Block, both: Tensor) -> None:
        self.sees, self._like = block.sees, both.new_empty(0)
        self.seen_by_all = int(block.sees.all(0).argmin()) // KEYS_AT_ONCE * KEYS_AT_ONCE
        # Its keys and values, among those of all heads one after another.
        starts = np.arange(2 * both.shape[1]) * both.shape[2]
        self.lines = torch.from_numpy(np.add.outer(starts, block.keys).ravel()).to(both.device)

    @cached_property
    def mask(self) -> Tensor:
        sees = torch.from_numpy(self.sees).to(self._like.device)
        return torch.where(sees, 0, -torch.inf).to(self._like)


class Walk:
    """A pass through a trie in steps, with the keys and values that later steps need."""

    def __init__(self, layers: int) -> None:
        self.last_layer, self._held = layers - 1, np.empty(0, NODE)
        self._past: dict[int, Tensor] = {}
        self.cpu_block = CPU_BLOCK

    def begin_step(self, nodes: Nodes, wanted: Ids, unfinished: int) -> None:
        """Only the rows `wanted` are read at the end. Prompts from `unfinished` on, in sorted
        order, have steps to come.
        """
        self._nodes, self.wanted = nodes, torch.from_numpy(wanted)
        self._keys = np.concatenate([self._held, nodes])
        kept = np.flatnonzero(self._keys["stop"] > unfinished)
        self._held, self._kept = self._keys[kept], {"cpu": torch.from_numpy(kept)}
        self._blocks: dict[object, list[Masked]] = {}

    def remember(self, layer: int, key: Tensor, value: Tensor) -> Tensor:
        """[2, heads, held and new tokens, size]."""
        both = torch.cat([key, value])
        if layer in self._past:
            both = torch.cat([self._past[layer], both], dim=2)
        if (device := str(both.device)) not in self._kept:
            self._kept[device] = self._kept["cpu"].to(device)
        whole = len(self._held) == len(self._keys)
        self._past[layer] = both if whole else both.index_select(2, self._kept[device])
        return both

    def blocks(self, last: bool, window: int | None, both: Tensor) -> list[Masked]:
        """Made once for all the layers of a kind."""
        if (kind := (last, window, both.device)) not in self._blocks:
            rows = self._nodes[self.wanted.numpy()] if last else self._nodes
            size = self.cpu_block if both.is_cpu else GPU_BLOCK
            self._blocks[kind] = [Masked(b, both) for b in blocks(rows, self._keys, window, size)]
        return self._blocks[kind]


def trie_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None = None,
    *,
    walk: Walk,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """[1, heads, tokens, size] in, [1, tokens, heads, size] out. Equal to one dense mask."""
    both = walk.remember(module.layer_idx, key.to(value.dtype), value)
    last = module.layer_idx == walk.last_layer
    asking = (query[0][:, walk.wanted] if last else query.squeeze(0)).to(value.dtype)
    # [key heads, heads to each, tokens, size]
    queries = torch.unflatten(asking, 0, (key.shape[1], -1))
    attend = _fused
    if _fused_is_slow(both):
        # Scores are rounded here. Moving all keys alike keeps them small, and changes no softmax.
        shift = both[:, :, :1].detach().clone()
        shift[1] = 0
        attend, both = _in_parts, both - shift
    lines = both.flatten(0, 2)
    parts, masks = (
        [asking.new_empty(0, query.shape[1], query.shape[3])],
        walk.blocks(last, sliding_window, both),
    )
    runs = queries.split_with_sizes([len(block.sees) for block in masks], 2)
    for some, block in zip(runs, masks, strict=True):
        keys, values = lines.index_select(0, block.lines).view(2, key.shape[1], -1, key.shape[3])
        found = attend(some, keys, values, block, scaling or key.shape[-1] ** -0.5)
        parts.append(found.flatten(0, 1).transpose(0, 1))
    output = torch.cat(parts)
    if last:
        every = output.new_zeros(query.shape[2], *output.shape[1:])
        output = every.index_copy(0, walk.wanted.to(every.device), output)
    return output[None], None


def _fused(queries: Tensor, keys: Tensor, values: Tensor, block: Masked, scale: float) -> Tensor:
    keys, values = (x[:, None].expand(-1, queries.shape[1], -1, -1) for x in (keys, values))
    return scaled_dot_product_attention(queries, keys, values, block.mask, scale=scale)


def _in_parts(queries: Tensor, keys: Tensor, values: Tensor, block: Masked, scale: float) -> Tensor:
    weights: Tensor = _Weights.apply(queries.flatten(1, 2), keys, block, scale)
    return weights.bmm(values).view(queries.shape)


class _Weights(torch.autograd.Function):
    """softmax(queries @ keys.mT * scale + mask)."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, block: Masked, scale: float) -> Tensor:
        from lfc.backends.transformers.kernels import softmax_

        weights = queries.new_empty(*queries.shape[:2], keys.shape[1])
        weights.baddbmm_(queries, keys.mT, beta=0, alpha=scale / math.log(2))
        softmax_(weights, block.sees, block.seen_by_all)
        context.save_for_backward(queries, keys, weights)
        context.scale = scale
        return weights

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        queries, keys, weights = context.saved_tensors
        scores = torch._softmax_backward_data(gradients[0], weights, -1, weights.dtype)
        return scores.bmm(keys) * context.scale, scores.mT.bmm(queries) * context.scale, None, None


def _fused_is_slow(keys: Tensor) -> bool:
    """It runs at a quarter of the speed on a CPU with bfloat16 instructions but no AMX."""
    halved = keys.is_cpu and keys.dtype == torch.bfloat16
    return halved and cpu_has("avx512_bf16") and not cpu_has("amx_bf16")


AttentionInterface.register(NAME, trie_attention)
