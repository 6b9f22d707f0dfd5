"""A plain LoRA's change, added by the product itself. peft takes three more passes over memory."""

from functools import partial
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor, nn


def streamline(model: nn.Module) -> None:
    layer: Any
    for layer in model.modules():
        # Where accelerate has spread a model out, its hooks fetch each module's weights.
        plain = type(layer) is Linear and type(layer.base_layer) is nn.Linear
        if plain and not any(hasattr(part, "_hf_hook") for part in layer.modules()):
            (name,) = layer.active_adapters
            if not layer.lora_variant and layer.lora_B[name].bias is None:
                vars(layer).update(forward=partial(_forward, layer, name), streamlined=True)


def _forward(layer: Any, name: str, inputs: Tensor) -> Tensor:
    rows = inputs.flatten(0, -2)
    output: Tensor = layer.base_layer(rows)
    down, up = (part[name].weight.to(output.dtype) for part in (layer.lora_A, layer.lora_B))
    narrow = layer.lora_dropout[name](rows).to(output.dtype) @ down.T * layer.scaling[name]
    return torch.unflatten(output.addmm_(narrow, up.T), 0, inputs.shape[:-1])
