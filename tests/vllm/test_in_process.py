import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import torch

import lfc
from lfc.backends.choose import open_backend
from lfc.models.task import Task
from lfc.models.template import Prompt
from lfc.settings import DEFAULT_MODEL
from tests.helpers import random_model, refusal
from tests.scoring import JUDGING, prompts, settings_of

FRANCE = Prompt("", "What is the capital of France?")


def test_scoring_and_writing_with_an_adapter(real):
    _, lora, tuned = real
    settings = lfc.ModelSettings(model=DEFAULT_MODEL, backend="vllm", adapter=lora, dtype="float32")
    with closing(open_backend(settings)) as backend:

        def ask(task, asked, key=b"k"):
            (replies,) = backend.ask(task, [{key + bytes([n]): p for n, p in enumerate(asked)}])
            return list(replies.values())

        found = [reply.probability for reply in ask(JUDGING, prompts())]
        assert found == pytest.approx(tuned, abs=2e-3)
        greedy = Task.writing(lfc.Decoding(start="The capital of France is", stop=(".", ",")))
        assert ask(greedy, [FRANCE])[0].text == " Paris"
        sampled = Task.writing(lfc.Decoding(most_tokens=6, temperature=2))
        assert ask(sampled, [FRANCE]) == ask(sampled, [FRANCE]) != ask(sampled, [FRANCE], b"other")
        with pytest.raises(lfc.LfcError, match="reads at most"):
            ask(JUDGING, [Prompt("word " * 9000, "a")])
        assert backend.llm.llm_engine.vllm_config.cache_config.enable_prefix_caching


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="needs two GPUs, or none")
def test_a_model_split_in_two_through_the_command(saved):
    folder = saved(random_model("llama", hidden_size=128, head_dim=32, initializer_range=0.1))
    words = f"run --cases 2 --backend vllm --tensor-parallel 2 --dtype float32 --model {folder}"
    done = subprocess.run(
        [Path(sys.executable).with_name("lfc"), *words.split(), "--json"],
        env=os.environ | {"VLLM_CPU_OMP_THREADS_BIND": "0|1", "VLLM_CPU_KVCACHE_SPACE": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    split = lfc.load(json.loads(done.stdout)["run"])
    whole = lfc.run(split.folder.suite, settings_of(folder))
    assert (split.record.model.backend, whole.record.asked) == ("vllm", 32)
    expected = whole.answers()["probability"].to_list()
    assert split.answers()["probability"].to_list() == pytest.approx(expected, abs=2e-3)


def test_only_causal_models():
    words = "lfc", "run", "--cases", 1, "--backend", "vllm", "--model", "google/flan-t5-small"
    assert "Use --backend transformers" in refusal(*words)
