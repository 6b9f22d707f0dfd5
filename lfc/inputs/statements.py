"""A user's own triples and formulas."""

import re
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from kgload.errors import LfcError
from kgload.sources.table import OPENING_LINES
from kgload.sources.titles import TRIPLES, Columns
from kgload.sources.user_records import Record, first_line, is_json, read_lines, read_records
from lfc.logic.formula import Variable
from lfc.logic.parser import Mention, Statement, parse_statement

FORMULA: Columns = {"formula": {"formula"}}
EXTRAS: Columns = {"label": {"label", "truth"}, "context": {"context", "evidence"}}
FORMULA_TITLE = re.compile(r"(^|[\t,;])\W*formula\W*($|[\t,;])", re.IGNORECASE)
ATOM = re.compile(r"\w\([^()]*,.*\)")


class Given(NamedTuple):
    statement: Statement
    label: bool | None = None
    context: list[str] | None = None
    record: Record = Record("", {})


def read_statements(path: Path) -> list[Given]:
    opening = first_line(path)
    if is_json(path):
        records = read_records(path, TRIPLES, {**FORMULA, **EXTRAS}, trust_labels=True)
    elif _has_formula_header(path):
        records = read_records(path, FORMULA, EXTRAS, trust_labels=True)
    elif re.match(r"[^,;)]*\([^)]*,.*\)$", opening) and "\t" not in opening:
        records = [Record(place, {"formula": line}) for place, line in read_lines(path)]
    else:
        records = read_records(path, TRIPLES, EXTRAS, trust_labels=True)
    return list(map(_given, records))


def _has_formula_header(path: Path) -> bool:
    """Whether the first line has a cell `formula`, or a later one does and formulas follow it."""
    lines = [line for _, line in islice(read_lines(path), OPENING_LINES)]
    return any(
        FORMULA_TITLE.search(line) and (index == 0 or ATOM.search(next_line))
        for index, (line, next_line) in enumerate(pairwise([*lines, ""]))
    )


def _given(record: Record) -> Given:
    if record.has("formula"):
        text = record.text("formula")
        with record.blamed():
            statement = parse_statement(text)
    else:
        statement = Statement(Variable("p1"), {"p1": Mention(*map(record.text, TRIPLES))})
    context = record.lines("context")
    if context is None and record.has("context"):
        raise LfcError(f"{record.place}: the context must be a text or a list of texts.")
    return Given(statement, record.label(), context, record)
