"""The user's graphs across both stores: import, attach, list, open, export and drop."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kgload import history
from kgload.errors import LfcError
from kgload.files import forget_source_files, record_source_files, scratch
from kgload.sources.options import DEFAULTS, ReadOptions
from kgload.sources.text import unpacked
from kgload.stores.base import Graph, Store
from kgload.stores.info import Attachment, GraphInfo
from kgload.stores.local import LocalStore
from kgload.stores.writing import write_graph

if TYPE_CHECKING:
    from kgload.vectors.embed import Embedded

EXAMPLE = "example"
NAME = re.compile(r"\w[\w.-]{0,63}")

type Copies = Sequence[tuple[str, GraphInfo]]  # Each with the name of its store.


@contextmanager
def open_store(name: str) -> Iterator[Store]:
    if name == "local":
        yield LocalStore()
        return
    if name != "neo4j":
        raise LfcError(f"There is no store '{name}'. Choose local or neo4j.")
    # Imported here, so that work on the local store does not wait for the driver.
    from kgload.stores.neo4j.database import Database
    from kgload.stores.neo4j.store import Neo4jStore

    with closing(Database.connect()) as database:
        yield Neo4jStore(database)


@contextmanager
def open_stores(names: Sequence[str]) -> Iterator[list[Store]]:
    with ExitStack() as stack:
        yield [stack.enter_context(open_store(name)) for name in names]


def stores_in_use() -> list[str]:
    """The local store, and Neo4j unless a server would have to be installed first."""
    from kgload.stores.neo4j.database import is_in_use

    return ["local", "neo4j"] if is_in_use() else ["local"]


def import_graph(
    source: str,
    name: str | None = None,
    options: ReadOptions = DEFAULTS,
    stores: Sequence[str] = ("neo4j", "local"),
    replace: bool = False,
) -> tuple[GraphInfo, list[str]]:
    """Load a graph and make it the default. Return it, and the stores that it changed.

    Args:
        replace: Whether to replace a graph of that name which has another source, or changes.
    """
    from kgload.origin import identify_source, list_source_files, read_source_and_rules

    name = _valid(_name_of(source) if name is None else name, "Give --name with")
    if name in LocalStore().attached():
        raise LfcError(f"'{name}' is an attached graph. Drop it, or give another --name.")
    latest = history.imports().get(name)
    local_copy = None if "local" in stores else LocalStore().graphs().get(name)
    is_superseded = local_copy and latest and latest.version != local_copy.version
    other_copies = [local_copy] if local_copy and not is_superseded else []
    with scratch() as folder:
        draft = read_source_and_rules(source, options, folder)
        new = GraphInfo.new(name, draft, source=identify_source(source))
        with open_stores(stores) as opened:
            changed = write_graph(new, draft, opened, replace, other_copies)
            info = opened[0].info(name)
    history.record(name, info.version)
    if changed or info.source == new.source:
        record_source_files(name, list_source_files(source, options))
    return info, changed


def attach_graph(name: str, chosen: Attachment, replace: bool = False) -> GraphInfo:
    """Use a graph that is in Neo4j already, and make it the default.

    Args:
        replace: Whether to replace an attachment of that name to other data.
    """
    from kgload.attached import attach

    info = attach(_valid(name, "Use"), chosen, replace)
    history.record(name, info.version)
    return info


def open_graph(store: Store, name: str | None = None) -> Graph:
    """By default the last import, else the bundled example."""
    graphs = store.graphs()
    if name is None:
        newest = max(graphs, key=lambda other: graphs[other].imported, default=EXAMPLE)
        name = next(reversed(history.imports()), newest)
    if _refreshed(name):
        return LocalStore().open(name)
    if name == EXAMPLE and name not in graphs:
        from kgload.sources.read import read_source

        with scratch() as folder:
            draft = read_source(EXAMPLE, DEFAULTS, folder)
            info = GraphInfo.new(name, draft, source=EXAMPLE)
            latest = history.imports().get(name)
            # Unless the other store has the example with changes or rules, which this would lack.
            if latest is None or latest.version == info.version:
                write_graph(info, draft, [store])
    require_current(store, name)
    return store.open(name)


def require_current(store: Store, name: str) -> None:
    info, latest = store.info(name), history.imports().get(name)
    if latest and latest.version != info.version and latest.at > info.imported:
        raise LfcError(
            f"The {store.name} store has an older '{name}' than the other. Use the other --store, "
            "or repeat the last import, change or `kgload rules` for both."
        )


def list_graphs(stores: Sequence[str]) -> list[tuple[str, GraphInfo]]:
    """Each copy of each graph, with the name of its store. An attached one is as last read."""
    with open_stores(stores) as opened:
        copies = [(store.name, info) for store in opened for info in store.graphs().values()]
    if "local" not in stores:
        copies += [("local", info) for info in LocalStore().attached().values()]
    return sorted(copies, key=lambda copy: copy[1].name)


def find_graph(name: str, stores: Sequence[str]) -> list[tuple[str, GraphInfo]]:
    """The copies of one graph, newest first, and then Neo4j's first."""
    copies = list_graphs(["local"] if _refreshed(name) else stores)
    found = [(store, info) for store, info in copies if info.name == name]
    if not found:
        raise _unknown(name)
    return sorted(found, key=lambda copy: (copy[1].imported, copy[0]), reverse=True)


@contextmanager
def open_newest_copy(copies: Copies) -> Iterator[Graph]:
    """Open the newest of the `copies` that `find_graph` returned."""
    with open_store(_with_the_newest(copies)[0]) as store:
        yield store.open(copies[0][1].name)


def export_graph(name: str, path: Path, stores: Sequence[str]) -> tuple[GraphInfo, list[Path]]:
    """Write the newest copy, with the ids as they were imported. Gives it, and the files."""
    from kgload.export import FORMATS, export

    if path.suffix not in FORMATS:
        raise LfcError(f"Name the file {' or '.join(path.stem + end for end in FORMATS)}.")
    with open_newest_copy(find_graph(name, stores)) as graph:
        return graph.info, export(graph, path)


def embed_graph(name: str, stores: Sequence[str], model: str | None = None) -> Embedded:
    """Fill the vector index of each store that has the newest copy of the graph."""
    from kgload.vectors.embed import embed

    with open_stores(_with_the_newest(find_graph(name, stores))) as opened:
        return embed(opened[0].open(name), opened, model)


def drop_graph(name: str, only: str | None = None) -> list[str]:
    """Remove a graph and all that is stored about it. Gives the stores that it was in."""
    history.imports()  # If the log is damaged, fail before anything is removed.
    stores = [only] if only else stores_in_use()
    if name in LocalStore().attached():
        if only != "local":
            from kgload.attached import remove_annotations

            remove_annotations(name)
        stores = ["local"]
    with open_stores(stores) as opened:
        dropped = [store.name for store in opened if store.drop(name)]
    if not dropped:
        raise _unknown(name)
    history.record(name, None)
    may_be_in_neo4j = only == "local" and "neo4j" in stores_in_use()
    if not may_be_in_neo4j and name not in LocalStore().graphs():
        forget_source_files(name)
    return dropped


def _refreshed(name: str) -> bool:
    """Whether the graph is attached. If so, its reading in the local store is now up to date."""
    if name not in LocalStore().attached():
        return False
    from kgload.attached import refresh

    refresh(name)
    return True


def _with_the_newest(copies: Copies) -> list[str]:
    """The local store first, as it is the quicker to read."""
    return sorted(store for store, info in copies if info.version == copies[0][1].version)


def _valid(name: str, advice: str) -> str:
    if not NAME.fullmatch(name):
        raise LfcError(
            f"'{name}' cannot name a graph. {advice} up to 64 letters, digits, dots, hyphens and "
            "underscores."
        )
    return name


def _name_of(source: str) -> str:
    """A link keeps its own name, and `.` gets that of its folder."""
    path = Path(os.path.abspath(source))  # noqa: PTH100
    stem = path.name if path.is_dir() else unpacked(path).stem
    return re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:64]


def _unknown(name: str) -> LfcError:
    return LfcError(f"There is no graph '{name}'. `kgload list` shows the graphs there are.")
