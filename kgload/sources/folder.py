"""A folder: one of the layouts in which graphs are published, or any files of triples."""

import re
from pathlib import Path

from kgload.errors import LfcError
from kgload.progress import note
from kgload.sources import openke, rdf
from kgload.sources.details import Details, details_among
from kgload.sources.files import KNOWN, Source, ending, read_files
from kgload.sources.options import ReadOptions
from kgload.sources.text import unpacked

SPLIT = re.compile(r"(.*[-_.])?(train|valid|validation|val|dev|test)(-\d+-of-\d+)?")
# False triples, which some data sets keep beside the true ones, notes, and programs' own files.
NO_FACTS = re.compile(
    r"(?!(.*[-_.])?(true[-_.]((or|and|vs)[-_.])?false"  # These names have both kinds of triples.
    r"|pos(itives?)?[-_.]((or|and|vs)[-_.])?neg))"
    r"(.*[-_.])?(neg(atives?)?([-_.].*)?|false([-_.](facts|triples))?)"
    r"|readme|licen[cs]e|notice|[_~].*"
)


def read_folder(
    folder: Path, options: ReadOptions, is_removal: bool = False
) -> tuple[Source, Details]:
    every = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    every = [path for path in every if not path.name.endswith(".rules.jsonl")]  # Read on import.
    files = [
        p for p in every if p.is_file() and ending(p) in KNOWN and not NO_FACTS.fullmatch(_stem(p))
    ]
    files = [p for p in files if not any(p.resolve() == o.resolve() for _, o in options.details)]
    details = details_among(files)
    described = sorted(path for _, path in details)
    by_name = {unpacked(path).name: path for path in files}
    if by_name.keys() >= {*openke.LISTS, openke.SPLITS[0]}:
        chosen = [by_name[name] for name in (*openke.LISTS, *openke.SPLITS) if name in by_name]
        options.validate_formats({"OpenKE"})
        source = Source(openke.read_openke(chosen))
    else:
        splits = [path for path in files if SPLIT.fullmatch(_stem(path))]
        chosen = splits or [path for path in files if path not in described]
        if not chosen:
            raise LfcError(f"{folder} has no file that ends in {', '.join(sorted(KNOWN))}.")
        source = read_files(chosen, options, is_removal)
        # Beside splits, an ontology gives its rules and no facts.
        ontologies = [p for p in files if p not in chosen and ending(p) in rdf.FORMATS]
        for path in ontologies:
            if rules := rdf.read_declared_rules(path):
                source = source._replace(rules=source.rules + rules)
                described.append(path)
    note(f"{folder}: read {_listed(chosen + described)}.")
    if others := sorted(set(every).difference(chosen, described)):
        note(f"{folder}: not read: {_listed(others)}.")
    return source, details


def _stem(path: Path) -> str:
    return unpacked(path).stem.lower()


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - 20:,} more" if len(paths) > 20 else ""
    return ", ".join(path.name for path in paths[:20]) + more
