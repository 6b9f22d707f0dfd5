"""The kernels as steps of a layer, each with its gradient. Weights of norms are not trained."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from lfc.backends.transformers import kernels


class Added(Function):
    """A float32 stream plus a bfloat16 change, both [tokens, size]."""

    @staticmethod
    def forward(context: Any, stream: Tensor, change: Tensor) -> Tensor:
        return kernels.run(kernels.add, stream, change, like=stream)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return gradients[0], gradients[0].bfloat16()


class Normed(Function):
    """The RMS norm of a float32 stream, in bfloat16."""

    @staticmethod
    def forward(context: Any, stream: Tensor, weight: Tensor, epsilon: float) -> Tensor:
        context.save_for_backward(stream, weight)
        context.epsilon = epsilon
        return kernels.run(kernels.norm, stream, weight, epsilon, like=stream, dtype=weight.dtype)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        stream, weight = context.saved_tensors
        inputs = stream, weight, context.epsilon, gradients[0]
        return kernels.run(kernels.norm_gradient, *inputs, like=stream), None, None


class Gated(Function):
    """values * silu(gates)."""

    @staticmethod
    def forward(context: Any, values: Tensor, gates: Tensor) -> Tensor:
        context.save_for_backward(values, gates)
        return kernels.run(kernels.gate, values, gates, like=values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        values, gates = context.saved_tensors
        of_gates = torch.empty_like(gates)
        inputs = values, gates, gradients[0], of_gates
        return kernels.run(kernels.gate_gradients, *inputs, like=values), of_gates


class Rotated(Function):
    """Rotary position embedding of [tokens, heads, size]."""

    @staticmethod
    def forward(context: Any, heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        context.turns = cos, sin
        return kernels.run(kernels.rotation(heads.shape[2] // 2), heads, cos, sin, like=heads)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        cos, sin = context.turns
        return Rotated.forward(context, gradients[0], cos, -sin), None, None
