import re
from collections.abc import Callable, Mapping

from kgload.stores.base import Line

PLACEHOLDER = re.compile(r"\{(subject|object)\}")


class Phrasing:
    """How a line is shown: `subject | relation | object`, unless its relation has a wording."""

    def __init__(self, templates: Mapping[str, str] | None = None) -> None:
        self.templates = templates or {}  # By the relation's name.
        # Most graphs have no wordings, and a suite has millions of lines.
        self.text: Callable[[Line], str] = self._worded if templates else " | ".join

    def _worded(self, line: Line) -> str:
        if line[1] not in self.templates:
            return " | ".join(line)
        ends = {"subject": line[0], "object": line[2]}
        return PLACEHOLDER.sub(lambda found: ends[found[1]], self.templates[line[1]])
