"""The tables of accuracy and consistency."""

from collections.abc import Iterator
from contextlib import closing
from itertools import batched, groupby, islice

from kgload.errors import LfcError
from kgload.progress import note
from kgload.stores.local import LocalStore
from lfc.asking.asker import Consultant
from lfc.asking.cases import prompts_of
from lfc.experiments.consistency.bench import CLAIMS, Bench
from lfc.experiments.consistency.cells import METHODS, PROPOSITIONAL, TAUGHT, Cell, cells_of
from lfc.experiments.pace import Jobs, Planned, Work
from lfc.experiments.rows import Published, Row
from lfc.experiments.study import chosen
from lfc.models.task import Task
from lfc.results.answers import Answers
from lfc.results.metrics import outcomes_of
from lfc.results.rate import Rate
from lfc.suite.case import Case

RATES = "accuracy", "consistency"
CASES_AT_ONCE = 500
NOTE = "paper: accuracy / consistency of its models, on its authors' own draw of facts."

type Taught = tuple[str, ...] | None  # The families, or None for no fine-tuning.
type Asked = tuple[Taught, Cell]


def scores(bench: Bench, tables: list[str]) -> Planned:
    """A cell that several tables have is measured once."""
    settings, every = bench.settings, {table: cells_of(table) for table in tables}
    cells = dict.fromkeys(cell for some in every.values() for cell in some)
    tasks = chosen(settings.tasks, dict.fromkeys(c.task for c in cells), "--tasks")
    methods = chosen(
        settings.methods, [*dict.fromkeys(c.method for c in cells), "all"], "--methods"
    )
    lacks = {
        cell: _lack(bench, cell)
        for cell in cells
        if cell.task in (tasks or [cell.task])
        and (cell.method in methods or "all" in methods or not methods)
    }
    for lack in dict.fromkeys(filter(None, lacks.values())):
        note(lack)
    places = [
        (table, (_taught(table, cell), cell), published)
        for table, some in every.items()
        for cell, published in some.items()
        if lacks.get(cell) == ""
    ]
    if not places:
        raise LfcError("That leaves nothing to measure.")
    # The untuned model first, so that no fault waits behind hours of training.
    asked = list(dict.fromkeys(one for _, one, _ in places))
    asked.sort(key=lambda one: (one[0] is not None, one[0] or ()))
    jobs: Jobs = [(bench.base, bench.asking(cell)) for _, cell in asked]
    for taught in dict.fromkeys(taught for taught, _ in asked):
        jobs += [(bench.base, Work(loads=1)), *([] if taught is None else bench.tuning(taught))]
    return Planned(jobs, _rows(bench, asked, places, labelled=len(tables) > 1))


def _lack(bench: Bench, cell: Cell) -> str:
    """Why it is left out, if it is."""
    method, name = METHODS[cell.method], bench.settings.graph or cell.task
    if not bench.has(cell.task):
        if bench.settings.graph:
            return f"Leaving out {cell.task}: --graph takes the place of the paper's graphs."
        return f"Leaving out {cell.task}. For it: kgload import {cell.task} --sample 10000000"
    if method.tuned and not (bench.adapter or bench.can_be_trained):
        return "Leaving out the tuned rows: only a causal model that is loaded here can be trained."
    if "embeddings" in method.retriever:
        graph = bench.graph(cell.task)
        if name not in LocalStore().graphs() or not graph.vectors().info():
            return f"Leaving out the embeddings. For them, import {name}, then: kgload embed {name}"
    return ""


def _taught(table: str, cell: Cell) -> Taught:
    if not METHODS[cell.method].tuned:
        return None
    return () if cell.task == CLAIMS else TAUGHT.get(table, PROPOSITIONAL)


def _rows(
    bench: Bench, asked: list[Asked], places: list[tuple[str, Asked, Published]], labelled: bool
) -> Iterator[Row]:
    found: dict[Asked, dict[str, Rate]] = {}
    for taught, some in groupby(asked, lambda one: one[0]):
        with closing(Consultant(bench.base if taught is None else bench.tuned(taught))) as model:
            for one in some:
                found[one] = _measured(model, bench.cases(one[1]), bench.task(one[1]), one[1])
    for table, one, published in places:
        (task, family, method), rates = one[1], found[one]
        row = Row(task, method, rates["accuracy"].cases, rates, {}, family=family)
        if bench.settings.graph and task != CLAIMS:
            row = row._replace(task=bench.settings.graph)
        elif bench.settings.split == "test":
            row = row._replace(published=published, note=NOTE)
        yield row._replace(table=table * labelled)


def _measured(model: Consultant, cases: Iterator[Case], task: Task, cell: Cell) -> dict[str, Rate]:
    rates = {name: Rate() for name in RATES}
    for some in batched(cases, CASES_AT_ONCE):
        prompts = [prompt for case in some for prompt in prompts_of(case)]
        replies = iter(model.replies(prompts, task, f"Asking {', '.join(cell)}"))
        for case in some:
            answers = Answers.of(list(islice(replies, len(case.questions))))
            outcomes = outcomes_of(case, case.checks, answers)
            for name, rate in rates.items():
                rate.add_case(outcomes[name])
    return rates
