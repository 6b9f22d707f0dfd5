"""What the benchmarks share. Each runs in a home of its own, on a server of its own."""

import io
import os
import platform
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from kgload.server.managed import ManagedServer
from lfc.asking.asker import Asker
from lfc.asking.cache import open_cache
from lfc.backends.base import Backend
from lfc.models.task import Task
from lfc.models.template import Prompt
from lfc.settings import DEFAULT_MODEL


@contextmanager
def scratch_home() -> Iterator[Path]:
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    os.environ.pop("NEO4J_URI", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LFC_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            ManagedServer().stop()


def random_llama(folder: Path, layers: int) -> str:
    """Llama-2-7B's shape, with the default tokenizer."""
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

    from lfc.backends.transformers.hardware import choose_device, fastest_dtype

    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    config = LlamaConfig(num_hidden_layers=layers, vocab_size=len(tokenizer))
    with choose_device() as device:
        model = AutoModelForCausalLM.from_config(config, dtype=fastest_dtype(device))
    for part in model, tokenizer:
        part.save_pretrained(folder)
    return str(folder)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def scored(backend: Backend, task: Task, cases: list[list[Prompt]]) -> tuple[float, list[float]]:
    """Seconds and probabilities, by the path of a run: with tokenising, and an empty cache."""
    with open_cache(None) as cache, redirect_stderr(io.StringIO()):
        asker = Asker(backend, task, cache)
        taken = seconds(asker.ask, cases, 0, cases[0][:1])
        return taken, [reply.probability for case in cases for reply in asker.replies(case)]


def command(line: str) -> float:
    """Gives the peak memory of its process, in GB."""
    program, *words = shlex.split(line)
    path = Path(sys.executable).with_name(program)
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([path, *words], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def report(title: str, values: Sequence[float], unit: str) -> float:
    median = statistics.median(values)
    runs = ", ".join(f"{value:.4g}" for value in values)
    print(f"{title:<58}{median:9.4g} {unit}  ({runs})", flush=True)
    return median
