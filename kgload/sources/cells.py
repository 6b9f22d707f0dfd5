"""From rows of any format to a table of sound ids."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from kgload.errors import LfcError
from kgload.tables import LONGEST_TEXT

CHUNK_ROWS = 100_000


def gathered(rows: Iterator[Sequence[str | None]], columns: Sequence[str]) -> pl.DataFrame:
    """In chunks, since a text takes several times the memory in Python."""
    schema = dict.fromkeys(columns, pl.String)
    chunks = iter(lambda: list(islice(rows, CHUNK_ROWS)), [])
    frames = [pl.DataFrame(chunk, schema, orient="row") for chunk in chunks]
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def normalize_spelling(text: pl.Expr) -> pl.Expr:
    """Remove the differences that cannot be seen: decomposed accents and no-break spaces."""
    return text.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def merge_spellings(triples: pl.DataFrame) -> pl.DataFrame:
    """Give the normalized spelling to each id that occurs in several. Other ids stay as written."""
    ids = pl.concat(column.unique() for column in triples).unique().to_frame("id")
    normalized = ids.with_columns(key=normalize_spelling(pl.col("id")))
    variants = normalized.filter(pl.col("key").is_duplicated())
    if variants.is_empty():
        return triples
    return triples.select(pl.all().replace(variants["id"], variants["key"]))


def fault(value: str | None, longest: int = LONGEST_TEXT) -> str:
    if not value:
        return "is empty. Fill it in or remove the row"
    if "\0" in value:
        return "holds a NUL character. Save the file as UTF-8"
    return f"is over the limit of {longest:,} characters. Shorten it"


def checked(
    table: pl.DataFrame, path: Path, unit: str, unwanted: Sequence[str] = ()
) -> pl.DataFrame:
    """Without spaces around its texts, and without the column `unit`, which numbers its rows.

    Triples of `unwanted` relations may have any fault.
    """
    table = table.with_columns(pl.exclude(unit).str.strip_chars())
    excused = pl.col("relation").is_in(unwanted) if unwanted else False
    for column in table.drop(unit).columns:
        text = pl.col(column)
        sound = text.str.len_chars().is_between(1, LONGEST_TEXT) & ~text.str.contains("\0")
        for row in table.filter(~(sound | excused).fill_null(False)).head(1).iter_rows(named=True):
            other = f", or give --without '{row['relation']}'" if column == "object" else ""
            raise LfcError(f"{path}, {unit} {row[unit]}: the {column} {fault(row[column])}{other}.")
    return table.drop(unit)
