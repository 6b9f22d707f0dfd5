"""A graph with changes laid over it. The stored graph is only read."""

from collections import defaultdict
from collections.abc import Iterable

from kgload.edges import HUB, Direction, unpack
from kgload.rules.edge_index import Fact
from kgload.stores.base import Graph

type Ends = dict[str, list[int]]  # By the relation's name.


class World:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._new: dict[str, int] = {}  # Entities that the graph lacks, numbered from -1 down.
        self._new_names: list[str] = []
        self._stored: dict[Direction, dict[int, Ends]] = {"outgoing": {}, "incoming": {}}
        self._added: dict[tuple[Direction, int], Ends] = defaultdict(dict)
        self._removed: set[Fact] = set()

    def new_entity(self, name: str) -> int:
        if name not in self._new:
            self._new_names.append(name)
            self._new[name] = -len(self._new_names)
        return self._new[name]

    def name(self, entity: int) -> str:
        if entity < 0:
            return self._new_names[-entity - 1]
        return self.graph.entities([entity])[entity].name

    def stored(self, entity: int, direction: Direction = "outgoing") -> Ends:
        """All of them, even for a hub: a value that is to be replaced must not be missed."""
        if entity not in (known := self._stored[direction]):
            self.fetch([entity], direction)
        return known[entity]

    def fetch(self, entities: Iterable[int], direction: Direction = "outgoing") -> None:
        graph, known = self.graph, self._stored[direction]
        wanted = [entity for entity in dict.fromkeys(entities) if entity not in known]
        known |= {entity: {} for entity in wanted}
        wanted = [entity for entity in wanted if entity >= 0]
        edges = getattr(graph, direction)(wanted)
        for entity in wanted:
            pairs: Iterable[tuple[int, int]] = map(unpack, edges[entity])
            if len(edges[entity]) >= HUB:
                own, other = ("subject", "object")[:: 1 if direction == "outgoing" else -1]
                around = graph.around([entity]).filter(**{own: entity})
                pairs = sorted(around.select("relation", other).rows())
            for name, end in dict.fromkeys((graph.relations[r].name, end) for r, end in pairs):
                known[entity].setdefault(name, []).append(end)

    def is_stored(self, fact: Fact) -> bool:
        return fact.object in self.stored(fact.subject).get(fact.relation, ())

    def add(self, fact: Fact) -> None:
        subject, relation, object = fact
        self._added["outgoing", subject].setdefault(relation, []).append(object)
        self._added["incoming", object].setdefault(relation, []).append(subject)

    def remove(self, fact: Fact) -> None:
        self._removed.add(fact)

    def relations(self, entity: int, direction: Direction = "outgoing") -> list[str]:
        return list(self.stored(entity, direction) | self._added[direction, entity])

    def facts(self, entity: int, relation: str, direction: Direction = "outgoing") -> list[Fact]:
        ends = self.stored(entity, direction).get(relation, [])
        found = (
            Fact(entity, relation, end) if direction == "outgoing" else Fact(end, relation, entity)
            for end in ends + self._added[direction, entity].get(relation, [])
        )
        return [fact for fact in found if fact not in self._removed]

    def is_sole(self, fact: Fact) -> bool:
        """Whether one can speak of "the" relation of its subject."""
        return self.facts(fact.subject, fact.relation) == [fact]
