"""Where state lives, and how files are written without loss."""

import errno
import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import platformdirs
from filelock import FileLock, Timeout

from kgload.errors import LfcError

SOURCE_RECORDS = "graphs/sources"  # For each graph, the paths that it was read from.


def home() -> Path:
    folder = os.environ.get("LFC_HOME") or platformdirs.user_data_dir("lfc", appauthor=False)
    return Path(folder).expanduser().absolute()


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OutputKind(NamedTuple):
    description: str  # With its article, as in "a suite from `lfc build`".
    matches: Callable[[Path], bool]  # Whether an existing file is an earlier output of this kind.


def validate_output_path(
    path: Path, kind: OutputKind, inputs: Iterable[str | Path | None] = ()
) -> None:
    """Raise `LfcError` unless writing `path` can lose nothing but an earlier output of `kind`.

    Args:
        inputs: Files that the command reads. Values that name no file are skipped.
    """
    _validate_parent_directory(path)
    if not path.exists():
        return
    remedy = "Choose another output path"
    if not path.is_file():
        raise LfcError(f"{path} is not a regular file. {remedy}.")
    if _is_among(path, inputs):
        raise LfcError(f"{path} is an input of this command, and is not overwritten. {remedy}.")
    for record in sorted((home() / SOURCE_RECORDS).glob("[!.]*")):
        if _is_among(path, _read_source_files(record)):
            raise LfcError(
                f"{path} is a source of the graph '{record.name}', and is not overwritten. "
                f"{remedy}."
            )
    if not os.access(path, os.W_OK):
        raise LfcError(f"{path} is read-only. {remedy}.")
    if path.stat().st_size and not kind.matches(path):
        raise LfcError(
            f"{path} exists and is not {kind.description}, so it is not overwritten. {remedy}, "
            "or move that file."
        )


def record_source_files(graph_name: str, paths: Iterable[Path]) -> None:
    """Add `paths` to the files that `validate_output_path` protects until the graph is dropped."""
    record = home() / SOURCE_RECORDS / graph_name
    record.parent.mkdir(parents=True, exist_ok=True)
    known = _read_source_files(record) if record.exists() else []
    merged = dict.fromkeys([*known, *(str(path.resolve()) for path in paths)])
    with replacing(record) as file:
        file.write(b"\0".join(map(os.fsencode, merged)))


def forget_source_files(graph_name: str) -> None:
    (home() / SOURCE_RECORDS / graph_name).unlink(missing_ok=True)


def _read_source_files(record: Path) -> list[str]:
    return [os.fsdecode(path) for path in record.read_bytes().split(b"\0") if path]


def _is_among(path: Path, candidates: Iterable[str | Path | None]) -> bool:
    for candidate in filter(None, candidates):
        with suppress(OSError):
            if path.samefile(candidate):
                return True
    return False


def _validate_parent_directory(path: Path) -> None:
    parent = (path.resolve() if path.is_symlink() else path).parent
    if not parent.is_dir():
        raise LfcError(f"Cannot write {path}: create the folder {parent} first.")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Write `path` atomically, following a symbolic link.

    An existing file keeps its permissions and ownership. A new one gets `mode`, less the umask.
    """
    _validate_parent_directory(path)
    target = path.resolve()
    existing = target.stat() if target.exists() else None
    initial_mode = 0o600 if existing else mode
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with (
            _disk_errors(path),
            open(draft, "xb", opener=partial(os.open, mode=initial_mode)) as file,
        ):
            if existing:
                _copy_permissions(existing, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(source: os.stat_result, target: Path) -> None:
    mode = stat.S_IMODE(source.st_mode)
    if target.stat().st_gid != source.st_gid:
        try:
            os.chown(target, -1, source.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # These bits were meant for another group.
    if target.stat().st_uid != source.st_uid:
        with suppress(OSError):  # Only root can give a file away.
            os.chown(target, source.st_uid, -1)
    if stat.S_IMODE(target.stat().st_mode) != mode:  # Some file systems reject every chmod.
        target.chmod(mode)


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A folder for work in progress. It is not in the system's, which may be held in memory."""
    root = (parent or home()) / "scratch"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    clear_scratch(root.parent)
    with _owning(folder := root / secrets.token_hex(8)), _disk_errors(root):
        folder.mkdir()
        yield folder


def clear_scratch(parent: Path) -> None:
    """Of what killed processes left. A live one keeps its folder, by its lock."""
    # Only directories that `scratch` named: `LFC_HOME` may have a user's own scratch directory.
    for left in parent.glob(f"scratch/{'[0-9a-f]' * 16}/"):
        with suppress(Timeout), _owning(left, timeout=0):
            pass


@contextmanager
def _disk_errors(place: Path) -> Iterator[None]:
    """A full disk, which Polars and DuckDB report as errors of their own, and with no place."""
    try:
        yield
    except Exception as error:
        if isinstance(error, LfcError) or os.strerror(errno.ENOSPC) not in str(error):
            raise
        raise LfcError(f"The disk of {place} is full. Make room, and run this again.") from error


@contextmanager
def _owning(folder: Path, timeout: float = -1) -> Iterator[None]:
    with FileLock(lock := folder.with_suffix(".lock"), timeout):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)
