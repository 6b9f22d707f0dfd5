"""Telling models and adapters apart by their content, whatever they are called."""

import hashlib
from pathlib import Path

import msgspec

from kgload.files import home, replacing

SUFFIXES = {".bin", ".jinja", ".json", ".model", ".py", ".safetensors", ".tiktoken", ".txt"}
LARGE = 2**28
HASH_LENGTH = 64


def digest(*values: object) -> str:
    """It must not change: facts in users' graphs are keyed by it."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]


def folder_digest(folder: Path) -> str:
    return files_digest([path for path in folder.iterdir() if path.suffix in SUFFIXES])


def by_content(name: object) -> str:
    """A folder by its files, and anything else by its name."""
    return folder_digest(Path(str(name))) if Path(str(name)).is_dir() else str(name)


def files_digest(paths: list[Path]) -> str:
    return digest({path.name: _remembered_hash(path) for path in paths if path.is_file()})


def _remembered_hash(path: Path) -> str:
    """Weights take many seconds to read. No write leaves a file's change time as it was."""
    found = path.stat()
    if found.st_size < LARGE:
        return file_digest(path)
    state = digest(str(path.resolve()), found.st_ino, found.st_size, found.st_ctime_ns)
    note = home() / "cache" / "hashes" / state
    if not note.exists() or note.stat().st_size != HASH_LENGTH:
        note.parent.mkdir(parents=True, exist_ok=True)
        with replacing(note) as file:
            file.write(file_digest(path).encode())
    return note.read_text()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
