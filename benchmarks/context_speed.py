"""5,000 whole cases with 1,000-token contexts, from opening the graph to the finished file.

python benchmarks/context_speed.py [--baseline CHECKOUT] [GRAPH...]

With --baseline, another checkout of lfc takes turns with this one, on the same stores and seeds.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness import command, report, scratch_home

from lfc.results.answers import Answers
from lfc.results.metrics import measure
from lfc.suite.file import read_suite

CASE_COUNT = 5000
JOIN_CASE_COUNT = 500
SEEDS = (1, 2, 3)
STORES = "local", "neo4j"
# Runs in a new process, so that no cache is filled. It uses only what every release has.
BUILD_SCRIPT = """
import sys, time
from pathlib import Path
from kgload.library import open_store
from lfc.models.tokenizer import Tokenizer
from lfc.settings import DEFAULT_MODEL, SuiteSettings
from lfc.suite.file import write_suite
from lfc.suite.graph_cases import GraphCases

store, graph, seed, case_count, families, path = sys.argv[1:]
settings = SuiteSettings(cases=int(case_count), seed=int(seed), families=families.split(","))
tokenizer = Tokenizer.load(DEFAULT_MODEL)
start = time.perf_counter()
with open_store(store) as opened:
    count = write_suite(GraphCases(opened.open(graph), settings).draw(tokenizer).cases, Path(path))
print(count / (time.perf_counter() - start))
"""


def build_suite(checkout: Path, *arguments: object) -> float:
    """Return the cases per second of BUILD_SCRIPT with the code in `checkout`."""
    words = [sys.executable, "-c", BUILD_SCRIPT, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return float(subprocess.check_output(words, cwd=checkout, env=environment))


def print_shortcut_scores(path: Path) -> None:
    cases = list(read_suite(path))
    metrics = measure((case, Answers.certain(True for _ in case.questions)) for case in cases)
    sources = [atom.source for case in cases for atom in case.atoms if not atom.label]
    print(f"  hard negatives: {1 - sources.count('random') / len(sources):.3f}")
    for name in sorted(metrics.families.keys() & {"simple", "first-order"}):
        family = metrics.families[name]
        no_join = f", no join {family.no_join.accuracy:.3f}" if family.no_join else ""
        print(f"  {name}: name matching {family.name_matching.accuracy:.3f}{no_join}")


def run_benchmark(graph: str, checkouts: dict[str, Path], home: Path) -> None:
    command(f"kgload import {graph}")
    for store in STORES:
        rates: dict[str, list[float]] = {name: [] for name in checkouts}
        for seed in SEEDS:
            for name, checkout in checkouts.items():
                path = home / f"{name}-{store}-{seed}.jsonl"
                arguments = store, graph, seed, CASE_COUNT, "simple,not,and,or", path
                rates[name].append(build_suite(checkout, *arguments))
        for name, values in rates.items():
            report(f"{graph}, {store}, {name}", values, "cases/s")
        if "baseline" in rates:
            ratios = [a / b for a, b in zip(rates["current"], rates["baseline"], strict=True)]
            report(f"{graph}, {store}, ratio", ratios, "")
        path = home / f"current-{store}-join.jsonl"
        build_suite(checkouts["current"], store, graph, 0, JOIN_CASE_COUNT, "first-order", path)
    for suffix in *SEEDS, "join":
        local, neo4j = (home / f"current-{store}-{suffix}.jsonl" for store in STORES)
        assert local.read_bytes() == neo4j.read_bytes()
    for suffix in SEEDS[0], "join":
        print_shortcut_scores(home / f"current-local-{suffix}.jsonl")


parser = argparse.ArgumentParser()
parser.add_argument("graphs", nargs="*", default=["fb15k", "nell"])
parser.add_argument("--baseline", type=Path)
options = parser.parse_args()
checkouts = {"current": Path(__file__).resolve().parents[1]}
if options.baseline:
    checkouts["baseline"] = options.baseline.resolve()
with scratch_home() as home:
    for graph in options.graphs:
        run_benchmark(graph, checkouts, home)
