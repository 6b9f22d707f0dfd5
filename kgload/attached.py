"""Graphs that live in a user's Neo4j. The local store keeps the last reading of each."""

from contextlib import closing

from msgspec import structs

from kgload.errors import LfcError
from kgload.files import scratch
from kgload.normal.build import normalise
from kgload.progress import note
from kgload.stores.info import Attachment, GraphInfo
from kgload.stores.local import LocalStore
from kgload.stores.neo4j import theirs
from kgload.stores.neo4j.database import Database, ReadOnlyError, is_in_use
from kgload.stores.neo4j.locks import Locks
from kgload.stores.neo4j.store import Neo4jStore
from kgload.stores.provenance import inherit_attached_rules, validate_same_attachment
from kgload.stores.writing import locked, replace_graph


def attach(name: str, chosen: Attachment, replace: bool = False) -> GraphInfo:
    """It writes nothing to the database, except to migrate annotations that are there."""
    local = LocalStore()
    with closing(Database.connect()) as database, locked(name, [local]):
        taken = local.graphs().get(name) or Neo4jStore(database).graphs().get(name)
        if taken and not taken.attachment:
            raise LfcError(f"'{name}' is an imported graph. Drop it, or choose another name.")
        theirs.require_known(database, chosen)
        if taken and taken.attachment and not replace:
            validate_same_attachment(name, taken.attachment, theirs.as_of_now(database, chosen))
        try:
            Locks(database).migrate_annotations()
        except ReadOnlyError:
            note("This login may not write, so the annotations of release 0.6.0 are not migrated.")
        return _read(name, database, theirs.as_of_now(database, chosen))


def refresh(name: str) -> None:
    """Read the graph again, unless nothing was written to its database since the last time."""
    with closing(_connect(name)) as database:
        if _unread(name, database):
            with locked(name, [LocalStore()]):
                if now := _unread(name, database):  # Or another process has just read it.
                    _read(name, database, now)


def remove_annotations(name: str) -> None:
    with closing(_connect(name)) as database:
        require_same_database(name, database)
        Neo4jStore(database).drop_annotations(name)


def require_same_database(name: str, database: Database) -> Attachment:
    last = LocalStore().info(name).attachment
    if last is None or last.database != theirs.as_of_now(database, last).database:
        raise _elsewhere(name, f"{database.address.uri} has another database")
    return last


def _connect(name: str) -> Database:
    if not is_in_use():
        raise _elsewhere(name, "NEO4J_URI is not set")
    return Database.connect()


def _elsewhere(name: str, cause: str) -> LfcError:
    last = LocalStore().info(name).attachment
    return LfcError(
        f"'{name}' was attached from {last.uri if last else 'elsewhere'}, and {cause}. Set "
        "NEO4J_URI and NEO4J_DATABASE as they were, attach it again with --replace, or forget it "
        f"with `kgload drop {name} --store local`."
    )


def _unread(name: str, database: Database) -> Attachment | None:
    now = theirs.as_of_now(database, last := require_same_database(name, database))
    local = LocalStore()
    is_current = now.transaction is not None and now.transaction == last.transaction
    return None if is_current and local.is_intact(local.info(name)) else now


def _read(name: str, database: Database, attachment: Attachment) -> GraphInfo:
    local = LocalStore()
    with scratch() as folder:
        listing, ids = theirs.read(database, attachment, folder)
        draft = normalise(listing.with_distinct_names(), folder)
        info = GraphInfo.new(name, draft, attachment=structs.replace(attachment, ids=ids))
        info = inherit_attached_rules(info, local.graphs().get(name))
        replace_graph(info, draft, [local])
    return info
