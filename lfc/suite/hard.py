"""Candidates for a hard twin, which may yet turn out to be true."""

from collections.abc import Callable, Iterator
from itertools import compress, islice
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgload.rules.edge_index import EdgeIndex
from lfc.retrieval.triple import Ranking, Triple
from lfc.suite.case import Source
from lfc.suite.drawing import shuffled

SUBJECT, RELATION, OBJECT = range(3)
PARTS: tuple[Source, ...] = ("subject", "relation", "object")
MAX_LIKELY_CANDIDATES = 2  # Of each kind.
MAX_REMOTE_DONORS = 16
MAX_REMOTE_CHAINS = 32


class Twin(NamedTuple):
    triple: Triple
    source: Source
    donor: Triple | None = None  # The context's line that it borrows a part from.
    lead_in: Triple | None = None  # For a chain's false end: a line that leads to the donor.

    @property
    def context_triples(self) -> list[Triple]:
        """The lines that its context needs in order to make it hard."""
        return [triple for triple in (self.donor, self.lead_in) if triple]


def recombinations(
    fact: Triple,
    context: Ranking,
    may_be_subject: Callable[[int], bool],
    edges: EdgeIndex,
    rng: Random,
) -> Iterator[Twin]:
    """The fact reversed, or with one part from another line. Likely-looking ones come first.

    After those come donors of the same relation from outside `context`, which will join it.
    """
    subject, relation, object = fact
    same_relation = _select_columns(context, context[:, RELATION] == relation)

    def borrowing(part: int, columns: list[list[int]], source: int | None = None) -> Iterator[Twin]:
        """With `part` taken from the same part of a line in `columns`, or from its `source`."""
        values = columns[part if source is None else source]
        candidates = set(values)
        candidates.discard(fact[part])
        if candidates and part != RELATION:
            candidates -= find_linked(part)
        for value in shuffled(sorted(candidates), rng):
            if part != SUBJECT or may_be_subject(value):
                twin = Triple._make([*fact[:part], value, *fact[part + 1 :]])
                index = values.index(value)
                yield Twin(twin, PARTS[part], Triple._make([column[index] for column in columns]))

    def find_linked(part: int) -> set[int]:
        """Values that the context links to the rest of the fact, by one line or a path of two."""
        anchor = OBJECT if part == SUBJECT else SUBJECT
        starts = same_relation[anchor]
        stated = set(compress(same_relation[part], map(fact[anchor].__eq__, starts)))
        return stated.union(compress(same_relation[part], map(stated.__contains__, starts)))

    def swap_relation() -> Iterator[Twin]:
        # A stored reverse would put every other relation between the two entities in doubt.
        if not edges.find_relations(object, subject):
            same_entity = (context[:, SUBJECT] == subject) | (context[:, OBJECT] == object)
            yield from borrowing(RELATION, _select_columns(context, same_entity))

    reverse = (
        [Twin(Triple(object, relation, subject), "reversed")] if may_be_subject(object) else []
    )
    # The weights make up for how often each kind is possible.
    likely = [
        (6, borrowing(OBJECT, same_relation)),
        (4, borrowing(SUBJECT, same_relation)),
        (2, iter(reverse)),
        (1, swap_relation()),
    ]
    for _, twins in sorted(likely, key=lambda kind: -(rng.random() ** (1 / kind[0]))):
        yield from islice(twins, MAX_LIKELY_CANDIDATES)
    sampled_subjects, sampled_objects = edges.get_sample(edges.graph.relations[relation].name)
    for index in islice(shuffled(range(len(sampled_objects)), rng), MAX_REMOTE_DONORS):
        donor = Triple(int(sampled_subjects[index]), relation, int(sampled_objects[index]))
        yield Twin(fact._replace(object=donor.object), "object", donor)
    all_lines = context.T.tolist()
    for part in shuffled((SUBJECT, RELATION, OBJECT), rng):
        yield from borrowing(part, all_lines)
    yield from borrowing(OBJECT, all_lines, SUBJECT)
    yield from borrowing(SUBJECT, all_lines, OBJECT)


def generate_chain_ends(
    first: Triple, second: Triple, edges: EdgeIndex, rng: Random
) -> Iterator[Twin]:
    """For the chain r(a, b) and s(b, c), take s(b, z) from another chain r(x, y) and s(y, z).

    With both chains in the context, only the join from `a` shows that it does not reach z.
    """
    first_name, second_name = (edges.graph.relations[t.relation].name for t in (first, second))
    starts, middles = (ends.tolist() for ends in edges.get_sample(first_name))
    edges.get_keys(middles, "outgoing")
    for index in islice(shuffled(range(len(middles)), rng), MAX_REMOTE_CHAINS):
        if ends := edges.get_neighbors(middles[index], second_name, "outgoing"):
            donor = Triple(middles[index], second.relation, next(shuffled(ends, rng)))
            lead_in = Triple(starts[index], first.relation, middles[index])
            yield Twin(second._replace(object=donor.object), "object", donor, lead_in)


def _select_columns(lines: Ranking, mask: NDArray[np.bool_]) -> list[list[int]]:
    return list(lines.compress(mask, axis=0).T.tolist())
