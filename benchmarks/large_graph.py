"""A large graph with hubs: `large_graph.py [TRIPLES] [PART ...]`.

The parts are `offline` (kgload into the empty managed database), `contexts` (from that import),
`online` (kgload into a running server) and `usual` (the usual loader). By default all of them run.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import neo4j
import numpy as np
import polars as pl
import psutil
import usual_loader
from harness import report, scratch_home, seconds
from skewed import write_skewed

from kgload.library import open_store
from kgload.server.managed import ManagedServer
from kgload.stores.base import Graph
from lfc.models.tokenizer import Tokenizer
from lfc.settings import DEFAULT_MODEL, SuiteSettings
from lfc.suite.graph_cases import GraphCases

SEED = 2  # Seed 1 made the graph on which the importer was tuned.
CASES, SINGLE_CASES = 5000, 50
# The kernel's own peak for the Python process, which leaves out the Java that it starts.
KGLOAD = """
import atexit, pathlib, re
from kgload.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""


def gigabytes_in(folder: Path) -> float:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_blocks * 512
    return total / 1e9


def kgload_import(title: str, source: Path, home: Path) -> float:
    peaks, done = {"disk": 0.0, "largest Java process": 0.0}, threading.Event()

    def watch() -> None:
        while not done.wait(1):
            every = (p.info for p in psutil.process_iter(["cwd", "memory_info"]))
            java = [p["memory_info"].rss / 1e9 for p in every if str(home) in (p["cwd"] or "")]
            with suppress(OSError):
                now = gigabytes_in(home), max(java, default=0)
                peaks.update(zip(peaks, map(max, peaks.values(), now, strict=True), strict=True))

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", KGLOAD, "import", source, "--name", "g"])
    taken = report(title, [time.perf_counter() - start], "s")
    done.set()
    for what, peak in ({"Python process": int(said.split()[-1]) * 1024 / 1e9} | peaks).items():
        report(f"  peak, {what}", [peak], "GB")
    ManagedServer().stop()
    for store, folder in ("Neo4j", "neo4j/data/databases"), ("the local store", "graphs"):
        report(f"  at rest, {store}", [gigabytes_in(home / folder)], "GB")
    return taken


def usual_import(driver: neo4j.Driver, source: Path) -> None:
    entities, relations = (pl.read_csv(source / f"{kind}.csv") for kind in ("entity", "relation"))
    subjects, verbs, objects = np.load(source / "processed/train_hrt.npy").T
    triples = {
        "subject": entities["entity"].gather(subjects),
        "relation": relations["relation"].gather(verbs),
        "object": entities["entity"].gather(objects),
    }
    names = entities.select(id="entity", name="title")
    usual_loader.load(driver, "Usual", pl.DataFrame(triples), names)


def arrivals(graph: Graph, tokenizer: Tokenizer, **settings: object) -> list[float]:
    """When each case was ready, in seconds from the start."""
    start = time.perf_counter()
    cases = GraphCases(graph, SuiteSettings(**settings)).draw(tokenizer).cases
    return [time.perf_counter() - start for _ in cases]


def contexts(store: str, hubs: list[str]) -> None:
    tokenizer = Tokenizer.load(DEFAULT_MODEL)
    with open_store(store) as opened:
        start = time.perf_counter()
        graph = opened.open("g")
        opening = time.perf_counter() - start
        (first,) = arrivals(graph, tokenizer, cases=1, seed=0)
        report(f"{store}, opening the graph", [opening], "s")
        report(f"{store}, the first context", [first], "s")
        times = arrivals(graph, tokenizer, cases=CASES, seed=1)
        assert len(times) == CASES
        report(f"{store}, in a stream", [CASES / times[-1]], "cases/s")
        waits = (later - earlier for earlier, later in pairwise([0, *times]))
        report(f"{store}, the longest wait for a batch of them", [max(waits)], "s")
        for title, entity in zip(("in", "out"), hubs, strict=True):
            chosen = {"cases": 1, "entity": [entity], "split": "all"}
            alone = [arrivals(graph, tokenizer, seed=n, **chosen)[0] for n in range(SINGLE_CASES)]
            report(f"{store}, the slowest single context, hub of edges {title}", [max(alone)], "s")


def main(count: str = "10_000_000", *parts: str) -> None:
    parts, taken = parts or ("offline", "contexts", "online", "usual"), {}
    with tempfile.TemporaryDirectory() as folder:
        write_skewed(source := Path(folder), int(count), SEED)
        if "offline" in parts:
            with scratch_home() as home, usual_loader.running_server():
                taken["offline"] = kgload_import("kgload, empty managed database", source, home)
                hubs = pl.read_csv(source / "entity.csv", n_rows=2)["entity"].to_list()
                for store in ("local", "neo4j") if "contexts" in parts else ():
                    contexts(store, hubs)
        if "online" in parts:
            with scratch_home() as home, usual_loader.running_server():
                server = ManagedServer()
                os.environ.update(NEO4J_URI=server.uri, NEO4J_PASSWORD=server.password)
                taken["online"] = kgload_import("kgload, running server", source, home)
        if "usual" in parts:
            with scratch_home(), usual_loader.running_server() as driver:
                usual = report("usual loader", [seconds(usual_import, driver, source)], "s")
            for part, ours in taken.items():
                print(f"kgload {part} is {usual / ours:.2f} times as fast")


main(*sys.argv[1:])
