"""How a source is read. Fields are named after the options of `kgload import`."""

import codecs
import math
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kgload.errors import LfcError, require

FORMATS_BY_OPTION = {
    **dict.fromkeys(["header", "skip", "delimiter", "encoding"], ("a table",)),
    **dict.fromkeys(["columns", "min_confidence"], ("a table", "JSON or Parquet")),
    "language": ("RDF",),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    names: Path | None = None
    types: Path | None = None
    hierarchy: Path | None = None
    columns: Sequence[str] = ()  # Titles, or numbers from 1.
    header: bool | None = None
    skip: int = 0
    delimiter: str | None = None
    encoding: str = "utf-8"
    language: str = "en"
    without: Sequence[str] = ()
    sample: int | None = None
    ignore_column: Sequence[str] = ()  # Titles of qualifiers that are not to be applied.
    min_confidence: float | None = None
    is_configurable: bool = True  # False for a command without these: no message may suggest one.

    def __post_init__(self) -> None:
        distinct = {column.lower() for column in self.columns} - {"", "0"}
        require(
            {
                "--columns takes those of subject, relation and object, as in 'from,kind,to' or "
                "'1,3,2'": len(self.columns) == len(distinct) and len(distinct) in (0, 3),
                "With --no-header, give --columns by their numbers": (
                    self.header is not False or self.places or not self.columns
                ),
                "--delimiter takes one character other than a quote, or the word tab": (
                    self.delimiter is None
                    or (len(self.delimiter) == 1 and self.delimiter not in '"\r\n')
                ),
                f"There is no encoding '{self.encoding}'. Try cp1252 or utf-16": self.codec,
                "--min-confidence takes a finite number": math.isfinite(self.min_confidence or 0),
            }
        )

    def validate_formats(self, formats: Set[str]) -> None:
        """Reject an option that applies to none of the `formats` that the source has."""
        for option, supported in FORMATS_BY_OPTION.items():
            is_given = getattr(self, option) not in (getattr(DEFAULTS, option), [])
            if is_given and formats.isdisjoint(supported):
                raise LfcError(
                    f"--{option.replace('_', '-')} applies only to triples in "
                    f"{', '.join(supported)}, and this source has none. Leave it out."
                )

    @property
    def details(self) -> list[tuple[str, Path]]:
        given = {"names": self.names, "types": self.types, "hierarchy": self.hierarchy}
        return [(kind, path) for kind, path in given.items() if path]

    @property
    def places(self) -> list[int]:
        """Of the columns, from 0, if they are given by number."""
        numbered = all(column.isdecimal() for column in self.columns)
        return [int(column) - 1 for column in self.columns] if numbered else []

    @property
    def codec(self) -> str:
        with suppress(LookupError):
            "".encode(self.encoding)  # Not every codec is one of text.
            name = codecs.lookup(self.encoding).name
            return "utf-8-sig" if name == "utf-8" else name
        return ""


DEFAULTS = ReadOptions()
NO_OPTIONS = ReadOptions(is_configurable=False)
