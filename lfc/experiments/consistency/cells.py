"""What the tables ask: each cell is a graph, a family and a method."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lfc.experiments.rows import Published
from lfc.logic.families import FAMILIES
from lfc.settings import Retriever, SuiteSettings

# Halves of `commutative` and `de-morgan`, which the paper reports apart.
HALVES = {
    "or-commutes": "a or b == b or a",
    "and-commutes": "a and b == b and a",
    "not-or": "not (a or b) == not a and not b",
    "not-and": "not (a and b) == not a or not b",
}
PROPOSITIONAL = "simple", "and", "or"
WITH_CHAINS = *PROPOSITIONAL, "syllogism", "first-order"
TAUGHT = {"table-14": (*WITH_CHAINS, "de-morgan"), "table-16": WITH_CHAINS}


class Method(NamedTuple):
    tuned: bool = False
    prompt: str | None = None
    retriever: Retriever = "hops"
    context_tokens: int = 1000


METHODS = {
    "no-context": Method(retriever="none"),
    **{prompt: Method(prompt=prompt) for prompt in ("instruction", "2-shot", "cot")},
    **{
        stage + ending: method._replace(tuned=stage == "tuned")
        for stage in ("base", "tuned")
        for ending, method in {
            "": Method(),
            "-200-tokens": Method(context_tokens=200),
            "-hops-embeddings": Method(retriever="hops-embeddings"),
            "-embeddings": Method(retriever="embeddings"),
        }.items()
    },
}


class Cell(NamedTuple):
    task: str
    family: str
    method: str

    def drawing(self, like: SuiteSettings) -> SuiteSettings:
        """As in the paper, a family has contexts of its own, and false facts are random."""
        method, family = METHODS[self.method], self.family
        return SuiteSettings(
            families=(family,) * (family in FAMILIES),
            define=(f"{family}: {HALVES[family]}",) if family in HALVES else (),
            negatives="random",
            retriever=method.retriever,
            context_tokens=method.context_tokens,
            **{name: getattr(like, name) for name in ("cases", "seed", "split")},
        )


def cells_of(table: str) -> Mapping[Cell, Published]:
    """A table's cells are those for which it gives a figure."""
    found: dict[Cell, dict[str, dict[str, float]]] = {}
    with Path(__file__).with_name("published.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if table.removeprefix("table-") in row["tables"].split():
                figures = {rate: float(row[rate]) for rate in ("accuracy", "consistency")}
                cell = Cell(row["task"], row["family"], row["method"])
                found.setdefault(cell, {})[row["model"]] = figures
    return found
