"""Detecting damage to a local graph's files, and rebuilding the index from them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from kgload import history
from kgload.errors import DamagedFileError
from kgload.files import compute_checksum
from kgload.normal.draft import Draft
from kgload.stores.info import FORMAT, GraphInfo, get_label_prefix
from kgload.tables import PARQUET_ERRORS, TABLES

INFO_FILE = "info.json"  # A copy of the graph's entry in the index.


def compute_checksums(directory: Path) -> dict[str, str]:
    return {table: compute_checksum(Draft(directory).path(table)) for table in TABLES}


def find_damaged_file(directory: Path, info: GraphInfo) -> Path | None:
    """Return the first table that is missing or differs from what was written.

    A graph from release 0.6.0 or earlier has no checksums, so its tables are decoded and counted.
    """
    files = Draft(directory)
    row_counts = {"entities": info.numbers, "triples": info.triples}
    for table in _get_tables(info.format):
        try:
            if info.checksums:
                is_intact = compute_checksum(files.path(table)) == info.checksums[table]
            else:
                row_count = sum(map(len, files.batches(table)))
                is_intact = row_count == row_counts.get(table, row_count)
        except PARQUET_ERRORS:
            is_intact = False
        if not is_intact:
            return files.path(table)
    return None


def recover_index(directories: Sequence[Path]) -> dict[str, GraphInfo]:
    """Return an entry for each complete directory, so that no sweep deletes it.

    Of several copies of one graph, the one in the import log keeps the name.
    """
    logged = {(name, entry.version) for name, entry in history.imports().items()}
    copies = [info for path in directories if (info := _read_info(path) or _infer_info(path))]
    copies.sort(key=lambda info: ((info.name, info.version) in logged, info.imported), reverse=True)
    graphs: dict[str, GraphInfo] = {}
    for info in copies:
        name = f"{info.name}-{info.label.rpartition('_')[2]}" if info.name in graphs else info.name
        graphs[name] = replace(info, name=name)
    return graphs


def _read_info(directory: Path) -> GraphInfo | None:
    try:
        fields = msgspec.json.decode((directory / INFO_FILE).read_bytes(), type=dict[str, object])
        return replace(GraphInfo.stored(fields), label=directory.name)
    except FileNotFoundError, msgspec.DecodeError, UnicodeError:
        return None


def _infer_info(directory: Path) -> GraphInfo | None:
    """Describe a graph by its tables alone. Return None for what a killed import left."""
    files = Draft(directory)
    if not all(files.path(table).exists() for table in _get_tables(1)):
        return None
    try:
        graph_format = FORMAT if "types" in files.scan("entities").collect_schema() else 1
        if graph_format == FORMAT and not files.path("hierarchy").exists():
            return None
        entity_count = files.scan("entities").select(pl.col("id").count()).collect().item()
        relation_count = files.scan("triples").select(pl.n_unique("relation")).collect().item()
        return GraphInfo(
            graph_format,
            _infer_name(directory.name, files.version),
            files.version,
            entity_count,
            relation_count,
            files.count("triples"),
            imported=datetime.now(UTC).isoformat(),
            label=directory.name,
            vacant=files.count("entities") - entity_count,
            typed=files.typed,
        )
    except PARQUET_ERRORS as error:
        remedy = f"Move it out of {directory.parent}, and import its graph again."
        raise DamagedFileError(directory, error, remedy) from error


def _infer_name(label: str, version: str) -> str:
    """A label has the name with its punctuation replaced. The import log has the original."""
    prefix = re.sub("[0-9a-f]{8}$", "", label)
    imports = history.imports()
    names = [name for name in imports if get_label_prefix(name) == prefix]
    default = prefix.removeprefix("KG_").removesuffix("_")
    return max(names, key=lambda name: imports[name].version == version, default=default)


def _get_tables(graph_format: int) -> Sequence[str]:
    return TABLES[:3] if graph_format == 1 else TABLES
