"""Llama's decoder layer over a trie, for a CPU with bfloat16 instructions."""

from typing import Any

from torch import Tensor

from lfc.backends.transformers.attention import Walk, trie_attention
from lfc.backends.transformers.steps import Added, Gated, Normed, Rotated

added: Any = Added.apply
gated: Any = Gated.apply
normed: Any = Normed.apply
rotated: Any = Rotated.apply


def mlp_forward(mlp: Any, inputs: Tensor) -> Any:
    rows = inputs.squeeze(0)
    return mlp.down_proj(gated(mlp.up_proj(rows), mlp.gate_proj(rows)))[None]


def layer_forward(
    layer: Any, hidden: Tensor, *, position_embeddings: tuple[Tensor, Tensor], walk: Walk, **_: Any
) -> Any:
    stream, attention = hidden.squeeze(0), layer.self_attn
    inputs = _normed(stream, layer.input_layernorm)
    query, key, value = (
        project(inputs).unflatten(1, (-1, attention.head_dim))
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    if hasattr(attention, "q_norm"):
        query, key = attention.q_norm(query), attention.k_norm(key)
    query, key = (rotated(x, *(turns[0] for turns in position_embeddings)) for x in (query, key))
    config = attention.config
    mistrals = config.sliding_window if config.model_type == "mistral" else None
    attended = trie_attention(
        attention,
        *(heads.transpose(0, 1)[None] for heads in (query, key, value)),
        walk=walk,
        scaling=attention.scaling,
        sliding_window=getattr(attention, "sliding_window", mistrals),
    )[0]
    stream = added(stream, attention.o_proj(attended.flatten(2).squeeze(0)))
    change = layer.mlp(_normed(stream, layer.post_attention_layernorm)[None])
    return added(stream, change.squeeze(0))[None]


def _normed(stream: Tensor, norm: Any) -> Any:
    return normed(stream, norm.weight, norm.variance_epsilon)
