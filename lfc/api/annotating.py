"""The last stage of a run, a closure or an edit: its results go into Neo4j, if that is the store.

The driver is imported late, so that work on the local store does not wait for it.
"""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from kgload.errors import LfcError
from kgload.library import open_graph
from kgload.progress import note
from kgload.stores.base import Store
from kgload.stores.info import GraphInfo
from lfc.results.runs import RunFolder
from lfc.suite.case import Origin

if TYPE_CHECKING:
    from kgload.stores.neo4j.store import Neo4jStore
    from lfc.deduction.claims import Claims


def require_graph(store: Store, origins: Collection[Origin]) -> None:
    name, *others = {origin.graph for origin in origins}
    if others or not name:
        raise LfcError("The suite is not about one graph, so there is none to annotate.")
    if {origin.version for origin in origins} != {open_graph(store, name).info.version}:
        note(f"The suite was drawn from another version of '{name}', and keeps that one's labels.")


def as_neo4j(store: Store) -> Neo4jStore:
    from kgload.stores.neo4j.store import Neo4jStore

    assert isinstance(store, Neo4jStore)
    return store


def run_annotated(store: Store, folder: RunFolder) -> str | None:
    """Gives its link to Browser."""

    def write(neo4j: Neo4jStore) -> str:
        from lfc.annotations.runs import annotate

        annotate(neo4j, folder)
        return folder.id

    try:
        return _link(store, write, "run")
    except LfcError as error:
        raise LfcError(
            f"{error} The run itself is saved in {folder.path}: `lfc annotate {folder.id}` tries "
            "again."
        ) from error


def claims_annotated(store: Store, graph: Claims, folder: Path, of: GraphInfo | None) -> str | None:
    def write(neo4j: Neo4jStore) -> str:
        from lfc.annotations.claims import annotate_claims

        return annotate_claims(neo4j, graph, str(folder.resolve()), of)

    return _link(store, write, "closure")


def _link(store: Store, write: Callable[[Neo4jStore], str], of: str) -> str | None:
    if store.name != "neo4j":
        return None
    from kgload.stores.neo4j.database import ReadOnlyError
    from lfc.annotations.browser import browser_link

    try:
        return browser_link(as_neo4j(store).database.address, write(as_neo4j(store)), of)
    except ReadOnlyError as error:
        note(f"The {of} is saved, but not annotated: this login may not write. {error}")
        return None
