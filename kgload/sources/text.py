"""Opening a user's file, which may be compressed."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import msgspec

from kgload.errors import LfcError

COMPRESSED: dict[str, Any] = {".bz2": bz2, ".gz": gzip, ".xz": lzma, ".zst": zstd}


def unpacked(path: Path) -> Path:
    """Its name without the ending of a compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


@contextmanager
def reading(path: Path, encoding: str = "utf-8-sig", advice: str = "") -> Iterator[TextIO]:
    library = COMPRESSED.get(path.suffix.lower(), io)
    try:
        with library.open(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        name = encoding.removesuffix("-sig").upper()
        raise LfcError(f"{path} is not {name} text. Save it in UTF-8{advice}.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise LfcError(f"Cannot read {path}: {error}") from error


def json_objects(path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    """Each with the number of its line. A decimal stays as it was written."""
    decoder = msgspec.json.Decoder(dict[str, object], float_hook=str)
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield number, decoder.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise LfcError(
                    f"{path}, line {number}: expected one JSON object a line ({error})."
                    + (" To convert an array, run jq -c '.[]' on it." if line[0] == "[" else "")
                ) from error
