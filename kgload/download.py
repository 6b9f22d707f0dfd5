"""Checksummed downloads."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pooch
from pooch.hashes import hash_matches

from kgload.errors import LfcError
from kgload.progress import Advance, progress

CONNECTIONS = 8


class Remote(NamedTuple):
    name: str
    url: str
    checksum: str | None  # SHA-256, unless it starts with md5:


def download_all(files: Sequence[Remote], folder: Path, title: str, advice: str) -> list[Path]:
    """Fetch the files that `folder` lacks or holds damaged. A bad download is never kept."""
    pooch.get_logger().setLevel(logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / file.name for file in files]
    missing = [
        file
        for file, path in zip(files, paths, strict=True)
        if not (path.exists() and hash_matches(path, file.checksum))
    ]
    if missing:
        with (
            progress(f"Downloading {title}", len(missing)) as advance,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):
            list(pool.map(lambda file: _download(file, folder, _Share(advance), advice), missing))
    return paths


class _Share:
    """One file's step of the common bar, filled as its bytes come. pooch expects tqdm's methods."""

    def __init__(self, advance: Advance) -> None:
        self.total, self._shown, self._advance = 0, 0.0, advance

    def update(self, size: int) -> None:
        self._fill(size / self.total if self.total else 0)

    def reset(self) -> None:
        """pooch calls this before it fills the bar a last time."""

    def close(self) -> None:
        self._fill(1)

    def _fill(self, part: float) -> None:
        part = min(part, 1 - self._shown)
        self._shown += part
        self._advance(part)


def _download(file: Remote, folder: Path, share: _Share, advice: str) -> None:
    shelf = pooch.create(
        folder,
        "",
        registry={file.name: file.checksum},
        urls={file.name: file.url},
        retry_if_failed=2,
    )
    try:
        shelf.fetch(file.name, downloader=pooch.HTTPDownloader(share, chunk_size=1 << 16))
    except OSError as error:
        raise LfcError(
            f"Could not download {file.url} ({type(error).__name__}). "
            f"Check the connection and try again. {advice}"
        ) from error
    except ValueError as error:
        raise LfcError(
            f"The download of {file.url} is corrupt: its checksum does not match, "
            f"so it was discarded. Try again. {advice}"
        ) from error
