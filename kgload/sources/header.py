"""Finding a table's header, and doubting a table that seems to have none."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.progress import note
from kgload.sources.options import ReadOptions
from kgload.sources.titles import TRIPLES, Columns, places_in, plain, titled
from kgload.tables import PARTS

type Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

HEADER_OR_NOT = "If it is, give --header, with --columns for another order; if not, --no-header."
# Titles of a relation's column that do not say where the other two are.
VAGUE = re.compile(r"attribute|connection|kind|label|link|verb|(col|column|field)_?\w")
MOST_TITLES = 3  # That have as many cells as a row of data.
FEWEST_TO_JUDGE = 4  # Rows.


def find_header(
    path: Path, opening: Sequence[Row], columns: Columns, options: ReadOptions
) -> int | None:
    """Its place among the opening rows."""
    if options.header is False:
        return None
    rows = [cells for _, cells in opening]
    named = [n for n, cells in enumerate(rows) if places_in(cells, columns)]
    if options.columns and not options.places:
        if not named:
            raise LfcError(f"{path} has no header with {', '.join(options.columns)}.")
        return named[0]
    if exact := [n for n in named if set(map(plain, rows[n])) >= columns.keys()]:
        return exact[0]
    wide = [n for n, cells in enumerate(rows) if len(cells) >= len(columns)]
    data = next((n for n in wide if all(rows[n])), len(rows))
    if named and (named[0] <= data or options.header):
        note(f"{path}: taking line {opening[named[0]][0]} for the header.")
        return named[0]
    if options.header and wide:
        if not options.columns:
            _require_usual_order(path, opening[wide[0]], columns)
        return wide[0]
    _require_no_titles(path, opening, columns, data, options)
    return None


def _require_usual_order(path: Path, header: Row, columns: Columns) -> None:
    line, cells = header
    if any(n not in found for n, found in enumerate(titled(cells, columns)) if found):
        raise LfcError(f"{path}, line {line}: say which columns are which, with --columns.")


def _require_no_titles(
    path: Path, opening: Sequence[Row], columns: Columns, data: int, options: ReadOptions
) -> None:
    """`data` is the place of the first row that could be data."""
    for n, (line, cells) in enumerate(opening[: data + MOST_TITLES + 1]):
        known = sum(map(bool, titled(cells, columns)))
        partly = known >= 2 or len(columns) == 1 or columns.keys() & set(map(plain, cells))
        if places_in(cells, columns) or (n <= data and partly):
            raise _unclear(path, line, columns, options)


def data_above(path: Path, opening: Sequence[Row], index: int, columns: Columns) -> Iterator[Row]:
    """Sorting a sheet moves its header among the rows. A title shares no cell with those."""
    header = opening[index][1]
    places = places_in(header, columns) or [*range(len(columns))]
    full = {
        line: {cells[place] for place in places}
        for line, cells in opening
        if max(places) < len(cells) <= len(header) and not places_in(cells, columns)
    }
    seen = Counter(chain(*full.values()))
    many, order = sum(line in full for line, _ in opening[:index]) > MOST_TITLES, places
    for line, cells in opening[:index]:
        order = places_in(cells, columns) or order
        if line not in full or not (many or any(seen[text] > 1 for text in full[line])):
            note(f"{path}: taking line {line} for a title: {' '.join(cells).strip()[:100]!r}")
        elif order != places:
            raise LfcError(f"{path}, line {opening[index][0]}: a second header has another order.")
        else:
            yield line, cells


def doubt(path: Path, line: int, triples: pl.DataFrame, options: ReadOptions) -> None:
    """Unless a header names the columns, the content must agree with how it was read."""
    if options.header is None and _stands_apart(triples):
        titles = [plain(cell) for cell in triples.row(0)]
        if VAGUE.fullmatch(titles[1]) or any(titled([t for t in titles if t[2:]], TRIPLES)):
            raise _unclear(path, line, TRIPLES, options)
        remedy = "give --header" if options.is_configurable else f"make it {','.join(PARTS)}"
        note(f"{path}: taking line {line} for a triple. If it is a header, {remedy}.")
    if not options.columns and (order := _other_order(triples)):
        advice = f"Give --columns {order}, or --columns 1,2,3 if they are."
        raise LfcError(
            f"{path}, line {line}: the relations do not seem to be in the second column. "
            + (advice if options.is_configurable else _get_header_advice(TRIPLES))
        )


def _get_header_advice(columns: Columns) -> str:
    return f"Start the file with a header that names {', '.join(columns)}."


def _unclear(path: Path, line: int, columns: Columns, options: ReadOptions) -> LfcError:
    has_options = options.is_configurable and columns.keys() == TRIPLES.keys()
    advice = HEADER_OR_NOT if has_options else _get_header_advice(columns)
    return LfcError(f"{path}, line {line}: it is not clear whether this is a header. {advice}")


def _stands_apart(triples: pl.DataFrame) -> bool:
    """Whether no cell of the first row comes again, though most other relations do."""
    rest = triples.slice(1)
    again = any(rest[part].is_in(triples.row(0)).any() for part in PARTS)
    repeated = 2 * rest["relation"].is_duplicated().sum() > len(rest)
    return len(triples) >= FEWEST_TO_JUDGE and repeated and not again


def _other_order(triples: pl.DataFrame) -> str | None:
    """Relations are few, and are not entities."""
    first, middle, last = (triples[part].unique() for part in PARTS)
    for order, relations, entities in ("1,3,2", last, first), ("2,1,3", first, last):
        apart = not relations.is_in(pl.concat([middle, entities]).implode()).any()
        mixed = middle.is_in(entities.implode()).sum() >= max(2, len(middle) / 5)
        if apart and mixed and len(relations) < len(middle):
            return order
    if 5 * len(last) <= len(middle):
        return "1,3,2"
    return "2,1,3" if max(5 * len(first), 20) <= len(middle) else None  # A small one may be a star.
