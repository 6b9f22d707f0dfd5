"""The rows of a table, JSON Lines or Parquet file, with the columns that no reader asked for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Rows:
    path: Path
    unit: str  # What `numbers` counts: line or row.
    table: pl.DataFrame  # The requested columns.
    numbers: pl.Series  # May be empty if no column but the required ones was read.
    extras: list[pl.Series] = field(default_factory=list)  # As text, named by their titles.

    def get_location(self, index: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[index]}"

    def get_locations(self, indices: pl.Series) -> pl.Series:
        return f"{self.path}, {self.unit} " + self.numbers.gather(indices).cast(pl.String)


class JsonExtras:
    """Collects keys of JSON objects as columns. A nested key is titled `outer.inner`."""

    def __init__(self) -> None:
        self._cells = defaultdict[str, dict[int, str | None]](dict)

    def add(self, row_index: int, fields: Mapping[str, object]) -> None:
        for title, text in _flatten_fields(fields):
            self._cells[title][row_index] = text

    def build_columns(self, row_count: int) -> list[pl.Series]:
        empty = pl.repeat(None, row_count, dtype=pl.String, eager=True)
        return [
            empty.alias(title).scatter(list(cells), list(cells.values()))
            for title, cells in self._cells.items()
        ]


def _flatten_fields(
    fields: Mapping[str, object], prefix: str = ""
) -> Iterator[tuple[str, str | None]]:
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield from _flatten_fields(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, "|".join(map(str, value))
        else:
            yield prefix + key, None if value in (None, {}) else str(value)
