"""What an import inherits from the stored graph of the same name, and whether it may replace it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kgload.errors import LfcError
from kgload.stores.info import Attachment, GraphInfo


def resolve_import(new: GraphInfo, copies: Sequence[GraphInfo], replace: bool) -> GraphInfo:
    """Return `new` with the user's rules of the graph that it continues.

    Raises:
        LfcError: `replace` is false, and a copy holds data that the source of `new` cannot
            restore.
    """
    predecessors = [
        copy
        for copy in copies
        if copy.source is None
        or _has_same_source(copy, new)
        or copy.content_version == new.content_version
    ]
    if predecessors:
        new = new.with_user_rules_of(max(predecessors, key=lambda copy: copy.rules_updated))
    if replace:
        return new
    resolved = new
    for copy in copies:
        if copy.with_user_rules_of(new).version != new.version:
            _validate_replaceable(copy, new)
        elif _source_exists(copy) and not _has_same_source(copy, new):
            # An identical file elsewhere does not take the graph over: it may be edited later.
            resolved = new.revise(source=copy.source, source_rules=copy.source_rules)
    return resolved


def validate_same_attachment(name: str, stored: Attachment, new: Attachment) -> None:
    """Raise unless `new` selects the same data as `stored`, and names it in the same way."""
    if stored.database != new.database:
        raise make_replace_error(name, f"is attached to another database, at {stored.uri}", "NAME")
    options = {
        "--label": (sorted(stored.labels), sorted(new.labels)),
        "--relation": (sorted(stored.relations), sorted(new.relations)),
        "--name-property": (stored.name_properties, new.name_properties),
        "--id-property": ([stored.id_property], [new.id_property]),
    }
    for option, (stored_values, new_values) in options.items():
        if stored_values != new_values:
            described = f"{option} {', '.join(stored_values)}" if stored_values else f"no {option}"
            raise make_replace_error(name, f"was attached with {described}", "NAME")


def inherit_attached_rules(new: GraphInfo, stored: GraphInfo | None) -> GraphInfo:
    """Return `new` with the rules of `stored`, if both were read from the same database."""
    if stored is None or stored.attachment is None or new.attachment is None:
        return new
    is_same_database = stored.attachment.database == new.attachment.database
    return new.with_user_rules_of(stored) if is_same_database else new


def make_replace_error(name: str, reason: str, name_parameter: str = "--name") -> LfcError:
    return LfcError(
        f"The graph '{name}' {reason}. Give another {name_parameter} to keep both, or --replace "
        "to discard the stored graph."
    )


def _validate_replaceable(copy: GraphInfo, new: GraphInfo) -> None:
    if copy.source is None:
        if copy.content_version == new.content_version:  # Only the source's rules are new.
            return
        reason = f"differs from {new.source}, and has no record of its source or of later changes"
    elif not _has_same_source(copy, new):
        reason = f"was imported from {copy.source}, not from {new.source}"
    elif copy.content_version != copy.source_version:
        reason = "has changes from `kgload add` or `kgload remove`, which this import would undo"
    else:
        return
    raise make_replace_error(copy.name, reason)


def _has_same_source(copy: GraphInfo, new: GraphInfo) -> bool:
    paths = Path(copy.source or ""), Path(new.source or "")
    with suppress(OSError):
        if all(path.is_absolute() for path in paths) and paths[0].samefile(paths[1]):
            return True
    return copy.source == new.source


def _source_exists(copy: GraphInfo) -> bool:
    """A source that is not an absolute path is in the catalogue."""
    return copy.source is not None and (
        not Path(copy.source).is_absolute() or Path(copy.source).exists()
    )
