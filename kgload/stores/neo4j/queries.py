"""The named queries in cypher/."""

import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the folder inside the package; a checkout has it at the top.
FOLDER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"
STYLE = FOLDER / "browse" / "lfc.grass"


@cache
def query(name: str, label: str | None = None) -> str:
    """The text of cypher/NAME.cypher, with `label` written in for `$($label)`.

    Neo4j 5.26 runs a query whose label is a parameter, but scans every node to do so.
    """
    text = (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")
    if label is None:
        return text
    if not re.fullmatch(r"\w+", label, re.ASCII):
        raise ValueError(f"Not a label of ours: {label!r}")
    return text.replace("$($label)", label)
