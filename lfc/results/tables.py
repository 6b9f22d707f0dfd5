"""Tables for a terminal, a document or a spreadsheet. In each, a user's text stays text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.commands import table
from kgload.errors import LfcError
from kgload.files import replacing
from lfc.settings import TableFormat

FORMATS: dict[str, TableFormat] = {
    ".txt": "text",
    ".md": "markdown",
    ".csv": "csv",
    ".tex": "latex",
}
LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# What a spreadsheet would run, also in the full-width signs of East Asian keyboards.
FORMULA = r"^([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])"


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]  # The first is the header.
    words: int  # The first columns hold words, and the others numbers.
    notes: Sequence[str]
    values: pl.DataFrame  # The same, unrounded and with a number a column.

    def text(self, format: TableFormat = "text") -> str:
        if format == "csv":
            return csv_text(self.values).removesuffix("\n")
        rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]
        notes = [" ".join(note.split()) for note in self.notes]
        numbers = len(rows[0]) - self.words
        if format == "markdown":
            rule = "| " + " | ".join(["---"] * self.words + ["---:"] * numbers) + " |"
            header, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in rows)
            return "\n\n".join(["\n".join([header, rule, *body]), *map(_markdown, notes)])
        if format == "latex":
            # The braces keep a row's first sign from being read as an option of the line break.
            header, *body = ("{}" + " & ".join(map(_latex, row)) + r" \\" for row in rows)
            begin = rf"\begin{{tabular}}{{{'l' * self.words}{'r' * numbers}}}"
            lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
            return "\n".join([*(f"% {note}" for note in notes), *lines])
        return "\n".join([table(rows, range(self.words, len(rows[0]))), "", *notes]).rstrip()

    def write(self, path: Path, format: TableFormat | None = None) -> None:
        text = self.text(format or format_of(path))
        with replacing(path) as file:
            file.write(f"{text}\n".encode())


def format_of(path: Path) -> TableFormat:
    if path.suffix not in FORMATS:
        raise LfcError(f"End the name {path} in one of {', '.join(FORMATS)}, or give --format.")
    return FORMATS[path.suffix]


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    with replacing(path) as file:
        if path.suffix == ".csv":
            file.write(csv_text(frame).encode())
        else:
            (frame.write_ndjson if path.suffix == ".jsonl" else frame.write_parquet)(file)


def csv_text(frame: pl.DataFrame) -> str:
    """A leading apostrophe is how spreadsheets mark text."""
    marked = frame.with_columns(pl.col(pl.String).str.replace(FORMULA, "'$1"))
    return marked.write_csv(quote_style="non_numeric")


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_|<>&~$]|(?<=\])[(\[]", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return "".join(LATEX.get(sign, sign) for sign in text)
