import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

import lfc
from lfc.asking.asker import replies_to
from lfc.backends.server.backend import ServerBackend
from lfc.backends.vllm import ENVIRONMENT
from lfc.models.task import Task
from lfc.models.template import Prompt, Template, load_template
from lfc.settings import DEFAULT_MODEL
from tests.helpers import output, refusal
from tests.scoring import JUDGING, prompts, settings_of

KEY = "a-test-key"


@pytest.fixture(scope="module")
def url(real):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = (
        f"-m vllm.entrypoints.openai.api_server --model {DEFAULT_MODEL} "
        f"--host 127.0.0.1 --port {port} --api-key {KEY} --dtype float32 "
        "--enforce-eager --max-model-len 1024 --max-num-batched-tokens 512 --enable-lora "
        f"--max-lora-rank 32 --lora-modules tuned={real[1]}"
    )
    settings = ENVIRONMENT | {"VLLM_ENABLE_V1_MULTIPROCESSING": "1", "VLLM_CPU_KVCACHE_SPACE": "1"}
    with subprocess.Popen([sys.executable, *words.split()], env=os.environ | settings) as server:
        try:
            while not listens(port):
                assert server.poll() is None
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def served(url, monkeypatch):
    monkeypatch.setenv("LFC_API_KEY", KEY)
    return lfc.ModelSettings(url=url)


def probabilities(settings, task=JUDGING):
    return [reply.probability for reply in replies_to(prompts(), settings, task)]


def test_scores_are_the_plain_ones(served, real):
    bare, _, tuned = real
    assert probabilities(served) == pytest.approx(bare, abs=2e-3)
    assert probabilities(replace(served, model="tuned")) == pytest.approx(tuned, abs=2e-3)


def test_answer_words_far_outside_the_top_20(served):
    rare = Task.judging(Template("{context}\n{statement}", yes="Salt", no="Green"))
    expected = probabilities(settings_of(DEFAULT_MODEL), rare)
    assert probabilities(served, rare) == pytest.approx(expected, abs=2e-3)
    assert max(reply.mass for reply in replies_to(prompts(), served, rare)) < 1e-3


def test_reasoning_is_that_of_transformers(served):
    task, one = Task.judging(load_template("cot")), prompts()[:1]
    assert replies_to(one, served, task) == replies_to(one, settings_of(DEFAULT_MODEL), task)


def test_a_run_counts_tokens_as_its_dry_run_did(served):
    words = "lfc", "run", "--cases", 1, "--context-tokens", 100, "--url", served.url
    preview, run, again = output(*words, "--dry-run"), output(*words), output(*words)
    assert (run["from_text"], again["asked"]) == (0, run["asked"])
    with closing(ServerBackend(lfc.ModelSettings(url=served.url))) as backend:
        probe_token_count = backend.usage.prompt_tokens
    assert run["usage"]["prompt_tokens"] - probe_token_count == preview["prompt_tokens"]


def test_refusals(served, monkeypatch):
    words = "lfc", "run", "--cases", 1, "--url", served.url
    with pytest.raises(lfc.LfcError, match="maximum context length is 1024"):
        replies_to([Prompt("word " * 1100, "a")], served, JUDGING)
    assert "Check --model" in refusal(*words, "--model", "absent")
    monkeypatch.delenv("LFC_API_KEY")
    assert "Set LFC_API_KEY" in refusal(*words)
