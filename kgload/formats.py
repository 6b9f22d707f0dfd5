"""Reading records that carry the number of their format."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from kgload.errors import DamagedFileError, require_format


def stored_as[Record](
    kind: type[Record], fields: Mapping[str, object], known: int, what: str
) -> Record:
    """The number is checked first, since a later format may have other fields."""
    require_format(fields.get("format"), known, what)
    return msgspec.convert(fields, kind)


@contextmanager
def report_damage(path: Path, remedy: str) -> Iterator[None]:
    """Turn a failure to decode the state file `path` into an error that names it."""
    try:
        yield
    except (msgspec.DecodeError, UnicodeError) as error:
        raise DamagedFileError(path, error, remedy) from error
