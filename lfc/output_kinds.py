"""The kinds of file that lfc writes, each recognized by its content, for `validate_output_path`."""

import math
import re
import struct
import zipfile
from pathlib import Path, PurePosixPath

import polars as pl

from kgload.files import OutputKind
from lfc.results.runs import FILES, RECORD

HEAD_BYTES = 1 << 16
SUITE_COLUMNS = {"format", "origin", "context", "atoms", "questions", "checks"}
RUN_TABLE_COLUMNS = [
    {"case", "question", "family", "formula", "text", "label", "supported", "answer"},
    {"case", "check", "family", "outcome", "explanation", "facts"},
    {"family", "accuracy_low", "accuracy_high", "consistency_low", "consistency_high"},
]
# The words of a header, in any of the table formats.
COMPARISON_HEADER = re.compile(
    r"family (accuracy A B B A consistency|rate before after difference) .*fixed broke .*"
)
EXPERIMENT_HEADER = re.compile(r"(table )?task (family )?method (\w+ )*n .*(paper|_high|hours).*")
PLOT_ROW_ASPECT_RATIO = 3.2 / 11  # Height over width, of one row of panels in `curves.plot`.
VECTOR_PLOT_SIZE = re.compile(rb'(?:<svg [^>]*?width="|/MediaBox \[ 0 0 )([\d.]+)\D+([\d.]+)')


def _read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _read_column_names(path: Path) -> set[str]:
    """Return an empty set if `path` is not a table in the format that its suffix names."""
    try:
        with path.open("rb") as file:
            if path.suffix == ".parquet":
                return set(pl.read_parquet_schema(file))
            read_table = pl.read_csv if path.suffix == ".csv" else pl.read_ndjson
            return set(read_table(file.readline()).columns)
    except pl.exceptions.PolarsError:
        return set()


def _is_suite(path: Path) -> bool:
    belongs_to_run = path.resolve().name in FILES and path.resolve().with_name(RECORD).exists()
    return not belongs_to_run and _read_column_names(path) >= SUITE_COLUMNS


def _is_report(path: Path) -> bool:
    head = _read_head(path)
    return head.lstrip().startswith(b"<!doctype html>") and b"\n<title>lfc: " in head


def _is_run_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = list(map(PurePosixPath, archive.namelist()))
    except zipfile.BadZipFile:
        return False
    names = {member.name for member in members}
    return len({member.parent for member in members}) == 1 and {RECORD} < names <= set(FILES)


def _is_run_table(path: Path) -> bool:
    columns = _read_column_names(path)
    return any(columns >= expected for expected in RUN_TABLE_COLUMNS)


def _is_result_table(path: Path) -> bool:
    lines = _read_head(path).decode(errors="replace").splitlines()
    if any(line.startswith(("#", r"\section")) for line in lines):  # A user has added text.
        return False
    header = next((line for line in lines if not line.startswith(("%", "\\"))), "")
    words = " ".join(re.findall(r"\w+", header.replace("\\_", "_")))
    return bool(COMPARISON_HEADER.fullmatch(words) or EXPERIMENT_HEADER.fullmatch(words))


def _is_plot(path: Path) -> bool:
    content = path.read_bytes()
    if b"matplotlib.org" not in content:
        return False
    if content.startswith(b"\x89PNG"):
        width, height = struct.unpack_from(">II", content, 16)
    elif size := VECTOR_PLOT_SIZE.search(content):
        width, height = map(float, size.groups())
    else:
        return False
    row_count = height / width / PLOT_ROW_ASPECT_RATIO
    return math.isclose(row_count, round(row_count), abs_tol=0.005)


SUITE = OutputKind("a suite from `lfc build`", _is_suite)
REPORT = OutputKind("a report from `lfc report`", _is_report)
RUN_ARCHIVE = OutputKind("an archive from `lfc runs export`", _is_run_archive)
RUN_TABLE = OutputKind("a table from `lfc runs export`", _is_run_table)
RESULT_TABLE = OutputKind("a table from `lfc compare` or `lfc reproduce`", _is_result_table)
PLOT = OutputKind("a plot from `lfc curves`", _is_plot)
