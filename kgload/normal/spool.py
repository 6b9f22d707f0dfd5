from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl


class Spool:
    """A table that grows on disk."""

    def __init__(self, folder: Path, schema: Mapping[str, Any]) -> None:
        folder.mkdir()
        self._folder, self._parts = folder, list[Path]()
        self.add(pl.DataFrame(schema=schema))

    def add(self, rows: pl.DataFrame) -> None:
        self._parts.append(self._folder / f"{len(self._parts)}.parquet")
        rows.write_parquet(self._parts[-1], compression="lz4")

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts, glob=False, hive_partitioning=False)
