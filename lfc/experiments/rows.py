"""The results of an experiment, beside the published ones."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import polars as pl

from lfc.results.rate import Rate
from lfc.results.tables import Table

LLAMA = "Llama-2-7B"

type Published = Mapping[str, Mapping[str, float]]  # By the paper's model, and by figure.


class Row(NamedTuple):
    task: str
    method: str
    n: int
    rates: Mapping[str, Rate]
    counts: Mapping[str, float]  # What training was given, or times.
    published: Published = MappingProxyType(
        {}
    )  # Empty if the paper's figure for this data is not at hand.
    family: str = ""
    table: str = ""
    note: str = ""

    @property
    def measured(self) -> dict[str, Rate]:
        return {name: rate for name, rate in self.rates.items() if rate.trials}

    @property
    def paper(self) -> float | None:
        """The first published figure."""
        return next((x for figures in self.published.values() for x in figures.values()), None)

    @property
    def labels(self) -> dict[str, str]:
        names = "table", "task", "family", "method"
        return {name: getattr(self, name) for name in names if getattr(self, name)}


def rows_data(rows: Sequence[Row]) -> list[dict[str, object]]:
    return [
        {**row.labels, "n": row.n}
        | {name: rate.value for name, rate in row.measured.items()}
        | {"intervals": {name: rate.interval for name, rate in row.measured.items()}}
        | {"trials": {name: rate.trials for name, rate in row.measured.items()}}
        | {**row.counts, "paper": row.paper, "published": dict(row.published)}
        for row in rows
    ]


def rows_table(rows: Sequence[Row]) -> Table:
    parts = [
        (
            row.labels,
            {"n": f"{row.n:,}"},
            {
                name: "{:.2f} [{:.2f}, {:.2f}]".format(rate.value, *rate.interval)
                for name, rate in row.measured.items()
            },
            {name: f"{x:,}" if type(x) is int else f"{x:.3g}" for name, x in row.counts.items()},
            {
                f"paper: {model}": " / ".join(f"{x:.2f}" for x in figures.values())
                for model, figures in row.published.items()
            },
        )
        for row in rows
    ]
    *ours, theirs = (
        list(dict.fromkeys(name for cells in part for name in cells))
        for part in zip(*parts, strict=True)
    )
    header, theirs = [name for names in ours for name in names], theirs or ["paper"]
    body = [
        [cells.get(name, "") for name in header] + [cells.get(x, "unavailable") for x in theirs]
        for cells in (
            {name: cell for part in some for name, cell in part.items()} for some in parts
        )
    ]
    notes = ["In brackets: 95% intervals."] * bool(ours[2])
    notes += dict.fromkeys(line for row in rows for line in row.note.splitlines())
    return Table([header + theirs, *body], len(ours[0]), notes, _values(rows))


def _values(rows: Sequence[Row]) -> pl.DataFrame:
    def flat(row: Row) -> dict[str, object]:
        found: dict[str, object] = {**row.labels, "n": row.n, **row.counts}
        for name, rate in row.measured.items():
            low, high = rate.interval
            found |= {name: rate.value, f"{name}_low": low, f"{name}_high": high}
        for model, figures in row.published.items():
            found |= {f"paper: {model} {name}": value for name, value in figures.items()}
        return found

    return pl.DataFrame(list(map(flat, rows)), infer_schema_length=None)
