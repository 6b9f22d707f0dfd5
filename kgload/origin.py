"""The source of an import or a change: its identity, its files, and the rules beside it."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgload.normal.draft import Draft
from kgload.progress import note
from kgload.rules.file import read_rules
from kgload.sources.catalogue import CATALOGUE, WIKIKG
from kgload.sources.details import KINDS, beside
from kgload.sources.files import KNOWN, ending
from kgload.sources.options import ReadOptions
from kgload.sources.read import read_source
from kgload.sources.text import unpacked
from kgload.stores.info import GraphInfo
from kgload.stores.local import LocalGraph
from kgload.tables import RELATIONS, Tables


def read_source_and_rules(
    source: str,
    options: ReadOptions,
    directory: Path,
    is_change: bool = False,
    is_removal: bool = False,
) -> Draft:
    """Read `source` as `read_source` does, with the rules that an export keeps beside it."""
    draft = read_source(source, options, directory, is_change, is_removal)
    rules = list(draft.rules)
    for path in _find_rule_files(source):
        note(f"Taking rules from {path}.")
        info = GraphInfo.new(Path(source).name, draft)
        tables = Tables.read(directory, info.format)
        # A rule may name a relation that --without leaves out.
        omitted = pl.DataFrame([{"id": id, "name": id} for id in options.without], RELATIONS)
        tables = replace(tables, relations=pl.concat([tables.relations, omitted]))
        rules += read_rules(path, LocalGraph(info, tables))
    return Draft(directory, rules)


def get_rules_path(path: Path) -> Path:
    """Return `g.rules.jsonl` for `g.jsonl`, and `g.parquet.rules.jsonl` for `g.parquet`."""
    return path.with_name(f"{unpacked(path).name.removesuffix('.jsonl')}.rules.jsonl")


def identify_source(source: str) -> str:
    """Return a catalogue name as it is, and a path as an absolute one that keeps its links."""
    if _is_in_catalogue(source):
        return source
    return os.fsencode(os.path.abspath(source)).decode(errors="replace")  # noqa: PTH100


def list_source_files(source: str, options: ReadOptions) -> list[Path]:
    """Return the user's files that an import of `source` may read."""
    paths = [*(path for _, path in options.details), *_find_rule_files(source)]
    if not _is_in_catalogue(source):
        path = Path(source)
        if path.is_dir():
            paths += [child for child in path.iterdir() if ending(child) in KNOWN]
        else:
            paths += [path, *(beside(path, kind) for kind in KINDS)]
    return list(filter(Path.is_file, paths))


def _find_rule_files(source: str) -> list[Path]:
    path = Path(source)
    if _is_in_catalogue(source):
        return []
    candidates = path.glob("[!.]*.rules.jsonl") if path.is_dir() else [get_rules_path(path)]
    return sorted(filter(Path.is_file, candidates))


def _is_in_catalogue(source: str) -> bool:
    return source in (*CATALOGUE, WIKIKG)
