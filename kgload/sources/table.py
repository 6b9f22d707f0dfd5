"""Delimited text as people save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.sources.cells import fault, gathered
from kgload.sources.header import Row, data_above, doubt, find_header
from kgload.sources.options import DEFAULTS, ReadOptions
from kgload.sources.qualifiers import partition_rows, reject_conflicts
from kgload.sources.rows import Rows
from kgload.sources.text import reading
from kgload.sources.titles import TRIPLES, Columns, as_chosen, places_in, prefix_id_spaces, titled
from kgload.tables import LONGEST_TEXT

DELIMITERS = "\t|;, "  # In a tie, the one that names are least likely to hold.
OPENING_LINES = 50


def read_table(path: Path, columns: Columns, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """Return `columns` as text, for the rows that hold."""
    selection = partition_rows(read_table_rows(path, columns, options=options), options)
    reject_conflicts([selection])
    return selection.asserted


def read_table_rows(
    path: Path,
    columns: Columns,
    optional: Columns | None = None,
    longest: int = LONGEST_TEXT,
    options: ReadOptions = DEFAULTS,
) -> Rows:
    """Read every row that is not blank, the header or a title above it.

    Args:
        optional: Further columns, which a header must name. They are empty if it does not.
        longest: The maximum number of characters in a cell of `columns`.
    """
    table = _Table(path, columns, optional, longest, options)
    try:
        try:
            return table.collect(quoted=True)
        except csv.Error:
            if table.delimiter != "\t":
                raise
            # Most programs write tab-separated text without quoting: "Weird Al" is then a name.
            return table.collect(quoted=False)
    except csv.Error as error:
        title = ", or give --skip if it is a title" if table.has_options else ""
        raise LfcError(f"{path}, {error}. Check the quotes on that line{title}.") from error


class _Table:
    def __init__(
        self,
        path: Path,
        columns: Columns,
        optional: Columns | None,
        longest: int,
        options: ReadOptions,
    ) -> None:
        self._path, self._optional, self._longest = path, optional, longest
        # Only triples have options, which their messages can then point at.
        self.has_options = columns is TRIPLES and options.is_configurable
        self._options, self._of_triples = options, columns is TRIPLES
        self._columns = as_chosen(columns, self._options)
        with self._lines() as lines:
            opening = list(islice(lines, OPENING_LINES))
        self.delimiter = self._options.delimiter or max(
            DELIMITERS, key=lambda choice: _fit(opening, choice, self._columns)
        )
        first_row = next((line for line in opening if self.delimiter in line), "")
        # Unless the file itself is written so, a delimiter before a space is punctuation.
        lookahead = "" if f"{self.delimiter} " in first_row else "(?! )"
        self._separator = re.compile(re.escape(self.delimiter) + lookahead)

    def collect(self, quoted: bool) -> Rows:
        path, columns, optional = self._path, self._columns, self._optional
        rows, header = self._rows(quoted), list[str]()
        opening = list(islice(rows, OPENING_LINES))
        if (index := find_header(path, opening, columns, self._options)) is not None:
            header = opening[index][1]
            opening = [*data_above(path, opening, index, columns), *opening[index + 1 :]]
        places = self._options.places or places_in(header, columns) or [*range(len(columns))]
        width = max(len(header), max(places) + 1)
        if self._options.places and opening and not header:
            width = max(width, *(len(cells) for _, cells in opening))
        optional_indices = [
            found[0] if found else width for found in titled(header, optional or {})
        ]
        extra_indices = [n for n in range(width) if n not in places + optional_indices]
        other_indices = optional_indices + extra_indices
        is_numbered = optional is not None or bool(extra_indices)
        last, longest = max(places), self._longest

        def picked(line: int, cells: list[str]) -> list[str]:
            if not last < len(cells) <= width:
                raise self._misshapen(line, width, len(cells), is_first=line == opening[0][0])
            values = [cells[place] for place in places]
            for column, value in zip(columns, values, strict=True):
                if not 0 < len(value) <= longest or "\0" in value:
                    raise LfcError(f"{path}, line {line}: the {column} {fault(value, longest)}.")
            if is_numbered:
                values += [*(cells[n] if n < len(cells) else "" for n in other_indices), str(line)]
            return values

        opening = opening or list(islice(rows, 1))
        data = (picked(line, cells) for line, cells in chain(opening, rows) if cells != header)
        requested = [*columns, *(optional or {})]
        table = gathered(
            data, [*requested, *map(str, extra_indices), "line"] if is_numbered else requested
        )
        if table.is_empty():
            raise LfcError(f"{path} has no rows. Each line needs: {', '.join(columns)}.")
        if self._of_triples and not places_in(header, columns):
            doubt(path, opening[0][0], table.select(requested), self._options)
        titles = _fill_titles(header, width)
        return Rows(
            path,
            "line",
            prefix_id_spaces(table.select(requested), [titles[n] for n in places]),
            table.get_column("line", default=pl.Series()),
            [table[str(n)].alias(titles[n]) for n in extra_indices],
        )

    def _misshapen(self, line: int, expected: int, found: int, is_first: bool) -> LfcError:
        advice = "To have other columns too, name these in a header."
        if self.has_options and is_first:
            advice = (
                "For a title, give --skip; for other columns too, --columns; for cells that are "
                f"not parted by {self.delimiter!r}, --delimiter."
            )
        return LfcError(
            f"{self._path}, line {line}: expected {expected} columns and found {found}. Each row "
            f"needs: {', '.join(self._columns)}. Quote a value that holds the delimiter. {advice}"
        )

    @contextmanager
    def _lines(self) -> Iterator[Iterator[str]]:
        advice = ", or give --encoding, such as cp1252 or utf-16" if self.has_options else ""
        with reading(self._path, self._options.codec, advice) as file:
            yield islice(file, self._options.skip, None)

    def _rows(self, quoted: bool) -> Iterator[Row]:
        quote, delimiter, first = '"' if quoted else None, self.delimiter, self._options.skip + 1
        with self._lines() as lines:
            reader = csv.reader(
                lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
            )
            read = 0
            try:
                for row in reader:
                    if reader.line_num > read + 1 and self._spans_rows(row):
                        raise csv.Error(
                            f"a quote opens here and closes on line {first + reader.line_num - 1}, "
                            "which joins rows (for such a value, use JSON Lines)"
                        )
                    if cells := _cells(row):
                        yield first + read, cells
                    read = reader.line_num
            except csv.Error as error:
                raise csv.Error(f"line {first + read}: {error}") from error

    def _spans_rows(self, row: list[str]) -> bool:
        """Whether each line of a multi-line `row` would be a complete row without the quotes."""
        if self.delimiter == "\t":
            return "\t" in "".join(row)
        text = self.delimiter.join(row)
        lines = [self._separator.split(line) for line in text.splitlines() if line.strip()]
        filled_counts = (sum(any(map(str.isalnum, cell)) for cell in cells) for cells in lines)
        widths = set(map(len, lines))
        is_rectangular = len(lines) > 1 and len(widths) == 1 and widths != {1}
        return is_rectangular and min(filled_counts) >= len(self._columns)


def _fit(opening: list[str], delimiter: str, columns: Columns) -> tuple[int, ...]:
    """How well a delimiter explains the opening lines."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(map(_cells, csv.reader(opening, delimiter=delimiter, skipinitialspace=True)))
    has_header = any(places_in(row, columns) for row in rows)
    # Names hold commas and spaces, but hardly ever tabs.
    tabbed = delimiter == "\t" and 2 * sum(len(row) > 1 for row in rows) > sum(map(bool, rows))
    widths = Counter(len(row) for row in rows if len(row) >= len(columns))
    alike = max(widths.values(), default=0)
    fits_most = delimiter != " " and 2 * alike > sum(map(bool, rows))
    return has_header, tabbed, fits_most, alike, widths[len(columns)]


def _fill_titles(header: list[str], width: int) -> list[str]:
    """Title each untitled column by its number from 1, but for the index that pandas writes."""
    titles = [*header, *[""] * (width - len(header))]
    if header:
        titles[0] = titles[0] or "index"
    return [title or str(number) for number, title in enumerate(titles, 1)]


def _cells(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
