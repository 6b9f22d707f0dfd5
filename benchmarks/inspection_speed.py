"""Annotating, Browser's queries and the report, on large runs of FB15k.

python benchmarks/inspection_speed.py HOME [ANSWERS [REPORTED]]

Two runs share ANSWERS. Their answers are drawn at random: one errs on 30%, and one on 0.1%.
What is in HOME already is used again. The report needs Chromium.
"""

import os
import statistics
import sys
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[1]))

import lfc
from kgload.library import import_graph
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.queries import STYLE
from lfc.annotations.browser import filled
from lfc.results.answers import Answers
from lfc.suite.file import read_suite
from tests.chromium import opened_page
from tests.helpers import saved_run

HOME = Path(sys.argv[1]).absolute()
ANSWERS, REPORTED = [*map(int, sys.argv[2:]), *[1_000_000, 100_000][len(sys.argv[2:]) :]]
QUESTIONS = 16
os.environ["LFC_HOME"] = str(HOME)


@contextmanager
def timed(title):
    start = time.perf_counter()
    yield
    print(f"{title}: {time.perf_counter() - start:.2f} s", flush=True)


def pair_of_runs(answers):
    def drawn(case, errs):
        sure = (0.5 + rng.random() / 2 for _ in case.questions)
        says = (question.label != (rng.random() < errs) for question in case.questions)
        chances = [p if yes else 1 - p for p, yes in zip(sure, says, strict=True)]
        return Answers(chances, [1.0] * len(chances))

    name, rng = f"random {answers}", Random(0)
    if len(ids := [run["run"] for run in lfc.runs() if run["model"] == name][::-1]) < 2:
        cases = list(islice(read_suite(SUITE), answers // QUESTIONS))
        ids = [saved_run(cases, 0.3, drawn, name=name)]
        ids.append(saved_run(cases, 0.001, drawn, name=name, adapter="tuned"))
    return ids


def time_views(ids):
    ManagedServer().stop()
    with closing(Database.connect()) as database:
        print("| Query | The first time | Then, on the first run | On the second | Rows |")
        for view in sorted(STYLE.parent.glob("*.cypher")):
            seconds, rows = [], set()
            for id in [ids[0]] + ids * 5:
                start = time.perf_counter()
                rows.add(len(database.run_text(filled(view.stem, run=id))))
                seconds.append(time.perf_counter() - start)
            cells = seconds[0], *(statistics.median(seconds[n::2]) for n in (1, 2))
            print(f"| `{view.stem}` |", *(f"{x:.3f} |" for x in cells), sorted(rows), "|")
        for _ in range(3):
            with timed("fixed_and_broke, where it must read every case to find no change"):
                database.run_text(filled("fixed_and_broke", run=ids[0], before=ids[0]))


def time_report(ids):
    with timed("lfc compare"):
        lfc.compare(*ids)
    with timed("lfc report"):
        lfc.report(path := HOME / "report.html", ids[0])
    with opened_page() as page:
        with timed(f"Opening its {path.stat().st_size / 1e6:.0f} MB"):
            page.goto(path.as_uri())
            page.wait_for_selector("summary")
        with timed(f"Searching its {page.inner_text('#found').split()[0]} failures"):
            page.fill("[name=text]", "award")
        with timed("Opening one"):
            page.click("summary")
            page.wait_for_selector(".subgraph")


if not (SUITE := HOME / "suite.jsonl").exists():
    import_graph("fb15k")
    lfc.build(SUITE, lfc.SuiteSettings(cases=max(ANSWERS // 2, REPORTED) // QUESTIONS))
large, reported = pair_of_runs(ANSWERS // 2), pair_of_runs(REPORTED)
for id in set(large) - {run["run"] for run in lfc.runs("neo4j")}:
    with timed(f"lfc annotate, {ANSWERS // 2:,} answers"):
        lfc.annotate(id)
time_views(large)
ManagedServer().stop()
time_report(reported)
