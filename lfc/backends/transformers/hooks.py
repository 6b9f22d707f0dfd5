"""Changing what a module computes, for the length of a call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


@contextmanager
def exact_logits(model: Any, ids: list[int]) -> Iterator[None]:
    """Work out these tokens' logits in float32. In bfloat16, those near 20 step by 0.125."""
    head = model.get_output_embeddings()
    head = getattr(head, "base_layer", head)

    def mend(_: nn.Module, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
        if type(head) is not nn.Linear or head.weight.is_meta:  # Quantised, or kept on disk.
            return logits
        bias = None if head.bias is None else head.bias[ids].float()
        logits = logits.float()
        with torch.autocast(logits.device.type, enabled=False):
            weight = head.weight[ids].float()
            logits[..., ids] = nn.functional.linear(inputs[0].to(logits), weight, bias)
        return logits

    with head.register_forward_hook(mend):
        yield


@contextmanager
def only_at(rows: Tensor, module: nn.Module) -> Iterator[None]:
    """Have a module that treats each token by itself compute just these, and give 0 elsewhere."""
    whole: list[Tensor] = []

    def select(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        whole[:] = inputs
        return inputs[0][:, rows]

    def spread(_: nn.Module, __: object, found: Tensor) -> Tensor:
        return found.new_zeros(whole[0].shape).index_copy(1, rows.to(found.device), found)

    with module.register_forward_pre_hook(select), module.register_forward_hook(spread):
        yield
