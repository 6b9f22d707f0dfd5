"""Finding a graph's relations by a user's text, and suggesting names when a lookup fails."""

import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz, process, utils

from kgload.errors import LfcError
from kgload.stores.base import Graph

SUGGESTION_COUNT = 5


class RelationLookup:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._numbers_by_id = {relation.id: n for n, relation in enumerate(graph.relations)}

    def find_numbers(self, text: str) -> list[int]:
        """Return the relation whose id is `text`, else all whose name it is."""
        if text in self._numbers_by_id:
            return [self._numbers_by_id[text]]
        named = self._graph.relations_named
        spaced = normalize_name(text.replace("_", " "))
        return named.get(normalize_name(text)) or named.get(spaced, [])

    def require_numbers(self, text: str) -> list[int]:
        if numbers := self.find_numbers(text):
            return numbers
        raise create_unknown_name_error(
            self._graph, "relation", text, [*self._graph.relations_named]
        )


def create_unknown_name_error(graph: Graph, kind: str, text: str, names: Sequence[str]) -> LfcError:
    nearest = process.extract(
        text, names, scorer=fuzz.WRatio, processor=utils.default_process, limit=SUGGESTION_COUNT
    )
    return LfcError(
        f"The graph '{graph.info.name}' has no {kind} '{text}'. "
        f"The nearest names are: {'; '.join(name for name, _, _ in nearest)}."
    )


def normalize_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("|", "¦").split())
