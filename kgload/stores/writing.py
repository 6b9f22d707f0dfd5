"""Writing a graph to several stores, all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from kgload.errors import LfcError
from kgload.normal.draft import Draft
from kgload.progress import note
from kgload.stores.base import Store
from kgload.stores.info import GraphInfo
from kgload.stores.provenance import make_replace_error, resolve_import


@contextmanager
def locked(name: str, stores: Sequence[Store]) -> Iterator[None]:
    """With what an earlier writer left of this graph cleared away."""
    with ExitStack() as locks:
        for store in sorted(stores, key=lambda store: store.name):
            locks.enter_context(store.lock(name))
            store.sweep(name)
        yield


def write_graph(
    info: GraphInfo,
    draft: Draft,
    stores: Sequence[Store],
    replace: bool = False,
    other_copies: Sequence[GraphInfo] = (),
) -> list[str]:
    """Import `draft` as `info`, and return the names of the stores whose graph changed.

    Args:
        replace: Whether to replace a graph that has another source, or changes.
        other_copies: Copies in stores that are not written, which this import supersedes.
    """
    with locked(info.name, stores):
        copies = {store: copy for store in stores if (copy := store.graphs().get(info.name))}
        info = resolve_import(info, [*copies.values(), *other_copies], replace)
        info = info.revise(imported=datetime.now(UTC).isoformat())  # The lock may have taken long.
        for store, copy in copies.items():
            if not replace and store.has_added_triples(copy):
                raise make_replace_error(info.name, f"has triples that were added in {store.name}")
        current = {
            store: copy
            for store, copy in copies.items()
            if copy.content_version == info.content_version and store.is_intact(copy)
        }
        replace_graph(info, draft, [store for store in stores if store not in current])
        for store, copy in current.items():
            _update_provenance(store, copy, info)
    if any(copy.user_rules for copy in copies.values()) and not info.rules_updated:
        note(f"The rules declared for the replaced '{info.name}' were removed with it.")
    return [s.name for s in stores if s not in current or current[s].version != info.version]


def replace_graph(info: GraphInfo, draft: Draft, stores: Sequence[Store]) -> None:
    """No store shows the new graph until all of them hold it whole."""
    try:
        for store in sorted(stores, key=lambda store: store.name):  # The quick one first.
            store.stage(info, draft)
        for store in stores:
            store.reveal(info)
    except LfcError, OSError:
        for store in stores:
            with suppress(LfcError, OSError):  # The first error is the one to report.
                store.sweep(info.name)
        raise
    for store in stores:
        store.sweep(info.name)


def _update_provenance(store: Store, copy: GraphInfo, new: GraphInfo) -> None:
    updated = copy.with_user_rules_of(new).revise(
        source=new.source,
        source_version=new.source_version,
        source_rules=new.source_rules,
        imported=copy.imported if copy.version == new.version else new.imported,
    )
    if updated != copy:
        store.update_info(updated)
