"""From a user's ids and names to a graph's numbers, with suggestions when that fails."""

from collections.abc import Iterable

from kgload.edges import relations_of
from kgload.errors import LfcError
from kgload.lookup import (
    SUGGESTION_COUNT,
    RelationLookup,
    create_unknown_name_error,
    normalize_name,
)
from kgload.stores.base import Graph
from lfc.logic.parser import Mention
from lfc.retrieval.triple import Triple


class Lookup:
    def __init__(self, graph: Graph, entities: Iterable[str]) -> None:
        """Looks all of `entities` up at once."""
        self._graph = graph
        texts = list(dict.fromkeys(entities))
        found = zip(
            graph.find("id", texts),
            graph.find("name", [normalize_name(text) for text in texts]),
            graph.find("name", [normalize_name(text.replace("_", " ")) for text in texts]),
            strict=True,
        )
        self._entities = {
            text: next(filter(None, ways), []) for text, ways in zip(texts, found, strict=True)
        }
        self._relations = RelationLookup(graph)

    def entity(self, text: str) -> int:
        numbers = self._entities[text]
        if not numbers:
            raise self.unknown_entity(text)
        if len(numbers) > 1:
            ids = ", ".join(map(self._described, numbers[: 2 * SUGGESTION_COUNT]))
            raise LfcError(
                f"{len(numbers)} entities are called '{text}'. Give one by its id: {ids}."
            )
        return numbers[0]

    def relations(self, text: str) -> list[int]:
        """Several can share a name. They read alike, and so make the same facts true."""
        return self._relations.require_numbers(text)

    def relation_name(self, text: str) -> str:
        return self._graph.relations[self.relations(text)[0]].name

    def has_entity(self, text: str) -> bool:
        return bool(self._entities[text])

    def has_relation(self, text: str) -> bool:
        return bool(self._relations.find_numbers(text))

    def unknown_entity(self, text: str) -> LfcError:
        names = self._graph.names()["name"].unique().sort().to_list()
        return create_unknown_name_error(self._graph, "entity", text, names)

    def knows(self, mention: Mention) -> bool:
        ends = (self._entities[end] for end in mention[::2])
        return all(len(found) == 1 for found in ends) and self.has_relation(mention.relation)

    def triple(self, mention: Mention) -> Triple:
        subject, relations = self.entity(mention.subject), self.relations(mention.relation)
        if len(relations) > 1:
            own = set(relations_of(self._graph.outgoing([subject])[subject]).tolist())
            relations = sorted(relations, key=lambda relation: relation not in own)
        return Triple(subject, relations[0], self.entity(mention.object))

    def _described(self, number: int) -> str:
        graph = self._graph
        relations = dict.fromkeys(relations_of(graph.outgoing([number])[number]).tolist())
        hint = ", ".join(graph.relations[relation].name for relation in list(relations)[:3])
        return graph.entities([number])[number].id + (f" (has {hint})" if hint else "")
