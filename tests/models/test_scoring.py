"""Shared-context scores against transformers itself, one prompt at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from kgload.errors import LfcError
from kgload.library import open_graph, open_store
from lfc.asking.asker import replies_to
from lfc.asking.cases import prompts_of
from lfc.backends.choose import open_backend
from lfc.backends.transformers.blocks import blocks
from lfc.backends.transformers.hardware import choose_device, fastest_dtype
from lfc.backends.transformers.shared import SHARING
from lfc.backends.transformers.tuning import LLAMA_LIKE
from lfc.models.template import Prompt
from lfc.models.tokenizer import Tokenizer
from lfc.models.trie import Trie
from lfc.settings import DEFAULT_MODEL, ModelSettings
from tests.helpers import cases_of, random_model
from tests.scoring import CONTEXT, JUDGING, chat_ids, plain_scores, prompts, scores, settings_of

SEVERAL = [*prompts(), *prompts(CONTEXT * 6), *prompts("")]
WINDOWED = [
    ("mistral", {}),
    ("phi3", {}),
    ("gemma3_text", {"layer_types": ["sliding_attention", "full_attention"]}),
    ("qwen2", {"use_sliding_window": True, "max_window_layers": 1}),
    ("qwen3", {"use_sliding_window": True, "max_window_layers": 1}),
]


@pytest.fixture
def assert_equal_to_plain(saved):
    def check(model, asked=SEVERAL, within=1e-4, **settings):
        folder = saved(model)
        expected = plain_scores(model, Tokenizer.load(folder), asked)
        assert scores(folder, asked, **settings) == pytest.approx(expected, abs=within)

    return check


@pytest.mark.slow
def test_the_real_model_scores_as_it_does_one_prompt_at_a_time(tokenizer):
    with open_store("local") as store:
        (case,) = cases_of(open_graph(store), tokenizer, cases=1, context_tokens=200)
    plain = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    expected = plain_scores(plain, tokenizer, prompts_of(case))
    assert max(expected) - min(expected) > 0.05
    assert scores(DEFAULT_MODEL, prompts_of(case)) == pytest.approx(expected, abs=1e-4)
    fastest = replies_to(prompts_of(case), ModelSettings(), JUDGING)
    assert [reply.probability for reply in fastest] == pytest.approx(expected, abs=0.03)
    assert all(0.2 < reply.mass < 1 for reply in fastest)


@pytest.mark.parametrize("model_type", [*sorted(SHARING), "bloom", "mamba"])
def test_each_architecture(assert_equal_to_plain, model_type):
    assert_equal_to_plain(random_model(model_type))


def test_gemma_2_keeps_its_cap_on_attention(assert_equal_to_plain):
    model = random_model("gemma2", attn_logit_softcapping=0.5)
    model.set_attn_implementation("eager")
    assert_equal_to_plain(model)


@pytest.mark.parametrize("window", [8, 95])
@pytest.mark.parametrize(("model_type", "changes"), WINDOWED)
def test_beyond_a_sliding_window(assert_equal_to_plain, monkeypatch, model_type, changes, window):
    monkeypatch.setattr("lfc.backends.transformers.memory.CPU_TOKENS", 70)
    assert_equal_to_plain(random_model(model_type, sliding_window=window, **changes))


def test_prompts_on_both_sides_of_a_rope_switch(assert_equal_to_plain, tokenizer):
    switch = len(chat_ids(tokenizer, JUDGING.template.fill(prompts()[0])))
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4}
    assert_equal_to_plain(
        random_model("phi3", rope_parameters=rope, original_max_position_embeddings=switch)
    )


def test_one_question_alone(assert_equal_to_plain):
    assert_equal_to_plain(random_model("llama"), prompts()[:1])


@pytest.mark.parametrize("instructions", [{}, {"avx512_bf16": True}, {"amx_bf16": True}])
@pytest.mark.parametrize("model_type", [*sorted(LLAMA_LIKE), "gpt2"])
def test_half_precision_stays_close(assert_equal_to_plain, monkeypatch, model_type, instructions):
    if not instructions.keys() <= {k for k, has in torch.cpu.get_capabilities().items() if has}:
        pytest.skip("this processor lacks the instructions")
    if not instructions:
        monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    changes = dict(WINDOWED).get(model_type)
    changes = {} if changes is None else changes | {"sliding_window": 8}
    model = random_model(model_type, initializer_range=0.2, **changes).bfloat16().float()
    assert_equal_to_plain(model, within=0.02, dtype="bfloat16")


@pytest.mark.skipif(choose_device().type == "cpu", reason="needs a GPU")
@pytest.mark.parametrize(("dtype", "within"), [("float32", 1e-4), (None, 0.03)])
@pytest.mark.parametrize("device", [None, "auto"])
def test_on_the_gpu(assert_equal_to_plain, device, dtype, within):
    model = random_model("llama", initializer_range=0.2)
    assert_equal_to_plain(model, within=within, device=device, dtype=dtype)


def with_room_for(folder, tokens):
    """A back end that runs out of memory beyond so many tokens, and the sizes of its passes."""
    backend, passes = open_backend(settings_of(folder)), []

    def watch(_, ids):
        if ids[0].numel() > tokens:
            torch.empty(2**50)
        passes.append(ids[0].numel())

    backend.model.get_input_embeddings().register_forward_pre_hook(watch)
    return backend, passes


def ask(backend, asked):
    (replies,) = backend.ask(JUDGING, [dict(enumerate(asked))])
    return [reply.probability for reply in replies.values()]


def test_the_context_is_computed_once(tiny_model):
    backend, passes = with_room_for(tiny_model, 10_000)
    ask(backend, asked := prompts(CONTEXT * 30))
    assert sum(passes) < 1.2 * len(backend.prompter(JUDGING).encode(asked)[0])


@pytest.mark.parametrize(("model_type", "room"), [("llama", 40), ("bloom", 250)])
def test_running_out_of_memory_changes_no_answer(saved, tokenizer, capsys, model_type, room):
    model = random_model(model_type)
    backend, _ = with_room_for(saved(model), room)
    assert ask(backend, SEVERAL) == pytest.approx(plain_scores(model, tokenizer, SEVERAL), abs=1e-4)
    assert "Memory ran out" in capsys.readouterr().err
    with pytest.raises(LfcError, match="too little memory"):
        ask(with_room_for(saved(model), 1)[0], SEVERAL)


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_processor_gets_bfloat16_only_if_it_has_the_instructions(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert fastest_dtype(torch.device("cpu")) == dtype


def test_a_prompt_past_the_window_is_refused_though_another_has_more_characters(saved):
    asked = [Prompt("", " information" * 9), Prompt("", "7" * 50)]
    with pytest.raises(LfcError, match="reads at most 64"):
        scores(saved(random_model("gpt2", n_positions=64)), asked)


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7), min_size=1, max_size=8),
    st.sampled_from([None, 1, 3]),
    st.integers(1, 9),
)
def test_a_trie_holds_each_prefix_once_and_each_token_sees_its_own(some, window, size):
    trie = Trie.of(list(map(np.array, some)))
    nodes = trie.nodes
    assert len(nodes) == len({tuple(p[: n + 1]) for p in some for n in range(len(p))})
    seen = [block.keys[row] for block in blocks(nodes, nodes, window, size) for row in block.sees]
    for prompt, end in zip(some, trie.ends, strict=True):
        assert nodes["token"][seen[end]].tolist() == prompt[-(window or 99) :]
        assert nodes["position"][seen[end]].tolist() == list(range(len(prompt)))[-(window or 99) :]
