"""Each command and API call at two sizes, from the start of its process to the end.

The model of the long runs has one small layer, which leaves lfc's own time and memory to be seen.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from harness import command, report, scratch_home, seconds

from lfc.settings import DEFAULT_MODEL

TINY = "--model HOME/tiny --dtype float32"
PYTHON = "python -c 'import lfc; {}'"
# A line, and the sizes that take the place of N.
LINES = [
    ("lfc run", [1]),
    (f"lfc run --model {DEFAULT_MODEL} --no-cache", [1]),
    ("lfc check capital(France,Paris)", [1]),
    ("kgload import HOME/N.tsv --store local", [50_000, 500_000]),
    ("kgload server start", [1]),
    ("kgload import HOME/N.tsv --store neo4j", [50_000, 500_000]),
    ("kgload export N -o HOME/N.jsonl", [50_000, 500_000]),
    ("kgload info N", [50_000, 500_000]),
    ("kgload drop N", [50_000, 500_000]),
    ("kgload import fb15k", [1]),
    ("kgload list", [1]),
    (f"lfc run --model {DEFAULT_MODEL} --cases N --no-cache", [10, 100]),
    ("lfc run --cases N --no-cache --prompt cot --families simple", [1, 10]),
    ("lfc train --cases N --evaluations 1 --valid-cases 4 -o HOME/adapter-N", [10, 100]),
    ("lfc build --cases N -o HOME/N.jsonl", [300, 3000, 12_000]),
    ("lfc build --cases N --store neo4j -o HOME/N.parquet", [300, 3000]),
    ("lfc build --cases N --families all -o HOME/all.jsonl", [300, 3000]),
    ("lfc build --dataset freebase-lfc --store neo4j --format parquet -o HOME/lfc", [1]),
    ("lfc run --suite HOME/N.jsonl --dry-run", [300, 3000]),
    (f"lfc run --suite HOME/N.jsonl {TINY} --no-cache", [300, 3000, 12_000]),
    (f"lfc run --suite HOME/N.jsonl {TINY} --workers 2", [300, 3000]),
    (f"lfc run --suite HOME/N.jsonl {TINY} --store neo4j", [300, 3000]),
    (f"lfc run --suite HOME/N.jsonl {TINY} && lfc repair && FRAMES", [300, 3000]),
    (PYTHON.format('lfc.generate([f"Count from {n}." for n in range(N)], SHORT)'), [20, 200]),
]
NAMES = {
    "FRAMES": PYTHON.format("r = lfc.load(); r.families(), r.answers(), r.checks()"),
    "SHORT": "decoding=lfc.Decoding(most_tokens=32)",
}


def save_tiny_model(folder: Path) -> None:
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1}
    config = LlamaConfig(**sizes, num_hidden_layers=1, vocab_size=len(tokenizer))
    for part in AutoModelForCausalLM.from_config(config), tokenizer:
        part.save_pretrained(folder)


with scratch_home() as home:
    # Not in this process, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, get_context("fork")) as apart:
        apart.submit(save_tiny_model, home / "tiny").result()
    for size in 50_000, 500_000:
        rows = (f"e{n // 25}\tr{n % 97}\te{n * 7919 % (size // 25)}\n" for n in range(size))
        (home / f"{size}.tsv").write_text("subject\trelation\tobject\n" + "".join(rows))
    for line in "kgload --help", "lfc --help", "lfc run --help":
        report(line, [seconds(command, line) for _ in range(5)], "s")
    for lines, sizes in LINES:
        for size in sizes:
            for line in lines.replace("N", str(size)).split(" && "):
                typed = line
                for name, text in (NAMES | {"HOME": str(home)}).items():
                    typed = typed.replace(name, text)
                start = time.perf_counter()
                memory = command(typed)
                print(f"{line:<90}{time.perf_counter() - start:7.1f} s{memory:6.2f} GB", flush=True)
