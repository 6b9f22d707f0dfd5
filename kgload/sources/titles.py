"""What people call the columns of a table."""

import re
from collections.abc import Mapping, Sequence, Set

import polars as pl

from kgload.sources.options import ReadOptions

type Columns = Mapping[str, Set[str]]  # Each column, with the titles that a header may give it.

TRIPLES: Columns = {
    "subject": {"subject", "subj", "s", "head", "h", "source", "src", "from", "start"}
    | {"entity1", "node1"},
    "relation": {"relation", "rel", "r", "predicate", "pred", "p", "relationship", "property"}
    | {"type", "edge"},
    "object": {"object", "obj", "o", "tail", "t", "target", "dst", "to", "end", "value"}
    | {"entity2", "node2"},
}
SUFFIX = re.compile("_(id|name|entity|node)$")
# A title for neo4j-admin, such as `personId:ID(Person)`. Ids are unique only within an id space.
NEO4J_ID = re.compile(r"[^:]*:(?P<field>(START_|END_)?ID)(\((?P<space>[^()]+)\))?(\{.*\})?")


def plain(title: str) -> str:
    if match := NEO4J_ID.fullmatch(title.strip()):
        title = match["field"]
    return title.strip().lower().lstrip("#: ").replace(" ", "_")


def prefix_id_spaces(table: pl.DataFrame, titles: Sequence[str]) -> pl.DataFrame:
    """Turn the id `1` under `:START_ID(Person)` into `Person:1`. `titles` has one per column."""
    matches = zip(table.columns, map(NEO4J_ID.fullmatch, titles), strict=False)
    return table.with_columns(
        pl.concat_str(pl.lit(match["space"]), column, separator=":").alias(column)
        for column, match in matches
        if match and match["space"]
    )


def titled(cells: Sequence[str], columns: Columns) -> list[list[int]]:
    """For each column, the cells that could be its title. Its own name beats other titles."""
    titles = list(map(plain, cells))
    stems = [SUFFIX.sub("", title) for title in titles]
    return [
        [i for i, title in enumerate(titles) if title == column and column in known]
        or [i for i, stem in enumerate(stems) if stem == column and column in known]
        or [i for i, title in enumerate(titles) if title in known]
        or [i for i, stem in enumerate(stems) if stem in known]
        for column, known in columns.items()
    ]


def places_in(cells: Sequence[str], columns: Columns) -> list[int] | None:
    """Where each column is, if these are titles that name them all."""
    found = titled(cells, columns)
    places = [place for some in found for place in some]
    return places if all(found) and len(set(places)) == len(places) == len(columns) else None


def as_chosen(columns: Columns, options: ReadOptions) -> Columns:
    """With the titles that --columns gives in place of the usual ones."""
    if not options.columns or options.places:
        return columns
    return {column: {plain(title)} for column, title in zip(columns, options.columns, strict=True)}
