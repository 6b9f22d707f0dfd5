"""Optional files about a graph: names, entities' types, and the hierarchy of relations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.errors import LfcError
from kgload.normal.listing import Listing
from kgload.progress import note
from kgload.sources import rdf
from kgload.sources.cells import normalize_spelling
from kgload.sources.files import ending, read_rows
from kgload.sources.options import ReadOptions
from kgload.sources.qualifiers import (
    Selection,
    drop_text_label,
    note_ignored_columns,
    partition_rows,
    reject_conflicts,
)
from kgload.sources.rows import Rows
from kgload.sources.text import COMPRESSED, unpacked
from kgload.sources.titles import Columns

ID = {"id", "entity", "key"}
type Details = list[
    tuple[str, Path]
]  # Files with their kinds. Of names, a later one has the last word.


def _with_names(listing: Listing, names: pl.DataFrame, path: Path) -> Listing:
    clashes = names.filter(pl.col("id").is_duplicated()).sort("id", "name")
    if len(clashes):
        (id, one), (_, other) = clashes.head(2).rows()
        raise LfcError(f"{path} names '{id}' both '{one}' and '{other}'. Keep one of them.")
    return listing.with_names(names)


class Kind(NamedTuple):
    columns: Columns
    in_a_folder: str  # The pattern of its name there.
    about: Callable[[Listing], list[pl.LazyFrame]]
    add: Callable[[Listing, pl.DataFrame, Path], Listing]


KINDS = {
    "names": Kind(
        {"id": ID, "name": {"name", "label", "title", "text"}},
        r"(.*\.)?names|(entity|relation)2text",
        lambda listing: [listing.entities, listing.relations],
        _with_names,
    ),
    "types": Kind(
        {"id": ID, "type": {"type", "types", "class", "category", "kind", "label"}},
        r".*\.types",
        lambda listing: [listing.entities],
        lambda listing, types, _: listing.with_types(types),
    ),
    "hierarchy": Kind(
        {
            "relation": {"relation", "child", "property", "subproperty", "predicate", "id"},
            "parent": {"parent", "superproperty", "broader", "category", "group"},
        },
        r".*\.hierarchy",
        lambda listing: [listing.relations],
        lambda listing, pairs, _: listing.with_hierarchy(pairs),
    ),
}


def beside(path: Path, kind: str) -> Path:
    """Where an export keeps the details of its graph."""
    plain = unpacked(path)
    return plain.with_name(f"{plain.stem}.{kind}{plain.suffix}")


def details_beside(path: Path) -> Details:
    found = []
    for kind in () if ending(path) in rdf.FORMATS else KINDS:
        choices = (Path(f"{beside(path, kind)}{end}") for end in ("", *COMPRESSED))
        if file := next(filter(Path.is_file, choices), None):
            note(f"Taking {kind} from {file}.")
            found.append((kind, file))
    return found


def details_among(paths: list[Path]) -> Details:
    return [
        (name, path)
        for path in reversed(paths)
        for name, kind in KINDS.items()
        if re.fullmatch(kind.in_a_folder, unpacked(path).stem.lower())
        and ending(path) not in rdf.FORMATS
    ]


def read_details(details: Details) -> list[tuple[str, Rows]]:
    return [(kind, read_rows(path, KINDS[kind].columns)) for kind, path in details]


def _select_details(
    files: list[tuple[str, Rows]], ignored_columns: Sequence[str]
) -> Iterator[tuple[str, Path, pl.DataFrame]]:
    """Yield the kind and the path of each file, and its rows that hold."""
    options = ReadOptions(ignore_column=ignored_columns)
    selections = defaultdict[str, list[Selection]](list)
    for kind, rows in files:
        if kind == "names":  # Other columns describe the entity, and leave its name as it is.
            note_ignored_columns(rows.path, [column.name for column in rows.extras])
            yield kind, rows.path, rows.table
        else:
            selection = partition_rows(drop_text_label(rows), options)
            selections[kind].append(selection)
            reject_conflicts(selections[kind])
            yield kind, rows.path, selection.asserted


def _match_spellings(rows: pl.DataFrame, column: str, ids: pl.LazyFrame) -> pl.DataFrame:
    """Respell each value of `column` that is not among `ids` but looks the same as one."""
    given = rows.lazy().select(given=column).unique()
    unmatched = given.join(ids, left_on="given", right_on="id", how="anti").collect()
    if unmatched.is_empty():
        return rows
    left_key = normalize_spelling(pl.col("given"))
    right_key = normalize_spelling(pl.col("id"))
    pairs = unmatched.lazy().join(ids, left_on=left_key, right_on=right_key).collect()
    pairs = pairs.group_by("given").agg(pl.col("id").min())
    return rows.with_columns(pl.col(column).replace(pairs["given"], pairs["id"])).unique()


def with_details(
    listing: Listing, files: list[tuple[str, Rows]], is_whole: bool, ignored_columns: Sequence[str]
) -> Listing:
    """A part of a graph may have none of a file's ids. For a whole one, that is a mistake."""
    earlier: dict[str, pl.DataFrame] = {}
    for name, path, asserted in _select_details(files, ignored_columns):
        kind = KINDS[name]
        rows = asserted.unique()
        first, second = kind.columns
        if rows.is_empty():  # As an export leaves it.
            continue
        ids = pl.concat(table.select("id") for table in kind.about(listing))
        rows = _match_spellings(rows, first, ids)
        known = ids.join(rows.lazy(), left_on="id", right_on=first, how="semi").collect()["id"]
        if known.is_empty() and is_whole:
            raise LfcError(
                f"No {first} in {path} is in the graph. Its columns should be {first}, then "
                f"{second}."
            )
        if name != "hierarchy":  # Whose upper levels need not be relations.
            rows, given = rows.filter(pl.col(first).is_in(known.implode())), len(rows)
            if len(rows) < given:
                note(f"{path}: {given - len(rows):,} rows are about ids that are in no triple.")
        if name != "names" and len(known):  # Of which an id has one, while the others add up.
            rows = earlier[name] = pl.concat([earlier.get(name, rows.clear()), rows])
        if len(known):
            listing = kind.add(listing, rows, path)
    return listing
