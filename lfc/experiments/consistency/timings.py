"""The two tables of running times."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from kgload.errors import require
from kgload.files import scratch
from lfc.asking.asker import Consultant
from lfc.asking.cases import prompts_of
from lfc.experiments.consistency.bench import CASE_TOKENS, TRAINED_ON, WIKI, Bench
from lfc.experiments.consistency.cells import PROPOSITIONAL, Cell
from lfc.experiments.pace import Planned, Work
from lfc.experiments.rows import LLAMA, Row
from lfc.models.template import Prompt
from lfc.training.recipes import recipe_of

EPOCH_ANSWERS = 4000
HOURS = {"peft": 4.43, "full": 12.52}
SECONDS = {  # To search and make the context, and to infer.
    Cell(TRAINED_ON, "simple", "base"): (0.10, 0.21),
    Cell(TRAINED_ON, "and", "base"): (0.22, 0.22),
    Cell(TRAINED_ON, "or-and", "base"): (0.41, 0.22),
    Cell("nell", "simple", "base"): (0.06, 0.19),
    Cell("nell", "and", "base"): (0.12, 0.21),
    Cell("nell", "or-and", "base"): (0.14, 0.22),
    Cell(WIKI, "simple", "base"): (0.02, 0.08),
}


def training_times(bench: Bench) -> Planned:
    """Table 6, from a short epoch of each."""
    require({"Table 6 needs a causal model that is loaded here": bench.can_be_trained})
    cases, training = max(bench.settings.cases, 2), bench.training
    short = replace(training, recipe="paper", families=PROPOSITIONAL, epochs=1, minutes=None)
    short = replace(short, evaluations=1, valid_cases=1)
    ways = {
        "peft": replace(short, method="lora" if short.method == "full" else short.method),
        "full": replace(short, method="full", rank=None),
    }
    note = f"hours: for the paper's epoch of {EPOCH_ANSWERS:,} answers. It timed two A40 GPUs."

    def rows() -> Iterator[Row]:
        for name, way in ways.items():
            with scratch() as output_directory:  # A stored run would give its old time.
                done = bench.trained(way, cases, output_directory).record.done
            hours = done.seconds / done.answers * EPOCH_ANSWERS / 3600
            graph = bench.settings.graph
            published = {} if graph else {LLAMA: {"hours": HOURS[name]}}
            yield Row(
                graph or TRAINED_ON, name, done.cases, {}, {"hours": hours}, published, note=note
            )

    work = Work.of_course(recipe_of(short), cases, 1.5 * CASE_TOKENS, short)
    return Planned([(bench.learner, work)] * len(ways), rows())


def checking_times(bench: Bench) -> Planned:
    """Table 7. Nothing comes from the cache."""
    cells = [cell for cell in SECONDS if bench.has(cell.task)]
    task, names = bench.task(cells[0]), ("context", "inference")
    note = (
        "Seconds for a context with all its questions. paper: context / inference, for a context "
        "with one question, on two V100 GPUs."
    )

    def rows() -> Iterator[Row]:
        with closing(Consultant(replace(bench.base, cache=False))) as model:
            model.replies([Prompt("", "A first question loads the model.")], task)
            for cell in cells:
                start, cases = time.monotonic(), list(bench.cases(cell))
                drawn = time.monotonic()
                model.replies([p for case in cases for p in prompts_of(case)], task)
                seconds = (x / len(cases) for x in (drawn - start, time.monotonic() - drawn))
                ours, theirs = (dict(zip(names, x, strict=True)) for x in (seconds, SECONDS[cell]))
                graph = bench.settings.graph
                published = {} if graph else {LLAMA: theirs}
                row = Row(graph or cell.task, cell.method, len(cases), {}, ours, published)
                yield row._replace(family=cell.family, note=note)

    return Planned([(bench.base, bench.asking(cell)) for cell in cells], rows())
