"""Facts that have nothing to do with an edit, and how many of them it costs a model."""

from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import closing
from itertools import batched, chain, islice, product
from random import Random
from typing import NamedTuple

from kgload.edges import relations_of, unpack
from kgload.rules.edge_index import Fact
from kgload.stores.base import Graph, Line
from lfc.asking.asker import Consultant
from lfc.deduction.claims import says
from lfc.editing.questions import question
from lfc.models.task import Decoding, Task
from lfc.results.rate import Rate
from lfc.settings import ModelSettings
from lfc.soundness.doubts import DoubtFinder
from lfc.suite.drawing import shuffled

DRAWS_A_PROBE = 20
REPLYING = Task.writing(Decoding(most_tokens=24, stop=("\n",)))


class Disturbance(NamedTuple):
    asked: int
    lost: Rate  # Of those that were known before.

    @property
    def known(self) -> int:
        return self.lost.trials


def unrelated(graph: Graph, touched: Container[str], count: int, seed: int) -> list[Line]:
    """Each is its subject's only fact of that relation, and its subject is not `touched`."""
    found: dict[tuple[str, str], Line] = {}
    positions = islice(shuffled(range(graph.info.triples), Random(seed)), DRAWS_A_PROBE * count)
    for some in batched(positions, max(count, 1)):
        places = graph.locate(some)
        edges = graph.outgoing(subject for subject, _ in places)
        sole = [
            (subject, *unpack(edge))
            for subject, place in places
            for edge in edges[subject][place : place + 1]
            if (relations_of(edges[subject]) == unpack(edge)[0]).sum() == 1
        ]
        entities = graph.entities(end for triple in sole for end in triple[::2])
        for subject, relation, object in sole:
            line = entities[subject].name, graph.relations[relation].name, entities[object].name
            # A reply that only repeats the question must not count as knowledge.
            if line[0] not in touched and not says(question(*line[:2]), line[2]):
                found.setdefault(line[:2], line)
        if len(found) >= count:
            break
    return list(found.values())[:count]


def sample_negatives(lines: Sequence[Line], doubts: DoubtFinder, seed: int) -> dict[Line, Line]:
    """Map each of `lines` to a sound negative with another one's object, if there is one."""
    graph = doubts.rules.edges.graph
    names = list({name for line in lines for name in line[::2]})
    numbers = dict(zip(names, graph.find("name", names), strict=True))
    doubts.rules.edges.prefetch(list(chain(*numbers.values())))
    objects_by_relation = defaultdict(list)
    for _, relation, object in lines:
        objects_by_relation[relation].append(object)

    def is_sound(line: Line) -> bool:
        facts = (Fact(s, line[1], o) for s, o in product(numbers[line[0]], numbers[line[2]]))
        return all(map(doubts.is_sound_negative, facts))

    rng = Random(seed)
    negatives = {}
    for line in lines:
        objects = islice(shuffled(objects_by_relation[line[1]], rng), DRAWS_A_PROBE)
        if negative := next(filter(is_sound, ((*line[:2], object) for object in objects)), None):
            negatives[line] = negative
    return negatives


def known(probes: Sequence[Line], model: Consultant) -> list[Line]:
    asked = [question(subject, relation) for subject, relation, _ in probes]
    replies = model.texts(asked, REPLYING, "Asking about unrelated facts")
    return [line for line, reply in zip(probes, replies, strict=True) if says(reply, line[2])]


def known_by(probes: Sequence[Line], settings: ModelSettings) -> list[Line]:
    with closing(Consultant(settings)) as model:
        return known(probes, model)


def disturbance(asked: int, before: Sequence[Line], after: Container[Line]) -> Disturbance:
    return Disturbance(asked, Rate.of([line not in after] for line in before))
