"""A graph in normal form on disk, which both stores are written from."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from kgload.rules.rule import Rule
from kgload.tables import PARTS

ROWS_AT_ONCE = 1_000_000


class Draft:
    """A folder with a Parquet file for each of `Tables`, and the rules that its source declares."""

    def __init__(self, folder: Path, rules: Sequence[Rule] = ()) -> None:
        self.folder = folder
        self.rules = rules

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def scan(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.path(table), glob=False, hive_partitioning=False)

    def count(self, table: str) -> int:
        return int(self.scan(table).select(pl.len()).collect().item())

    def batches(self, table: str, *columns: str) -> Iterator[pl.DataFrame]:
        rows = self.scan(table).select(columns or pl.all())
        return (rows.slice(start, ROWS_AT_ONCE).collect() for start in self._starts(table))

    def numbered(self, table: str) -> Iterator[pl.DataFrame]:
        pairs = zip(self.batches(table), self._starts(table), strict=True)
        return (batch.with_row_index("number", start) for batch, start in pairs)

    def _starts(self, table: str) -> range:
        return range(0, self.count(table), ROWS_AT_ONCE)

    @cached_property
    def typed(self) -> bool:
        entities = self.scan("entities")
        has_column = "types" in entities.collect_schema()  # Format 1 lacks it, and the hierarchy.
        return has_column and bool(entities.select(pl.col("types").count()).collect().item())

    @cached_property
    def version(self) -> str:
        """The same for the same content, whatever order or form it came in."""
        digest = hashlib.sha256()

        def add(table: str, column: str, text: pl.Expr) -> None:
            for batch in self.batches(table, column):
                digest.update(batch.select(text.str.join("\0")).item().encode() + b"\0")
            digest.update(b"\0")

        for table in "entities", "relations":
            for column in "id", "name":
                add(table, column, pl.col(column))
        for part in PARTS:
            for batch in self.batches("triples", part):
                digest.update(batch[part].to_numpy().astype("<u4").tobytes())
        if self.typed:
            add("entities", "types", pl.col("types").list.join("|").fill_null(""))
        has_hierarchy = self.path("hierarchy").exists() and self.count("hierarchy")
        for column in ("relation", "parent") if has_hierarchy else ():
            add("hierarchy", column, pl.col(column))
        return digest.hexdigest()[:16]
