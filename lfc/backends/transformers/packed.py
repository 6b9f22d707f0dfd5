"""Fixed linear layers multiplied by oneDNN, with their weights laid out once.

In float32 torch would use MKL, which leaves AVX-512 unused on AMD's processors.
"""

from typing import Any

import torch
from torch import Tensor, nn


def pack(layers: nn.Module, training: bool) -> None:
    """Those that are quantised, or that an adapter reads in a way of its own, stay as they are."""
    for module in list(layers.modules()):
        if type(module).__module__.startswith("transformers.") or hasattr(module, "streamlined"):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, PackedLinear(child, training))


class PackedLinear(nn.Module):
    """For training it holds the weights twice, as gradients need them laid out the other way."""

    def __init__(self, linear: nn.Linear, training: bool) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias
        self.packed = _packed(weight)
        self.transposed = _packed(weight.T.contiguous()) if training else None

    def forward(self, inputs: Tensor) -> Any:
        return _Product.apply(inputs, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: PackedLinear) -> Any:
        context.transposed = layer.transposed
        return _times(inputs, layer.packed, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Any, None]:
        return _times(gradients[0], context.transposed, None), None


def _packed(weight: Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 1024)


def _times(inputs: Tensor, packed: Any, bias: Tensor | None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
