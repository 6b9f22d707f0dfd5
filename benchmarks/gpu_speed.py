"""Questions a second of Llama-2-7B's shape, with random weights and the default tokenizer.

lfc build --families all --cases 60 -o suite.jsonl
python benchmarks/gpu_speed.py suite.jsonl [LAYERS]
"""

import sys
from pathlib import Path

import torch
from harness import random_llama, report, scored, scratch_home

from lfc.asking.cases import prompts_of
from lfc.backends.choose import open_backend
from lfc.models.task import Task
from lfc.models.template import load_template
from lfc.settings import ModelSettings
from lfc.suite.file import read_suite

LAYERS = int(sys.argv[2]) if sys.argv[2:] else 32
TASK = Task.judging(load_template("plain"))

with scratch_home() as home:
    backend = open_backend(ModelSettings(model=random_llama(home / "model", LAYERS)))
    first, *cases = map(prompts_of, read_suite(Path(sys.argv[1])))
    scored(backend, TASK, [first])
    speeds = [sum(map(len, cases)) / scored(backend, TASK, cases)[0] for _ in range(3)]
    report(
        torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU", speeds, "questions/s"
    )
