"""Suite files: JSON Lines with a case a line, or Parquet with a case a row."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

import msgspec
import polars as pl
from msgspec import inspect

from kgload.errors import LfcError, require_format
from kgload.files import replacing
from kgload.sources.text import reading
from lfc.suite.case import FORMAT, Case, answer_name, names_in

SUFFIXES = (".jsonl", ".parquet")
CASES_A_GROUP = 250


def write_suite(cases: Iterable[Case], path: Path) -> int:
    written = 0
    with replacing(path) as file, tempfile.TemporaryDirectory() as parts:
        for batch in batched(cases, CASES_A_GROUP):
            lines = msgspec.json.Encoder().encode_lines(batch)
            if path.suffix == ".parquet":
                rows = pl.read_ndjson(lines, schema=_column(inspect.type_info(Case)).to_schema())  # type: ignore[attr-defined]
                rows.write_parquet(Path(parts) / f"{written:012}.parquet")
            else:
                file.write(lines)
            written += len(batch)
        if path.suffix == ".parquet":
            pl.scan_parquet(parts).sink_parquet(file, row_group_size=CASES_A_GROUP)
    return written


def read_suite(path: Path) -> Iterator[Case]:
    empty = True
    for place, row in _parquet_rows(path) if path.suffix == ".parquet" else _json_lines(path):
        try:
            case = _checked(msgspec.json.decode(row) if isinstance(row, str) else row)
        except (msgspec.DecodeError, LfcError) as error:
            raise LfcError(
                f"{path}, {place}, is not a case as `lfc build` writes them: {error}"
            ) from error
        empty = False
        yield case
    if empty:
        raise LfcError(f"{path} has no cases. Write a suite with `lfc build`.")


def _json_lines(path: Path) -> Iterator[tuple[str, object]]:
    with reading(path) as file:
        yield from ((f"line {n}", line) for n, line in enumerate(file, 1) if line.strip())


def _parquet_rows(path: Path) -> Iterator[tuple[str, object]]:
    try:
        groups = pl.scan_parquet(path, glob=False).collect_batches(chunk_size=CASES_A_GROUP)
        rows = (row for group in groups for row in group.iter_rows(named=True))
        yield from ((f"row {n}", row) for n, row in enumerate(rows, 1))
    except pl.exceptions.PolarsError as error:
        raise LfcError(f"{path} is not a Parquet file that can be read: {error}") from error


def _column(kind: inspect.Type) -> pl.DataType:
    """From the types of `Case`, since a context that is empty says nothing of its type."""
    if isinstance(kind, inspect.StructType):
        return pl.Struct({field.name: _column(field.type) for field in kind.fields})
    if isinstance(kind, inspect.UnionType):
        return _column(kind.types[0])
    if isinstance(kind, inspect.ListType):
        return pl.List(_column(kind.item_type))
    if isinstance(kind, inspect.BoolType):
        return pl.Boolean()
    return pl.Int64() if isinstance(kind, inspect.IntType) else pl.String()


def _checked(fields: object) -> Case:
    if isinstance(fields, dict) and "format" in fields:
        require_format(fields["format"], FORMAT, "It")
    case = msgspec.convert(fields, Case)
    atoms = {atom.name for atom in case.atoms}
    if not all(atoms.issuperset(names_in(q.formula)) for q in case.questions):
        raise LfcError("A question names an atom that the case lacks.")
    numbers = set(range(len(case.questions)))
    answers = set(map(answer_name, numbers))
    if not case.checks or not all(check.scored for check in case.checks):
        raise LfcError("It has nothing to score.")
    for check in case.checks:
        numbered = numbers.issuperset([check.question, *check.scored])
        if not (numbered and answers.issuperset(names_in(check.expected))):
            raise LfcError("A check names a question that the case lacks.")
    return case
