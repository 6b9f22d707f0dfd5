"""Chains of facts, for syllogisms and quantifiers: r(a, b), s(b, c) and perhaps t(a, c)."""

from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

import numpy as np

from kgload.edges import Edges, ends_of, relations_of, unpack
from kgload.stores.base import Graph
from lfc.retrieval.triple import Names, Triple
from lfc.settings import Split
from lfc.soundness.doubts import DoubtFinder
from lfc.suite.drawing import first_accepted, shuffled
from lfc.suite.facts import Draw
from lfc.suite.splits import in_split

MOST_MIDDLES = 200


def extend_to_chains(graph: Graph, draws: Sequence[Draw], split: Split, closed: bool) -> list[Draw]:
    """The draws whose fact starts a chain, each with the rest of one."""
    names = Names(graph, (draw.facts[0] for draw in draws))
    draws = [draw for draw in draws if in_split(names.entities[draw.facts[0].object].id, split)]
    edges = graph.outgoing(end for draw in draws for end in draw.facts[0][::2])

    def accept(offers: list[tuple[int, list[Triple]]]) -> list[bool]:
        entities = Names(graph, (fact for _, facts in offers for fact in facts)).entities
        stops = ((*facts[0][::2], facts[1].object) for _, facts in offers)
        return [len({entities[entity].name for entity in three}) == 3 for three in stops]

    streams = [
        _chains(first, edges[first.subject] if closed else None, edges[first.object], draw.rng)
        for draw in draws
        for first in draw.facts
    ]
    found = zip(draws, first_accepted(streams, accept), strict=True)
    return [Draw(facts, draw.rng) for draw, facts in found if facts]


def _chains(
    first: Triple, direct: Edges | None, onward: Edges, rng: Random
) -> Iterator[list[Triple]]:
    if direct is None:
        for place in shuffled(range(len(onward)), rng):
            yield [first, Triple(first.object, *unpack(onward[place]))]
        return
    onward = onward[np.isin(ends_of(onward), ends_of(direct))]
    # Best is a conclusion that carries one of the chain's relations along, as containment does.
    carried = np.isin(onward, direct) | np.isin(first.relation << 32 | ends_of(onward), direct)
    for some in onward[carried], onward[~carried]:
        for place in shuffled(range(len(some)), rng):
            second = Triple(first.object, *unpack(some[place]))
            relations = relations_of(direct[ends_of(direct) == second.object]).tolist()
            relation = max(relations, key=lambda r: r in (first.relation, second.relation))
            yield [first, second, Triple(first.subject, relation, second.object)]


def find_intermediate_entities(
    graph: Graph, first_facts: Sequence[Triple], doubts: DoubtFinder
) -> list[list[int] | None]:
    """For each r(a, b): every x for which r(a, x) may read true. None if they are too many."""
    lines = list(map(Names(graph, first_facts).line, first_facts))
    namesakes = graph.find("name", [line[0] for line in lines])
    doubts.rules.edges.prefetch(list(chain(*namesakes)))

    def find_middles(subjects: list[int], relation: str) -> list[int] | None:
        middles = set[int]()
        for subject in subjects:
            objects = doubts.find_possible_objects(subject, relation)
            if objects is None:
                return None
            middles |= objects
        return sorted(middles) if 0 < len(middles) <= MOST_MIDDLES else None

    return list(map(find_middles, namesakes, (line[1] for line in lines), strict=True))
