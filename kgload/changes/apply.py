"""One change, in each store that has the graph."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from kgload import history
from kgload.changes.plan import Plan, plan
from kgload.errors import LfcError, require
from kgload.files import record_source_files, scratch
from kgload.library import find_graph, open_stores, require_current
from kgload.normal.build import normalise
from kgload.normal.listing import Listing
from kgload.origin import list_source_files, read_source_and_rules
from kgload.progress import note
from kgload.rules.rule import Rule
from kgload.sources.options import DEFAULTS, ReadOptions
from kgload.stores.base import Graph, Store
from kgload.stores.info import FORMAT, GraphInfo
from kgload.stores.writing import locked, replace_graph
from kgload.tables import Tables

MOST_TRIPLES = 500_000  # Neo4j holds a change in memory, since it is one transaction.


class Changed(NamedTuple):
    info: GraphInfo
    given: int  # Distinct triples.
    changed: int  # Of those. The others were there already, or not there to remove.
    stores: list[str]


def change_graph(
    name: str,
    source: str,
    stores: Sequence[str],
    options: ReadOptions = DEFAULTS,
    removing: bool = False,
) -> Changed:
    """Add or remove the triples of `source`, and bring embeddings in step."""
    copies = find_graph(name, stores)
    if copies[0][1].attachment:
        raise LfcError(f"'{name}' is attached, and lfc never changes it. Edit it in Neo4j.")
    given, rules = _read(source, options, removing)
    names = sorted(store for store, _ in copies)
    with open_stores(names) as opened, locked(name, opened):
        embedded = _embedded(name, opened)
        done = _change(name, opened, given, rules, removing)
        record_source_files(name, list_source_files(source, options))
        for some in embedded:
            _embed(name, [store for store in some if store.name in done.stores])
    return done


def _read(source: str, options: ReadOptions, removing: bool) -> tuple[Tables, Sequence[Rule]]:
    with scratch() as folder:
        draft = read_source_and_rules(source, options, folder, is_change=True, is_removal=removing)
        rule = f"A change has at most {MOST_TRIPLES:,} triples. Split it, or import the whole graph"
        require({rule: draft.count("triples") <= MOST_TRIPLES})
        return Tables.read(folder, FORMAT), draft.rules


def _change(
    name: str, stores: Sequence[Store], given: Tables, rules: Sequence[Rule], removing: bool
) -> Changed:
    newest = max(stores, key=lambda store: store.info(name).imported)
    require_current(newest, name)
    plans: dict[str, Plan] = {}  # By the version that they start from.
    for store in stores:
        if store.info(name).format < FORMAT:
            _migrate(store, store.open(name))
        if (version := store.intact(name).version) not in plans:
            plans[version] = plan(store.open(name), given, removing)
    after = plans[newest.info(name).version].after
    if rules:
        after = after.without_rules(rules) if removing else after.with_added_rules(rules)
    changed = []
    count = 0
    for store in reversed(stores):  # Neo4j first, as it is the likelier to refuse.
        own, patch = plans[store.info(name).version]
        own = own.with_rules_of(after)
        if own.version != after.version:
            note(f"The {store.name} store has an older '{name}', which stays as it is.")
        elif own.version != store.info(name).version:
            if patch:
                store.change(own, patch)
                count = len(patch.added) + len(patch.removed)
            else:
                store.update_info(own)
            history.record(name, after.version, is_default=False)
            store.sweep(name)
            changed.append(store.name)
    now = (store.info(name) for store in reversed(stores))  # Neo4j's label is the one to show.
    return Changed(
        next(i for i in now if i.version == after.version), len(given.triples), count, changed
    )


def _migrate(store: Store, graph: Graph) -> None:
    """Format 1 lacks what a change must keep up. The same version is written anew."""
    note(f"Rewriting '{graph.info.name}' in the {store.name} store, in a format that can change.")
    relations = pl.LazyFrame([r[:2] for r in graph.relations], ["id", "name"], orient="row")
    entities, relations = (t.with_columns(key="id") for t in (graph.names().lazy(), relations))
    with scratch() as folder:
        draft = normalise(Listing(entities, relations, pl.concat(graph.triples()).lazy()), folder)
        old = graph.info
        info = GraphInfo.new(old.name, draft, imported=old.imported, source=old.source)
        info = info.revise(source_rules=old.source_rules).with_user_rules_of(old)
        replace_graph(info, draft, [store])


def _embedded(name: str, stores: Sequence[Store]) -> list[list[Store]]:
    """By their model. An index that is behind may lack hours of work, and is left as it is."""
    by_model: dict[str, list[Store]] = {}
    for store in stores:
        index = store.vectors(name).info()
        if index and index.version == store.info(name).content_version:
            by_model.setdefault(index.model, []).append(store)
        elif index:
            note(f"The {store.name} store's embeddings are behind. Run `kgload embed {name}`.")
    return list(by_model.values())


def _embed(name: str, stores: Sequence[Store]) -> None:
    from kgload.vectors.embed import embed

    try:
        if stores:
            embed(stores[0].open(name), stores)
    except LfcError as error:
        raise LfcError(f"{error} The graph has changed: run `kgload embed {name}`.") from error
