"""Files of prompts."""

import tomllib
from pathlib import Path

import msgspec

from kgload.errors import LfcError
from kgload.sources.text import reading


def read_toml[Content](path: Path, kind: type[Content], what: str) -> Content:
    try:
        with reading(path) as file:
            return msgspec.convert(tomllib.loads(file.read()), kind)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise LfcError(f"{path} is not {what}: {error}.") from error
