"""Rows of a user's file, which is JSON Lines or a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.errors import LfcError
from kgload.sources.files import ending
from kgload.sources.options import NO_OPTIONS
from kgload.sources.qualifiers import drop_text_label, evaluate_qualifiers, note_ignored_columns
from kgload.sources.rows import JsonExtras, Rows
from kgload.sources.table import read_table_rows
from kgload.sources.text import json_objects, reading
from kgload.sources.titles import Columns, titled

LONGEST_CELL = 100_000


class Record(NamedTuple):
    place: str  # The file and the line, for messages.
    fields: dict[str, object]
    truth: bool | None = None  # From any column that labels or negates the row.
    truth_column: str | None = None
    excluded_by: str | None = None  # A column that marks the row as withdrawn or undecided.

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except LfcError as error:
            raise LfcError(f"{self.place}: {error}" if self.place else str(error)) from error

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
            raise LfcError(f"{self.place}: the {key} is missing, or is not text.")
        return str(value).strip()

    def has(self, key: str) -> bool:
        return self.fields.get(key) not in (None, "")

    def label(self) -> bool | None:
        """Return whether the row is true, or None if no column says."""
        if self.excluded_by:
            raise LfcError(
                f"{self.place}: the column '{self.excluded_by}' marks this row as withdrawn or "
                "undecided. Remove the row, or clear that cell and label the row true or false."
            )
        return self.truth

    def lines(self, key: str) -> list[str] | None:
        """A text or a list of texts, as lines. None if it is absent or something else."""
        value = self.fields.get(key)
        texts = value if isinstance(value, list) else [value]
        if not self.has(key) or not all(isinstance(text, str) for text in texts):
            return None
        return [line.strip() for text in texts for line in str(text).splitlines() if line.strip()]


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its place."""
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield f"{path}, line {number}", line.strip()


def first_line(path: Path) -> str:
    for _, line in read_lines(path):
        return line
    raise LfcError(f"{path} is empty.")


def is_json(path: Path) -> bool:
    return first_line(path).startswith(("{", "[")) or ending(path) in (".json", ".jsonl")


def read_records(
    path: Path, required: Columns, optional: Columns, trust_labels: bool = False
) -> list[Record]:
    """Read the rows of `path`, and apply or reject each other column that qualifies them.

    If `required` or `optional` has a `label`, `Record.label` gives each row's truth, whichever
    column states it. Otherwise a row that is marked false or withdrawn is rejected.

    Args:
        trust_labels: Whether a labeled row is exempt from the checks of time, confidence, weight
            and unknown flags.
    """
    is_labeled = "label" in {**required, **optional}
    optional = {column: titles for column, titles in optional.items() if column != "label"}
    rows, fields = _read_rows(path, required, optional)
    rows = rows if is_labeled else drop_text_label(rows)
    qualifiers = evaluate_qualifiers(rows, NO_OPTIONS, trust_labels)
    records = [
        Record(rows.get_location(index), fields[index], *values)
        for index, values in enumerate(qualifiers.iter_rows())
    ]
    for record in () if is_labeled else records:
        if record.excluded_by or record.truth is False:
            raise LfcError(
                f"{record.place}: the column '{record.excluded_by or record.truth_column}' says "
                "that this row does not hold. Remove the row, or that column."
            )
    return records


def read_text_records(path: Path, columns: Columns) -> list[Record]:
    """Read rows whose truth is not used, such as passages, so that no column qualifies them."""
    rows, fields = _read_rows(path, columns, {})
    note_ignored_columns(path, [column.name for column in rows.extras])
    return [Record(rows.get_location(index), values) for index, values in enumerate(fields)]


def _read_rows(
    path: Path, required: Columns, optional: Columns
) -> tuple[Rows, list[dict[str, object]]]:
    """Return the rows, whose `extras` include any label, and the requested fields of each."""
    if is_json(path):
        columns = {**required, **optional}
        columns.pop("label", None)
        return _read_json_rows(path, columns)
    rows = read_table_rows(path, required, optional, LONGEST_CELL, NO_OPTIONS)
    if "label" in required:
        rows = replace(rows, extras=[rows.table["label"], *rows.extras])
    return rows, rows.table.to_dicts()


def _read_json_rows(path: Path, columns: Columns) -> tuple[Rows, list[dict[str, object]]]:
    @lru_cache(64)
    def match_keys(keys: tuple[str, ...]) -> dict[str, str]:
        matches = zip(columns, titled(keys, columns), strict=True)
        return {column: min(keys[n] for n in indices) for column, indices in matches if indices}

    extras = JsonExtras()
    lines = []
    fields = []
    for index, (line, values) in enumerate(json_objects(path)):
        keys = match_keys(tuple(values))
        fields.append({column: values.pop(key, None) for column, key in keys.items()})
        extras.add(index, values)
        lines.append(line)
    rows = Rows(path, "line", pl.DataFrame(), pl.Series(lines), extras.build_columns(len(lines)))
    return rows, fields
