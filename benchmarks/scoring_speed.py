"""Questions a second on FB15k: lfc beside vLLM with prefix caching, on identical tokens.

Run scripts/test-vllm once, which installs the peer. Then:
python benchmarks/scoring_speed.py [MODEL [ROUNDS]]
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from ctypes.util import find_library
from itertools import batched
from pathlib import Path

import psutil
import torch
from harness import command, report, scored, scratch_home, seconds
from transformers import AutoModelForCausalLM

from lfc.asking.cases import prompts_of
from lfc.backends.choose import open_backend
from lfc.backends.transformers.packed import PackedLinear
from lfc.backends.vllm import ENVIRONMENT
from lfc.models.task import Task
from lfc.models.template import load_template
from lfc.models.trie import Trie
from lfc.settings import DEFAULT_MODEL, ModelSettings
from lfc.suite.file import read_suite

MODEL = sys.argv[1] if sys.argv[1:] else DEFAULT_MODEL
ROUNDS = int(sys.argv[2]) if sys.argv[2:] else 5
CASES_A_ROUND = {("all", 200): 2, ("all", 1000): 2, ("simple", 200): 24, ("simple", 1000): 8}
PEERS = {"vLLM": {}, "vLLM, blocks of 32": {"block_size": 32}}
VLLM = Path(__file__).parents[1] / ".venv-vllm"
TASK = Task.judging(load_template("plain"))


class Peer:
    """It is frozen between its turns, since an idle vLLM polls."""

    def __init__(self, options: dict, answer_ids: list[int], home: Path) -> None:
        # vLLM's manual asks for these two libraries on a CPU.
        preloaded = [find_library("tcmalloc_minimal"), *map(str, VLLM.glob("lib/libiomp5.so"))]
        settings = ENVIRONMENT | {"VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
        settings |= {"VLLM_CPU_KVCACHE_SPACE": "2", "LD_PRELOAD": ":".join(filter(None, preloaded))}
        settings["VLLM_CPU_OMP_THREADS_BIND"] = f"0-{psutil.cpu_count(logical=False) - 1}"
        script = Path(__file__).with_name("vllm_peer.py")
        self._file, self._family = home / "prompts.json", []
        self._process = psutil.Popen(
            [VLLM / "bin/python", script, json.dumps([options, answer_ids])],
            env=settings | os.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def score(self, prompts: list) -> tuple[float, list[float]]:
        self._file.write_text(json.dumps([ids.tolist() for ids in prompts]))
        self._each(psutil.Process.resume)
        print(self._file, file=self._process.stdin, flush=True)
        if "answered\n" not in self._process.stdout:
            sys.exit("vLLM has failed.")
        self._family = [self._process, *self._process.children(recursive=True)]
        self._each(psutil.Process.suspend)
        return json.loads(self._file.read_text())

    def close(self) -> None:
        self._each(psutil.Process.resume)
        self._process.communicate()

    def _each(self, act) -> None:
        for process in self._family:
            if process.is_running():
                act(process)


@torch.inference_mode()
def seconds_a_token(layers: list) -> float:
    """Of the linear layers' products alone, at their best of three."""
    inputs = [torch.randn(2048, width, dtype=dtype) for _, width, dtype in layers]

    def multiply() -> None:
        for (layer, *_), some in zip(layers, inputs, strict=True):
            layer(some)

    return min(seconds(multiply) for _ in range(3)) / 2048 * plain.config.num_hidden_layers


@torch.inference_mode()
def one_at_a_time(ids) -> float:
    inputs = torch.from_numpy(ids)[None].to(plain.device)
    logits = plain(inputs, use_cache=False, logits_to_keep=1).logits
    return logits[0, -1, prompter.answer_ids].softmax(0)[0].item()


with scratch_home() as home, ExitStack() as stack:
    ours = open_backend(ModelSettings(model=MODEL))
    exact = open_backend(ModelSettings(model=MODEL, dtype="float32"))
    prompter, dtype = ours.prompter(TASK), ours.model.dtype
    plain = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).to(ours.model.device)
    products = [
        (part, part.packed.shape[1] if type(part) is PackedLinear else part.in_features, dtype)
        for part in ours.model.model.layers[0].modules()
        if type(part) in (PackedLinear, torch.nn.Linear)
    ]
    print(MODEL, ours.identity.device, ours.identity.dtype)
    command("kgload import fb15k --store local")
    suites = {}
    for seed, ((family, tokens), cases) in enumerate(CASES_A_ROUND.items(), 100):
        drawn = f"--families {family} --context-tokens {tokens} --cases {cases * (ROUNDS + 1)}"
        command(f"lfc build {drawn} --seed {seed} -o {home}/suite.jsonl")
        suites[family, tokens] = list(
            batched(map(prompts_of, read_suite(home / "suite.jsonl")), cases)
        )

    def encoded(cases: list) -> list:
        return prompter.encode([prompt for case in cases for prompt in case])

    peers, warm_up = {}, [rounds.pop()[0] for rounds in suites.values()]
    scored(ours, TASK, warm_up)
    for name, options in PEERS.items():
        options = options | {"model": MODEL, "dtype": ours.identity.dtype}
        peers[name] = Peer(options, prompter.answer_ids, home)
        stack.callback(peers[name].close)
        peers[name].score(encoded(warm_up))

    for (family, tokens), rounds in suites.items():
        speeds, scores, truth, gap = defaultdict(list), defaultdict(list), [], 0.0
        for cases in rounds:
            prompts = encoded(cases)
            timed = {"lfc": scored(ours, TASK, cases)}
            timed |= {name: peer.score(prompts) for name, peer in peers.items()}
            timed["lfc, float32"] = scored(exact, TASK, cases)
            truth += timed["lfc, float32"][1]
            for name, (taken, found) in timed.items():
                speeds[name].append(len(prompts) / taken)
                scores[name] += found
            start = time.perf_counter()
            gap = max(gap, abs(one_at_a_time(prompts[-1]) - truth[-1]))
            speeds["one at a time, float32"].append(1 / (time.perf_counter() - start))
            least = len(Trie.of(prompts).nodes) * seconds_a_token(products)
            speeds["ceiling"].append(len(prompts) / least)
        clear = [n for n, p in enumerate(truth) if not 0.45 <= p <= 0.55]
        print(f"\n{family}, {tokens} tokens: {len(truth)} questions, {len(clear)} of them clear")
        for name, some in speeds.items():
            report(name, some, "questions/s")
            ratio = statistics.median(a / b for a, b in zip(speeds["lfc"], some, strict=True))
            print(f"    lfc's ratio to it: {ratio:.2f}", end="")
            if found := scores.get(name):
                flips = sum((found[n] > 0.5) != (truth[n] > 0.5) for n in clear)
                most = max(abs(a - b) for a, b in zip(found, truth, strict=True))
                print(f"; clear verdicts changed: {flips}; largest gap: {most:.3f}", end="")
            print()
        print(f"float32 and one at a time differ by at most {gap:.1e}", flush=True)
