"""OpenKE's layout: files of numbered ids and of `head tail relation`, each under its count."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.sources.cells import checked, gathered
from kgload.sources.text import reading
from kgload.tables import PARTS

LISTS = "entity2id.txt", "relation2id.txt"
SPLITS = "train2id.txt", "valid2id.txt", "test2id.txt"
NUMBERED = r"^(?<id>.*\S)\s+(?<number>[0-9]+)$"
TRIPLE = r"^(?<subject>[0-9]+)\s+(?<object>[0-9]+)\s+(?<relation>[0-9]+)$"


def read_openke(paths: Sequence[Path]) -> pl.DataFrame:
    """From the two lists, and then the splits."""
    entities, relations = map(_numbered, paths[:2])
    lists = dict(zip(PARTS, (entities, relations, entities), strict=True))
    splits = []
    for path in paths[2:]:
        rows = _rows(path, TRIPLE, "the numbers of a head, a tail and a relation")
        for part, listed in lists.items():
            unknown = rows.filter(~pl.col(part).is_in(listed["number"].implode()))
            for line, number in unknown.select("line", part).head(1).iter_rows():
                raise LfcError(f"{path}, line {line}: no {part} has the number {number}.")
        ids = (pl.col(part).replace_strict(t["number"], t["id"]) for part, t in lists.items())
        splits.append(rows.select(ids).cast(pl.String))
    return pl.concat(splits)


def _numbered(path: Path) -> pl.DataFrame:
    rows = _rows(path, NUMBERED, "an id and its number")
    for line, _, number in rows.filter(~pl.col("number").is_first_distinct()).head(1).iter_rows():
        raise LfcError(f"{path}, line {line}: the number {number} is taken already.")
    return checked(rows, path, "line")


def _rows(path: Path, pattern: str, meaning: str) -> pl.DataFrame:
    with reading(path) as file:
        lines = gathered(((text.strip(),) for text in file), ["text"])
    lines = lines.with_row_index("line", 1).filter(pl.col("text") != "")
    if len(lines) and (count := lines["text"][0]).isdecimal():
        lines = lines.slice(1)
        if count != str(len(lines)):
            raise LfcError(f"{path} should have {count} rows, by its first, and has {len(lines)}.")
    for line in lines.filter(~pl.col("text").str.contains(pattern))["line"].head(1):
        raise LfcError(f"{path}, line {line}: expected {meaning}.")
    return lines.with_columns(pl.col("text").str.extract_groups(pattern)).unnest("text")
