"""The optimisers."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from lfc.training.recipes import Recipe

MOMENTUM = 0.93
# Of the Newton-Schulz iteration, which brings all singular values near 1.
COEFFICIENTS, ITERATIONS = (3.4445, -4.7750, 2.0315), 5


def optimizer_of(weights: list[nn.Parameter], recipe: Recipe) -> torch.optim.Optimizer:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.orthogonal:
        return StackedMuon(weights, {"lr": rate, "weight_decay": decay})
    return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)


class StackedMuon(torch.optim.Optimizer):
    """torch's Muon with `match_rms_adamw`, over all matrices of one shape at once.

    A LoRA has hundreds of small ones, and taken one by one they cost a quarter of a step.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                alike[weight.shape].append((weight, weight.grad.lerp(momentum, MOMENTUM)))
        for (rows, columns), some in alike.items():
            stack = torch.stack([direction for _, direction in some])
            updates = _orthogonal(stack.mT).mT if rows > columns else _orthogonal(stack)
            for (weight, _), update in zip(some, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update, alpha=group["lr"] * 0.2 * max(rows, columns) ** 0.5)


def _orthogonal(wide: Tensor) -> Tensor:
    a, b, c = COEFFICIENTS
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide
