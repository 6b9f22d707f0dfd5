"""Time and peak memory of QLoRA, LoRA and full fine-tuning, for Llama-2-7B's shape.

lfc build --split train --cases 100 -o suite.jsonl
python benchmarks/training_methods.py suite.jsonl [LAYERS]

With all 32 layers, full fine-tuning needs over 110 GB.
"""

import sys

import torch
from harness import random_llama, scratch_home

import lfc

LAYERS = int(sys.argv[2]) if sys.argv[2:] else 32

with scratch_home() as home:
    model = lfc.ModelSettings(model=random_llama(home / "model", LAYERS))
    for method in "qlora", "lora", "full":
        if gpu := torch.cuda.is_available():
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        settings = lfc.TrainSettings(method=method, evaluations=1, valid_cases=1)
        try:
            done = lfc.train(home / method, sys.argv[1], model, settings).record.done
        except lfc.LfcError as error:
            print(f"{method}: {error}")
            continue
        peak = f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB" if gpu else "no GPU"
        speed = done.answers / done.seconds
        print(f"{method}: {done.seconds:.1f} s an epoch, {speed:.1f} answers/s, {peak}", flush=True)
