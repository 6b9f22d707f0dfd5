"""JSON Lines and Parquet, whose fields have titles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.sources.cells import checked, gathered
from kgload.sources.options import ReadOptions
from kgload.sources.rows import JsonExtras, Rows
from kgload.sources.text import json_objects
from kgload.sources.titles import TRIPLES, Columns, as_chosen, places_in, prefix_id_spaces


def read_json(path: Path, columns: Columns, options: ReadOptions) -> Rows:
    extras = JsonExtras()
    titles: list[str] = []

    @lru_cache(64)
    def keys_among(keys: tuple[str, ...]) -> list[str]:
        nonlocal options, titles
        titles = _chosen(keys, columns, options)
        if options.places:  # Later lines may have their keys in another order.
            options = replace(options, columns=titles)
        return titles

    def rows() -> Iterator[list[str | None]]:
        for index, (line, fields) in enumerate(json_objects(path)):
            try:
                values = [_text(key, fields.pop(key)) for key in keys_among(tuple(fields))]
            except ValueError as error:
                raise LfcError(f"{path}, line {line}: {error}") from error
            if fields:
                extras.add(index, fields)
            yield [*values, str(line)]

    numbered = gathered(rows(), [*columns, "line"])
    table = prefix_id_spaces(checked(numbered, path, "line", options.without), titles)
    return Rows(path, "line", table, numbered["line"], extras.build_columns(len(table)))


def read_parquet(path: Path, columns: Columns, options: ReadOptions) -> Rows:
    try:
        content = pl.read_parquet(path, glob=False)
        titles = _chosen(content.columns, columns, options)
        # Not by expressions, since Polars takes some titles for patterns.
        texts = {c: content.get_column(t) for c, t in zip(columns, titles, strict=True)}
        numbered = pl.DataFrame(texts).cast(pl.String).with_row_index("row", 1)
        unused = (column for column in content if column.name not in titles)
        extras = [text for column in unused for text in _flatten_column(column)]
    except (pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise LfcError(f"Cannot read {path}: {str(error).splitlines()[0]}") from error
    table = prefix_id_spaces(checked(numbered, path, "row", options.without), titles)
    return Rows(path, "row", table, numbered["row"], extras)


def _flatten_column(column: pl.Series) -> Iterator[pl.Series]:
    """Yield `column` as text, or each field of a struct as a column titled `outer.inner`."""
    if isinstance(column.dtype, pl.Struct):
        for inner in column.struct.unnest():
            yield from _flatten_column(inner.alias(f"{column.name}.{inner.name}"))
    elif column.dtype == pl.List(pl.String):
        yield column.list.join("|")
    elif column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        # These have no text form, and are too large to give one: embeddings, for example.
        yield column.is_not_null().replace_strict({True: "...", False: None})
    else:
        yield column.cast(pl.String)


def _chosen(titles: Sequence[str], columns: Columns, options: ReadOptions) -> list[str]:
    if options.columns and set(titles).issuperset(options.columns):
        return list(options.columns)
    places = options.places or places_in(titles, as_chosen(columns, options))
    if not places or max(places) >= len(titles):
        advice = " Say which they are with --columns." if columns is TRIPLES else ""
        raise ValueError(
            f"expected {', '.join(options.columns or columns)}, and found "
            f"{', '.join(titles[:20]) or 'nothing'}.{advice}"
        )
    return [titles[place] for place in places]


def _text(key: str, value: object) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError(f"'{key}' holds several values. Give each a line of its own.")
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
