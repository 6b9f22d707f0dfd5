"""Files of triples or of details, each read by the ending of its name."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.errors import LfcError
from kgload.rules.rule import Rule
from kgload.sources import rdf
from kgload.sources.cells import merge_spellings
from kgload.sources.options import DEFAULTS, ReadOptions
from kgload.sources.qualifiers import Selection, partition_rows, reject_conflicts
from kgload.sources.records import read_json, read_parquet
from kgload.sources.rows import Rows
from kgload.sources.table import read_table_rows
from kgload.sources.text import unpacked
from kgload.sources.titles import TRIPLES, Columns

RECORDS = {**dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json), ".parquet": read_parquet}
KNOWN = {".csv", ".tsv", ".txt", *RECORDS, *rdf.FORMATS}
UNREADABLE = {
    **dict.fromkeys([".ods", ".xls", ".xlsx"], "Save the sheet as CSV, in UTF-8"),
    **dict.fromkeys([".7z", ".tar", ".tgz", ".zip"], "Unpack it, and give its folder"),
    **dict.fromkeys([".jsonld", ".n3", ".nq", ".owl", ".rdf", ".trig"], "Convert it to Turtle"),
}


class Source(NamedTuple):
    triples: pl.DataFrame  # Of ids.
    names: pl.DataFrame | None = None  # `id` and `name`.
    has_blank_nodes: bool = False
    rules: tuple[Rule, ...] = ()
    extra_titles: tuple[str, ...] = ()  # Of the columns beside those of the triples.


def ending(path: Path) -> str:
    return unpacked(path).suffix.lower()


def _get_format(path: Path) -> str:
    if ending(path) in rdf.FORMATS:
        return "RDF"
    return "JSON or Parquet" if ending(path) in RECORDS else "a table"


def read_files(paths: list[Path], options: ReadOptions, is_removal: bool = False) -> Source:
    options.validate_formats(set(map(_get_format, paths)))
    linked = [path for path in paths if ending(path) in rdf.FORMATS]
    selections = []
    titles: list[str] = []
    for path in paths:
        if path not in linked:
            rows = read_rows(path, TRIPLES, options)
            selections.append(partition_rows(rows, options, is_removal))
            titles += (column.name for column in rows.extras)
    tables = [selection.asserted for selection in selections]
    tables = [merge_spellings(pl.concat(tables))] if tables else []
    if not linked:
        reject_conflicts(selections)
        return Source(tables[0], extra_titles=tuple(titles))
    triples, names, has_blank_nodes, rules = rdf.read_rdf(linked, options)
    reject_conflicts([*selections, Selection(triples)])
    return Source(pl.concat([*tables, triples]), names, has_blank_nodes, rules, tuple(titles))


def read_rows(path: Path, columns: Columns, options: ReadOptions = DEFAULTS) -> Rows:
    if advice := UNREADABLE.get(ending(path)):
        raise LfcError(f"lfc does not read {ending(path)} files, such as {path}. {advice}.")
    if read := RECORDS.get(ending(path)):
        return read(path, columns, options)
    return read_table_rows(path, columns, options=options)
