"""False twins of true facts."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from operator import not_
from typing import NamedTuple

from kgload.rules.edge_index import Fact
from kgload.stores.base import Graph, Line
from lfc.retrieval.triple import Names, Ranking, Triple
from lfc.soundness.context_guard import implies_negative
from lfc.soundness.doubts import DoubtFinder
from lfc.suite.case import Origin
from lfc.suite.chains import find_intermediate_entities
from lfc.suite.drawing import first_accepted
from lfc.suite.facts import Draw
from lfc.suite.hard import Twin, generate_chain_ends, recombinations
from lfc.suite.kin import Kin
from lfc.suite.plan import Plan
from lfc.suite.selection import Selection
from lfc.suite.splits import in_split

MOST_LOOKUPS = 4000  # In the search for one twin.

type Prefix = tuple[int, int]  # A subject and a relation.


class _Pending(NamedTuple):
    """A draw whose twins are being found."""

    draw: Draw
    context: Ranking
    twins: dict[int, Twin]  # By the place of their fact.


class _Candidate(NamedTuple):
    pending: _Pending
    twin: Twin
    false_triples: list[Triple]  # The twin's own triple, and all that must be false with it.


class TwinSampler:
    def __init__(
        self, graph: Graph, origin: Origin, plan: Plan, only: Selection | None, doubts: DoubtFinder
    ) -> None:
        self._graph, self._origin, self._plan, self._only = graph, origin, plan, only
        self._kin = Kin(graph)
        self._doubts = doubts
        self._edges = doubts.rules.edges

    def twins(
        self, draws: Sequence[Draw], contexts: Sequence[Ranking], names: Names
    ) -> list[list[Twin] | None]:
        """For each draw, a twin for each of its facts; None if too little is false."""
        everyone = [
            _Pending(draw, context, {}) for draw, context in zip(draws, contexts, strict=True)
        ]
        pending, places = everyone, range(len(self._plan.facts))
        if self._plan.chained:
            pending = self._break_chains(pending, names)
        for place in places:
            waiting = [one for one in pending if place not in one.twins]
            self._find(waiting, place, [[]] * len(waiting), names)
            pending = [one for one in pending if place in one.twins]
        return [
            [one.twins[place] for place in places] if len(one.twins) == len(places) else None
            for one in everyone
        ]

    def _break_chains(self, pending: list[_Pending], names: Names) -> list[_Pending]:
        """Give each chain a false end, which neither its conclusion nor another path reaches."""
        chains = [one.draw.facts for one in pending]
        middles_by_chain: list[list[int] | None] = [[]] * len(chains)
        if self._plan.quantified:
            first_facts = [facts[0] for facts in chains]
            middles_by_chain = find_intermediate_entities(self._graph, first_facts, self._doubts)
        waiting = []
        excluded_prefixes = []
        for one, facts, middles in zip(pending, chains, middles_by_chain, strict=True):
            if middles is not None:
                prefixes = [(middle, facts[1].relation) for middle in middles]
                waiting.append(one)
                excluded_prefixes.append(
                    [facts[2][:2], *prefixes] if self._plan.closed else prefixes
                )
        self._find(waiting, 1, excluded_prefixes, names)
        broken = [one for one in waiting if one.twins]
        for draw, _, twins in broken if self._plan.closed else ():
            conclusion = draw.facts[2]._replace(object=twins[1].triple.object)
            twins[2] = twins[1]._replace(triple=conclusion)
        return broken

    def _find(
        self,
        waiting: list[_Pending],
        index: int,
        excluded_prefixes: list[list[Prefix]],
        names: Names,
    ) -> None:
        """Find twins for the facts at `index`.

        Args:
            excluded_prefixes: For each draw, prefixes that must be false with the twin's object.
        """

        def generate_candidates(one: _Pending, prefixes: list[Prefix]) -> Iterator[_Candidate]:
            twins = self._generate_twins(one, index, names, ends_chain=bool(prefixes))
            for twin in islice(twins, MOST_LOOKUPS // (1 + len(prefixes))):
                others = [Triple(*prefix, twin.triple.object) for prefix in prefixes]
                yield _Candidate(one, twin, [twin.triple, *others])

        streams = list(map(generate_candidates, waiting, excluded_prefixes, strict=True))
        # Checks by name query the store, and seldom fail: they run once on each stream's finalist.
        while streams:
            finalists = first_accepted(streams, self._accept_by_number)
            streams = list(compress(streams, finalists))
            candidates = list(filter(None, finalists))
            are_false = self._check_by_name(candidates)
            for candidate in compress(candidates, are_false):
                candidate.pending.twins[index] = candidate.twin
            streams = list(compress(streams, map(not_, are_false)))

    def _generate_twins(
        self, pending: _Pending, index: int, names: Names, ends_chain: bool
    ) -> Iterator[Twin]:
        def may_be_subject(entity: int) -> bool:
            return in_split(names.entities[entity].id, self._origin.split)

        fact = pending.draw.facts[index]
        rng = pending.draw.rng
        random_twins = (
            Twin(fact._replace(object=other), "random") for other in self._kin.of(fact, rng)
        )
        if self._origin.negatives != "hard":
            return random_twins
        hard = recombinations(fact, pending.context, may_be_subject, self._edges, rng)
        if ends_chain and self._plan.quantified:
            # The context must state the second half too, so that only the join tells it is false.
            chain_ends = generate_chain_ends(pending.draw.facts[0], fact, self._edges, rng)
            return chain(
                chain_ends, (t for t in hard if t.source == "object" and _shares_suffix(t))
            )
        if ends_chain:
            hard = (twin for twin in hard if twin.source == "object")
        elif only := self._only:
            hard = (twin for twin in hard if only.admits(twin.triple))
        return chain(hard, random_twins)

    def _accept_by_number(self, offers: list[tuple[int, _Candidate]]) -> list[bool]:
        """Accept the first sound candidate of each stream, and leave its others unchecked."""
        triples = [triple for _, candidate in offers for triple in candidate.false_triples]
        self._edges.get_keys([triple.subject for triple in triples], "outgoing")
        self._edges.prefetch([triple.object for triple in triples])
        finalists: dict[int, _Candidate] = {}
        for stream, candidate in offers:
            if stream not in finalists and self._is_sound(candidate):
                finalists[stream] = candidate
        return [finalists.get(stream) is candidate for stream, candidate in offers]

    def _check_by_name(self, candidates: list[_Candidate]) -> list[bool]:
        """Return whether each candidate is also false as it reads."""
        names = Names(self._graph, chain(*map(_list_triples, candidates)))
        false_lines = [self._list_false_lines(candidate, names) for candidate in candidates]
        distinct_lines = list(set(chain(*false_lines)))
        stored = set(compress(distinct_lines, self._graph.holds(distinct_lines)))
        return [
            stored.isdisjoint(lines) and self._reads_false(candidate, names)
            for candidate, lines in zip(candidates, false_lines, strict=True)
        ]

    def _is_sound(self, candidate: _Candidate) -> bool:
        pending, twin, false_triples = candidate
        if any(twin.triple == earlier.triple for earlier in pending.twins.values()):
            return False
        if self._plan.quantified and len(false_triples) > 1:
            false_triples = false_triples + _list_missing_first_halves(candidate)
        return all(map(self._doubts.is_sound_negative, map(self._to_fact, false_triples)))

    def _reads_false(self, candidate: _Candidate, names: Names) -> bool:
        """Whether the names are distinct, and the lines that a context must have allow it."""
        pending, twin, false_triples = candidate
        lines = list(map(names.line, false_triples))
        if any(subject == object for subject, _, object in lines):
            return False
        if any(lines[0] == names.line(earlier.triple) for earlier in pending.twins.values()):
            return False
        required = list(map(names.line, [*pending.draw.facts, *twin.context_triples]))
        return not implies_negative(required, lines, self._doubts)

    def _list_false_lines(self, candidate: _Candidate, names: Names) -> list[Line]:
        """No entities with these names may have these lines, nor a mirrored relation's reverse."""
        lines = list(map(names.line, candidate.false_triples))
        mirrored_relations = self._doubts.traits.mirrored_relations
        return lines + [line[::-1] for line in lines if line[1] in mirrored_relations]

    def _to_fact(self, triple: Triple) -> Fact:
        return Fact(triple.subject, self._graph.relations[triple.relation].name, triple.object)


def _shares_suffix(twin: Twin) -> bool:
    return twin.donor is not None and twin.donor[1:] == twin.triple[1:]


def _list_triples(candidate: _Candidate) -> list[Triple]:
    """Return every triple whose names are needed to check `candidate`."""
    pending, twin, false_triples = candidate
    earlier = [other.triple for other in pending.twins.values()]
    return [*false_triples, *earlier, *pending.draw.facts, *twin.context_triples]


def _list_missing_first_halves(candidate: _Candidate) -> list[Triple]:
    """For a chain r(a, b) with the false end s(b, c): r(a, x) for each s(x, c) in its context."""
    pending, twin, _ = candidate
    context = pending.context
    middles = set(context[(context[:, 1:] == twin.triple[1:]).all(axis=1), 0].tolist())
    if twin.donor:
        middles.add(twin.donor.subject)
    return [pending.draw.facts[0]._replace(object=middle) for middle in sorted(middles)]
