"""Writing a graph to files that import as the same graph."""

import filecmp
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl

from kgload.files import (
    OutputKind,
    compute_checksum,
    home,
    replacing,
    scratch,
    validate_output_path,
)
from kgload.names import entity_name, is_iri, readable, relation_name
from kgload.origin import get_rules_path
from kgload.rules.file import get_rule_table
from kgload.rules.rule import Rule
from kgload.sources.details import beside
from kgload.stores.base import Graph

# Not CSV: a spreadsheet would run an id such as =A1, and escaping it would change the id.
FORMATS = ".jsonl", ".parquet"
CHECKSUM_RECORDS = "graphs/exports"  # For each exported file, the checksum that it was given.


def export(graph: Graph, path: Path) -> list[Path]:
    """Return the files of the export: that of the triples, then its sidecars."""
    sidecars = {beside(path, kind): table for kind, table in _details(graph).items()}
    sidecars[get_rules_path(path)] = get_rule_table(_select_applicable_rules(graph))
    with scratch() as directory:
        staged = {path: _stage(graph.triples(), directory / path.name)}
        obsolete = []  # An import would take an earlier export's sidecars for this one's.
        for sidecar, table in sidecars.items():
            if len(table) or sidecar.exists():
                staged[sidecar] = _stage([table], directory / sidecar.name)
            if sidecar.exists() and table.is_empty():
                obsolete.append(sidecar)
        _validate_targets(path, staged)
        _publish(path, {target: file for target, file in staged.items() if target not in obsolete})
    for sidecar in filter(_is_unedited_export, obsolete):
        _get_checksum_path(sidecar).unlink()
        sidecar.unlink()
    return [target for target in staged if target not in obsolete]


def _validate_targets(path: Path, staged: dict[Path, Path]) -> None:
    for target, staged_file in staged.items():
        description = "an unedited file from `kgload export`"
        if target != path:
            description += f", though an import of {path.name} would read it"
        validate_output_path(target, OutputKind(description, partial(_is_replaceable, staged_file)))


def _publish(path: Path, staged: dict[Path, Path]) -> None:
    # A new sidecar must not be more widely readable than the triples.
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666
    with ExitStack() as files:
        for target, staged_file in staged.items():
            with staged_file.open("rb") as source:
                shutil.copyfileobj(source, files.enter_context(replacing(target, mode)))
    (home() / CHECKSUM_RECORDS).mkdir(parents=True, exist_ok=True)
    for target, staged_file in staged.items():
        _get_checksum_path(target).write_bytes(compute_checksum(staged_file).encode())


def _is_replaceable(staged_file: Path, target: Path) -> bool:
    return _is_unedited_export(target) or filecmp.cmp(staged_file, target, shallow=False)


def _is_unedited_export(path: Path) -> bool:
    """An export has the format of a user's own triples, so only its checksum tells them apart."""
    record = _get_checksum_path(path)
    return record.exists() and record.read_bytes() == compute_checksum(path).encode()


def _get_checksum_path(path: Path) -> Path:
    return home() / CHECKSUM_RECORDS / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _details(graph: Graph) -> dict[str, pl.DataFrame]:
    entities, id = graph.names(), pl.col("id")
    in_use = [relation[:2] for relation in graph.relations if relation.size != 0]
    relations, hierarchy = pl.DataFrame(in_use, ["id", "name"], orient="row"), graph.hierarchy()
    applies = hierarchy["relation"].is_in(relations["id"].implode()).any()
    name = pl.col("name")
    is_shared = name.is_duplicated() & is_iri(id)  # An import would make it distinct.
    names = pl.concat(
        table.select("id", "name").filter((name != readable(derived(id), id)) | is_shared)
        for table, derived in ((entities, entity_name), (relations, relation_name))
    )
    return {
        "names": names.unique("id", keep="first", maintain_order=True),
        "types": entities.select("id", type="types").drop_nulls().explode("type"),
        "hierarchy": hierarchy if applies else hierarchy.clear(),
    }


def _select_applicable_rules(graph: Graph) -> list[Rule]:
    """Leave out rules whose premises no triple can match, which an import would reject."""
    rules = graph.get_declared_rules()
    in_use = {relation.id for relation in graph.relations if relation.size != 0}
    while True:
        known = {"", *in_use, *(rule.gives for rule in rules if rule.relation != rule.gives)}
        applicable = [rule for rule in rules if {rule.relation, rule.then} <= known]
        if len(applicable) == len(rules):
            return rules
        rules = applicable


def _stage(chunks: Iterable[pl.DataFrame], path: Path) -> Path:
    with path.open("wb") as file:
        if path.suffix == ".parquet":
            pl.concat(chunks).write_parquet(file)
        else:
            for chunk in chunks:
                chunk.write_ndjson(file)
    return path
