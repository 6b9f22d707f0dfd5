"""Drawing cases from a graph."""

import gc
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice, tee
from random import Random

from kgload.errors import LfcError
from kgload.rules.rule_set import RuleSet
from kgload.stores.base import Graph, Line
from lfc.logic.families import twin_name
from lfc.retrieval.budget import Context
from lfc.retrieval.contexts import REFERENCE_HOPS, REFERENCE_LINES, Contexts
from lfc.retrieval.triple import Names, Triple
from lfc.soundness.context_guard import ContextGuard, implies_negative
from lfc.soundness.doubts import DoubtFinder
from lfc.suite.assemble import Proposition, assemble
from lfc.suite.case import Case, Origin
from lfc.suite.chains import extend_to_chains
from lfc.suite.facts import Draw, FactSampler
from lfc.suite.hard import Twin
from lfc.suite.plan import Plan
from lfc.suite.selection import Selection
from lfc.suite.twins import TwinSampler

LINES_A_BATCH = 80_000
MOST_FAILED_DRAWS = 50_000  # In a row. A large graph may have no chain at all.
MAX_DRAWS_WITHOUT_NEGATIVES = 2000  # In a row. Each costs a search through many candidates.


class TooSmallError(LfcError):
    """The graph has the facts for no case at all."""


class SuiteBuilder:
    def __init__(
        self, graph: Graph, origin: Origin, plan: Plan, contexts: Contexts, only: Selection | None
    ) -> None:
        self._graph, self._origin, self._plan, self._contexts = graph, origin, plan, contexts
        self._facts = FactSampler(graph, origin.split, origin.seed, only)
        self._doubts = DoubtFinder(RuleSet(graph), strict=True)
        self._twins = TwinSampler(
            graph, origin, plan, None if only is None or only.listed else only, self._doubts
        )
        self._only = only
        self._draws_without_negatives = 0

    def cases(self, wanted: int) -> Iterator[Case]:
        """That many, or as many as there are facts for. None is an error, but not for a list."""
        draws, left, failed = self._facts.draws(), wanted, 0
        size = max(1, LINES_A_BATCH // max(self._contexts.budget.most_lines, REFERENCE_LINES))
        with _heap_frozen():
            while (
                left
                and failed < MOST_FAILED_DRAWS
                and self._draws_without_negatives < MAX_DRAWS_WITHOUT_NEGATIVES
            ):
                with self._graph.reading(), _pause_garbage_collection():
                    batch = list(islice(draws, min(left + failed, size)))
                    cases = self._complete(batch, left)
                if not batch:
                    break
                left, failed = left - len(cases), 0 if cases else failed + len(batch)
                yield from cases
        if left == wanted and not (self._only and self._only.listed):
            raise self._too_small()

    def _complete(self, draws: list[Draw], most: int) -> list[Case]:
        """The cases of those draws for which the graph has enough true and false facts."""
        graph, plan, contexts = self._graph, self._plan, self._contexts
        if plan.chained:
            draws = extend_to_chains(graph, draws, self._origin.split, plan.closed)
        draws = self._facts.extend(draws, len(plan.facts))
        if not draws:
            return []
        reference = contexts.reference(tuple(tuple(draw.facts) for draw in draws))
        with ThreadPoolExecutor(1) as background:
            prefetched = background.submit(contexts.prefetch_costs, *reference)
            found = zip(draws, self._twins.twins(draws, *reference), strict=True)
            prefetched.result()
        whole = [(draw, twins) for draw, twins in found if twins][:most]
        self._draws_without_negatives = 0 if whole else self._draws_without_negatives + len(draws)
        if not whole:
            return []
        rankings = contexts.rank(tuple(tuple(draw.facts) for draw, _ in whole))
        names = Names(graph, chain(*(_triples(*pair) for pair in whole)))

        cases = []
        for (draw, twins), ranked in zip(whole, rankings, strict=True):
            layout = plan.layout(draw.rng)  # Before the shuffle, whose draws vary with the budget.
            stated = []
            for name, fact, (twin, source, *_) in zip(plan.facts, draw.facts, twins, strict=True):
                stated += [
                    Proposition(name, names.ids(fact), names.line(fact), True, "graph"),
                    Proposition(twin_name(name), names.ids(twin), names.line(twin), False, source),
                ]
            donors = list(map(names.line, self._donors(draw, twins)))
            context = self._fill_context(stated, donors, ranked, draw.rng)
            cases.append(assemble(self._origin, layout, stated, context, contexts.budget.phrasing))
        return cases

    def _fill_context(
        self, stated: list[Proposition], donors: list[Line], ranked: Iterable[Line], rng: Random
    ) -> Context:
        """Most contexts imply no negative, so the first attempt does without the guard."""
        true = [proposition.line for proposition in stated if proposition.label]
        negatives = [proposition.line for proposition in stated if not proposition.label]
        ranked, ranked_again = tee(ranked)
        context = self._contexts.fill(true, donors, ranked, rng)
        if not implies_negative(context.lines, negatives, self._doubts):
            return context
        admit = ContextGuard(negatives, self._doubts).admit
        true = list(filter(admit, true))
        return self._contexts.fill(true, filter(admit, donors), filter(admit, ranked_again), rng)

    def _donors(self, draw: Draw, twins: list[Twin]) -> list[Triple]:
        donors = [triple for twin in twins for triple in twin.context_triples]
        if self._origin.hops >= REFERENCE_HOPS or self._plan.quantified:
            return donors
        subjects = {fact.subject for fact in draw.facts}
        return [donor for donor in donors if subjects.intersection(donor[::2])]

    def _too_small(self) -> LfcError:
        plan, split, facts = self._plan, self._origin.split, len(self._plan.facts)
        remedies = {
            "use --split all": split != "all",
            "leave out syllogism and first-order": plan.chained,
            "use --families simple,not": facts > 1,
            "declare which relations are asymmetric or not transitive with `kgload rules`": True,
            "choose more facts": self._only is not None,
            "import more triples": self._only is None,
        }
        return TooSmallError(
            f"{'What was chosen of the' if self._only else 'The'} graph '{self._graph.info.name}' "
            f"is too small for {', '.join(plan.families)}: a case needs {facts} true and {facts} "
            f"false fact{'s' * (facts > 1)}{' that form a chain' * plan.chained}, from the split "
            f"'{split}'. To go on, {' or '.join(filter(remedies.get, remedies))}."
        )


@contextmanager
def _heap_frozen() -> Iterator[None]:
    """Or the collector spends a sixth of the time on the objects of torch and transformers."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """A batch allocates many containers, which each automatic collection would traverse."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _triples(draw: Draw, twins: list[Twin]) -> list[Triple]:
    return [*draw.facts, *(t for twin in twins for t in (twin.triple, *twin.context_triples))]
