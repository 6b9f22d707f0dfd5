"""Making a model of the Llama kind faster and more exact on one device. Its weights stay fixed."""

import sys
from functools import partial
from typing import Any

import torch

from lfc.backends.transformers.hardware import cpu_has
from lfc.backends.transformers.packed import pack
from lfc.backends.transformers.shared import can_share

LLAMA_LIKE = frozenset({"llama", "mistral", "qwen2", "qwen3"})
INSTRUCTIONS = {torch.float32: "avx512_f", torch.bfloat16: "avx512_bf16"}


def tune(model: Any, training: bool = False) -> None:
    if model.config.model_type not in LLAMA_LIKE or not can_share(model, sys.maxsize):
        return
    body, dtype = model.model, model.dtype
    native = model.device.type == "cpu" and cpu_has(INSTRUCTIONS.get(dtype, ""))
    if native:
        pack(body.layers, training)
    if dtype == torch.float32:
        return
    # What the layers add up stays in float32, which takes a third off the error of half precision.
    body.embed_tokens.register_forward_hook(lambda _, __, embedded: embedded.float())
    norms = [body.norm]
    if native:
        _fuse(body.layers)
    else:
        norms += [n for x in body.layers for n in (x.input_layernorm, x.post_attention_layernorm)]
    for norm in norms:
        norm.register_forward_hook(lambda _, __, normed: normed.to(dtype))


def _fuse(layers: Any) -> None:
    from lfc.backends.transformers.fused import layer_forward, mlp_forward
    from lfc.backends.transformers.kernels import use_torchs_threads

    use_torchs_threads()
    for layer in layers:
        layer.forward = partial(layer_forward, layer)
        if layer.mlp.config.hidden_act == "silu":
            layer.mlp.forward = partial(mlp_forward, layer.mlp)
