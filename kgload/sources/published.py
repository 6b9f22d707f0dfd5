"""Files that are published: found in KGLOAD_DATA, or downloaded."""

import gzip
import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kgload.download import Remote, download_all
from kgload.errors import LfcError
from kgload.files import home, replacing
from kgload.progress import note

GITHUB = "https://raw.githubusercontent.com"


def offline_folder(name: str) -> Path | None:
    root = os.environ.get("KGLOAD_DATA")
    return Path(root).expanduser() / name if root else None


def downloads(name: str) -> Path:
    return home() / "downloads" / name


@dataclass(frozen=True)
class Files:
    folder: str  # Under KGLOAD_DATA, and under the folder of downloads.
    address: str
    checksums: Mapping[str, str | None]

    def offline(self) -> list[Path] | None:
        """The files in KGLOAD_DATA, plain or gzipped, if it has them all."""
        if not (folder := offline_folder(self.folder)):
            return None
        paths = [
            folder / (name if (folder / name).exists() else f"{name}.gz") for name in self.checksums
        ]
        if not all(path.exists() for path in paths):
            return None
        for path, checksum in zip(paths, self.checksums.values(), strict=True):
            if checksum and _sha256(path) != checksum:
                raise LfcError(
                    f"{path} is corrupt or changed: its checksum does not match. Replace it, or "
                    "unset KGLOAD_DATA to download it. To use it as it is, import it by its path."
                )
        return paths

    def fetch(self) -> list[Path]:
        remotes = [
            Remote(name, f"{GITHUB}/{self.address}/{name}", checksum)
            for name, checksum in self.checksums.items()
        ]
        advice = f"Or set KGLOAD_DATA to a folder that has {', '.join(self.checksums)} in "
        return self.offline() or download_all(
            remotes, downloads(self.folder), self.folder, f"{advice}{self.folder}/."
        )


def _sha256(path: Path) -> str | None:
    with (
        suppress(gzip.BadGzipFile, EOFError, zlib.error),
        gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file,
    ):
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def unzip(archive: Remote, names: Sequence[str], folder: Path, advice: str) -> None:
    """Keep only these files of an archive, in whichever of its folders they are."""
    if all((folder / name).exists() for name in names):
        return
    (path,) = download_all([archive], folder, archive.name, advice)
    note(f"Unpacking {archive.name}...")
    try:
        with zipfile.ZipFile(path) as packed:
            members = {Path(member).name: member for member in packed.namelist()}
            for name in names:
                with packed.open(members[name]) as source, replacing(folder / name) as file:
                    shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise LfcError(f"{path} is damaged, or lacks a file ({error}). Remove it.") from error
    path.unlink()
