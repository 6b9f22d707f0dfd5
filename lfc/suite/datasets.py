"""The paper's three data sets, with the splits and sizes of its table 5."""

from dataclasses import replace

from kgload.errors import LfcError
from lfc.settings import Dataset, Split, SuiteSettings

TRAINED = ("simple", "and", "or")
TESTED = (*TRAINED, "and-or", "or-and", "commutative")

type Parts = dict[Split, tuple[int, tuple[str, ...]]]  # For each split, its cases and families.
DATASETS: dict[Dataset, tuple[str | None, Parts]] = {
    "freebase-lfc": (
        "fb15k",
        {"train": (1000, TRAINED), "valid": (5000, TESTED), "test": (5000, TESTED)},
    ),
    "nell-lfc": ("nell", {"valid": (5000, TESTED), "test": (5000, TESTED)}),
    "wiki-lfc": (None, {"valid": (5000, ("simple",)), "test": (5000, ("simple",))}),
}


def splits_of(dataset: Dataset, settings: SuiteSettings) -> list[SuiteSettings]:
    """`settings` may name another graph, and fewer cases for a trial."""
    if dataset not in DATASETS:
        raise LfcError(f"There is no data set '{dataset}'. Choose from {', '.join(DATASETS)}.")
    graph, parts = DATASETS[dataset]
    if not (graph or settings.graph):
        raise LfcError("Import a sample of WikiKG90Mv2, and give it as --graph.")
    return [
        replace(
            settings,
            graph=settings.graph or graph,
            split=split,
            families=families,
            cases=min(cases, settings.cases or cases),
        )
        for split, (cases, families) in parts.items()
    ]
