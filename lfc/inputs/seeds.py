"""Statements to start closure from."""

import csv
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kgload.errors import LfcError
from kgload.sources.files import ending
from kgload.sources.qualifier_terms import LABEL_VALUES, get_role
from kgload.sources.table import OPENING_LINES
from kgload.sources.titles import Columns
from kgload.sources.user_records import Record, is_json, read_lines, read_records, read_text_records
from lfc.inputs.claims import CLAIM
from lfc.settings import MOST_CLAIMS

TEXT: Columns = {"claim": {*CLAIM["claim"], "text", "seed", "seeds", "claims", "statements"}}
LABEL: Columns = {"label": CLAIM["label"]}
LONGEST_SEED = 2000


class Seed(NamedTuple):
    text: str
    label: bool


def read_seeds(path: Path, labelled: bool = True) -> list[Seed]:
    """One a line, or a table or JSON Lines, which may label them. By default each is true."""
    is_delimited = not is_json(path)
    if not is_delimited or any(
        _is_header(line) for _, line in islice(read_lines(path), OPENING_LINES)
    ):
        if labelled:
            records = read_records(path, TEXT, LABEL, trust_labels=True)
        else:
            records = read_text_records(path, TEXT)
    else:
        records = [_alone(place, line, ending(path)) for place, line in read_lines(path)]
    if not 0 < len(records) <= MOST_CLAIMS:
        raise LfcError(f"{path} has {len(records):,} seeds. Give 1 to {MOST_CLAIMS:,}.")
    return [Seed(_text(record), _get_label(record, is_delimited)) for record in records]


def _get_label(record: Record, is_delimited: bool) -> bool:
    if record.truth_column and get_role(record.truth_column) == "negation":
        raise LfcError(
            f"{record.place}: the column '{record.truth_column}' may mean that the seed is false, "
            "or that its text has a negation. Replace it with a column 'label' of true or false."
        )
    if record.label() is None and is_delimited and _contains_label(record.text("claim")):
        raise _make_header_error(record.place)
    return record.label() is not False


def _make_header_error(location: str) -> LfcError:
    return LfcError(f"{location} has several columns. Add a header that names claim and label.")


def _is_header(line: str) -> bool:
    cells = [cell.strip('" #').lower() for cell in re.split("[,;\t|]", line)]
    return bool({*TEXT["claim"], "label"} & set(cells)) and not line.endswith((".", "!", "?"))


def _alone(place: str, line: str, kind: str) -> Record:
    cells = next(csv.reader([line[: 2 * LONGEST_SEED]])) if kind == ".csv" else line.split("\t")
    text, *others = filter(str.strip, cells) if any(map(str.strip, cells)) else cells
    if others:
        raise _make_header_error(place)
    return Record(place, {"claim": text})


def _contains_label(line: str) -> bool:
    # In prose a space follows a comma, as in "No, it is not", and a period ends the last part.
    cells = [*re.split(r"[;|]|,(?!\s|\d{3})", line), line.rpartition(",")[2]]
    return any(cell != line and cell.strip("\"' ").lower() in LABEL_VALUES for cell in cells)


def _text(record: Record) -> str:
    text = " ".join(record.text("claim").split())
    if len(text) > LONGEST_SEED or not any(map(str.isalnum, text)):
        raise LfcError(
            f"{record.place}: a seed is one statement, of up to {LONGEST_SEED:,} characters."
        )
    return text
