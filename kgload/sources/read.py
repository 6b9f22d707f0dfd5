"""From what a user names to a graph in normal form."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from kgload.errors import LfcError, require
from kgload.normal.build import normalise
from kgload.normal.draft import Draft
from kgload.normal.listing import Listing
from kgload.progress import note
from kgload.sources import wikikg
from kgload.sources.catalogue import CATALOGUE, WIKIKG, wikikg_folder
from kgload.sources.details import Details, details_beside, read_details, with_details
from kgload.sources.files import Source, read_files
from kgload.sources.folder import read_folder
from kgload.sources.options import ReadOptions
from kgload.sources.qualifiers import validate_ignored_columns
from kgload.sources.sampling import sampled


def read_source(
    name: str, options: ReadOptions, folder: Path, is_change: bool = False, is_removal: bool = False
) -> Draft:
    """`name` is in the catalogue, or else is a path. The draft goes into the empty `folder`."""
    listing, details, titles = _listing(name, options, folder, is_change, is_removal)
    advice = ", only rules. Import it in one directory with the facts" if listing.rules else ""
    require({f"There is no triple in '{name}'{advice}": len(listing.triples.head(1).collect())})
    details += options.details
    if is_change and details:
        note("Only what is new to the graph takes its name and types from these files.")
    is_whole = not (is_change or options.sample or options.without)
    files = read_details(details)
    titles += tuple(column.name for _, rows in files for column in rows.extras)
    validate_ignored_columns(options.ignore_column, titles)
    listing = with_details(listing, files, is_whole, options.ignore_column)
    return normalise(listing.with_distinct_names(), folder)


def _listing(
    name: str, options: ReadOptions, folder: Path, is_change: bool, is_removal: bool
) -> tuple[Listing, Details, tuple[str, ...]]:
    """Also return the titles of the extra columns of the files of triples."""
    path = wikikg_folder(options.sample) if name == WIKIKG else Path(name)
    array = path if path.suffix == ".npy" else wikikg.find_array(path)
    if array and name not in CATALOGUE:
        options.validate_formats({"WikiKG90Mv2"})
        return wikikg.read_wikikg(array, options, folder), [], ()
    source, details = _source(name, options, is_removal)
    if is_change and source.has_blank_nodes:
        raise LfcError(f"{name} has blank nodes, which mean nothing outside it. Give them IRIs.")
    triples = source.triples
    if options.without:
        triples = triples.filter(~pl.col("relation").is_in(options.without))
        note(f"Leaving out {len(source.triples) - len(triples):,} triples, by --without.")
    if options.sample and options.sample < len(triples):
        triples = sampled(triples, options.sample)
    listing = replace(Listing.of(triples, source.names), rules=source.rules)
    return listing, details, source.extra_titles


def _source(name: str, options: ReadOptions, is_removal: bool) -> tuple[Source, Details]:
    path = Path(name)
    if name in CATALOGUE:
        options.validate_formats({"catalogue"})
        return CATALOGUE[name](), []
    if name and path.is_dir():
        return read_folder(path, options, is_removal)
    if path.is_file():
        return read_files([path], options, is_removal), details_beside(path)
    raise LfcError(
        f"'{name}' is not a file, a folder or a graph in the catalogue. Give a path, or one "
        f"of {', '.join(CATALOGUE)}, {WIKIKG}."
    )
