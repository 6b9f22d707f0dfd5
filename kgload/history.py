"""What this home imported, and when. It gives the default graph, and shows stale copies."""

from datetime import UTC, datetime

import msgspec
from filelock import FileLock

from kgload.files import home, replacing
from kgload.formats import report_damage, stored_as

FORMAT = 1


class Import(msgspec.Struct):
    version: str
    at: str


class _History(msgspec.Struct):
    format: int
    imports: dict[str, Import] = {}


def imports() -> dict[str, Import]:
    """The latest import of each name, the very last at the end."""
    path = home() / "imports.json"
    if not path.exists():
        return {}
    remedy = "Delete it: it holds no graph, only which import was the latest."
    with report_damage(path, remedy):
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        return stored_as(_History, fields, FORMAT, str(path)).imports


def record(name: str, version: str | None, is_default: bool = True) -> None:
    """With no version, forget the name."""
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "imports.lock"), replacing(home() / "imports.json") as file:
        kept, new = imports(), {name: Import(version or "", datetime.now(UTC).isoformat())}
        if is_default or not version:
            kept.pop(name, None)
        if version:
            kept = kept | new if is_default or name in kept else new | kept
        file.write(msgspec.json.encode(_History(FORMAT, kept)))
