"""Drawing a case's true facts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, islice
from random import Random

from kgload.edges import Direction, unpack
from kgload.stores.base import Graph
from lfc.retrieval.triple import Names, Triple
from lfc.settings import Split
from lfc.suite.drawing import first_accepted, shuffled
from lfc.suite.selection import Selection
from lfc.suite.splits import in_split

POSITIONS_A_BATCH = 500
MOST_EMPTY_BATCHES = 200  # A graph may be all hubs, or have next to nothing in a split.
SPARE_FACTS = 1000


@dataclass
class Draw:
    """A case in the making. Its own generator keeps it the same whatever is drawn beside it."""

    facts: list[Triple]
    rng: Random


class FactSampler:
    def __init__(self, graph: Graph, split: Split, seed: int, only: Selection | None) -> None:
        self._graph, self._split, self._seed, self._only = graph, split, seed, only

    def draws(self) -> Iterator[Draw]:
        """Each starts with another fact."""
        for number, fact in enumerate(self._facts(Random(self._seed))):
            yield Draw([fact], Random(f"{self._seed} {number}"))

    def extend(self, draws: Sequence[Draw], size: int) -> list[Draw]:
        """Those that reach `size` facts. Each new one shares an entity with them if one can."""
        # A choice of too few facts to combine is made up from their neighbours.
        only = self._only if self._only and len(self._only.facts) >= size else None
        directions: tuple[Direction, ...] = "outgoing", "incoming"
        for count in range(1, size):
            waiting = [draw for draw in draws if len(draw.facts) == count]
            for direction in directions:
                streams = self._touching(waiting, direction)
                if only:
                    streams = [filter(only.admits, stream) for stream in streams]
                waiting = self._add_first_new(waiting, streams)
            self._add_first_new(waiting, [shuffled(self._spare, draw.rng) for draw in waiting])
        return [draw for draw in draws if len(draw.facts) == size]

    def _facts(self, rng: Random) -> Iterator[Triple]:
        return self._chosen(self._only, rng) if self._only else self._sampled(rng)

    def _chosen(self, only: Selection, rng: Random) -> Iterator[Triple]:
        places = range(len(only.facts))
        for batch in batched(places if only.listed else shuffled(places, rng), POSITIONS_A_BATCH):
            facts = list(map(Triple._make, only.facts[list(batch)].tolist()))
            entities = self._graph.entities(fact.subject for fact in facts)
            yield from (fact for fact in facts if in_split(entities[fact.subject].id, self._split))

    def _sampled(self, rng: Random) -> Iterator[Triple]:
        graph, seen, empty = self._graph, set[Triple](), 0
        for positions in batched(shuffled(range(graph.info.triples), rng), POSITIONS_A_BATCH):
            places = graph.locate(positions)
            entities = graph.entities(subject for subject, _ in places)
            places = [place for place in places if in_split(entities[place[0]].id, self._split)]
            edges = graph.outgoing(subject for subject, _ in places)
            empty += 1
            for subject, place in places:
                # A hub has more places than its sample has edges.
                fact = Triple(subject, *unpack(edges[subject][place % len(edges[subject])]))
                if fact not in seen:
                    seen.add(fact)
                    empty = 0
                    yield fact
            if empty == MOST_EMPTY_BATCHES:
                return

    @cached_property
    def _spare(self) -> list[Triple]:
        return list(islice(self._facts(Random(f"{self._seed} spare")), SPARE_FACTS))

    def _touching(self, draws: list[Draw], direction: Direction) -> list[Iterator[Triple]]:
        entities = Names(self._graph, (fact for draw in draws for fact in draw.facts)).entities
        ends = [
            sorted({end for fact in draw.facts for end in (fact.subject, fact.object)})
            for draw in draws
        ]
        if direction == "outgoing":
            ends = [[e for e in some if in_split(entities[e].id, self._split)] for some in ends]
        fetch = self._graph.outgoing if direction == "outgoing" else self._graph.incoming
        edges = fetch(end for some in ends for end in some)

        def stream(some: list[int], rng: Random) -> Iterator[Triple]:
            for end in shuffled(some, rng):
                for place in shuffled(range(len(edges[end])), rng):
                    relation, other = unpack(edges[end][place])
                    subject, object = (end, other) if direction == "outgoing" else (other, end)
                    yield Triple(subject, relation, object)

        return [stream(some, draw.rng) for some, draw in zip(ends, draws, strict=True)]

    def _add_first_new(self, draws: list[Draw], streams: list[Iterator[Triple]]) -> list[Draw]:
        """Gives the draws whose streams had nothing new in the split."""

        def accept(offers: list[tuple[int, Triple]]) -> list[bool]:
            involved = (fact for n, offer in offers for fact in (offer, *draws[n].facts))
            names = Names(self._graph, involved)
            return [
                in_split(names.entities[offer.subject].id, self._split)
                and names.line(offer) not in map(names.line, draws[n].facts)
                for n, offer in offers
            ]

        found = first_accepted(streams, accept)
        for draw, fact in zip(draws, found, strict=True):
            if fact:
                draw.facts.append(fact)
        return [draw for draw, fact in zip(draws, found, strict=True) if not fact]
