"""Cases about a graph, in whichever way the settings choose them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kgload.errors import LfcError
from kgload.progress import note
from kgload.stores.base import Graph
from kgload.stores.snapshot import load_into_memory
from lfc.inputs.statements import Given, read_statements
from lfc.inputs.wording import read_wording
from lfc.logic.families import Family, choose
from lfc.logic.formula import Variable
from lfc.retrieval.budget import Budget, TokenCounter
from lfc.retrieval.contexts import Contexts
from lfc.retrieval.phrasing import Phrasing
from lfc.retrieval.triple import Names
from lfc.settings import DEFAULT_CASES, SuiteSettings
from lfc.suite.build import SuiteBuilder
from lfc.suite.case import Case, Origin
from lfc.suite.given import FAMILY, GivenRows, laws_of
from lfc.suite.plan import Plan
from lfc.suite.selection import listed, select

MIN_SNAPSHOT_CASES = 200
TRIPLES_PER_CASE = 2500  # Reading this many triples in bulk takes as long as one case's queries.


class Drawn(NamedTuple):
    wanted: int
    cases: Iterator[Case]


class GraphCases:
    """Making one checks the settings against the graph, which needs no tokenizer and is quick."""

    def __init__(
        self,
        graph: Graph,
        settings: SuiteSettings,
        given: Sequence[Given] = (),
        least_facts: int = 1,
    ) -> None:
        self._graph, self._settings = graph, settings
        self._plan = Plan(choose(settings.families, settings.define), least_facts)
        wording = settings.wording
        self._phrasing = read_wording(Path(wording), graph) if wording else Phrasing()
        if settings.facts:
            given = read_statements(Path(settings.facts))[: settings.cases]
        self._given = GivenRows(graph, given) if given else None
        self._row_numbers: Sequence[int] = range(len(given))
        if self._given and settings.facts:
            _reject_unused_options(self._given, settings)
            self._row_numbers = _select_settled_rows(self._given)
        self._only = None
        if settings.relation or settings.entity:
            with graph.reading():
                self._only = select(graph, settings.relation, settings.entity)

    def draw(self, tokenizer: TokenCounter) -> Drawn:
        settings, graph, given = self._settings, self._graph, self._given
        case_count = len(self._row_numbers) if given else settings.cases or DEFAULT_CASES
        if case_count >= max(MIN_SNAPSHOT_CASES, graph.info.triples / TRIPLES_PER_CASE):
            graph = load_into_memory(graph)
        budget = Budget(settings.context_tokens, tokenizer, self._phrasing)
        contexts = Contexts(graph, settings, budget)
        origin = Origin.of(settings, tokenizer.name, contexts.encoder_name)
        origin = replace(origin, graph=graph.info.name, version=graph.info.version)
        if given is None:
            builder = SuiteBuilder(graph, origin, self._plan, contexts, self._only)
            return Drawn(case_count, builder.cases(case_count))

        return Drawn(case_count, self._given_cases(graph, given, origin, contexts))

    def _given_cases(
        self, graph: Graph, given: GivenRows, origin: Origin, contexts: Contexts
    ) -> Iterator[Case]:
        """Each row is asked as it stands. A file's true triples get the chosen families too."""
        left = dict.fromkeys(self._row_numbers)
        rows = {
            t: n for n in reversed(left) if self._settings.facts and (t := given.true_triple(n))
        }
        if triples := sorted(rows, key=rows.__getitem__):
            as_given = Family(lambda facts, _: laws_of(Variable(facts[0])), 1)
            plan = Plan({**self._plan.families, FAMILY: as_given})
            builder = SuiteBuilder(graph, origin, plan, contexts, listed(triples))
            names = Names(graph, triples)
            numbers = {names.ids(triple): rows[triple] for triple in triples}
            for case in builder.cases(len(triples)):
                first = case.atoms[0]
                del left[numbers.pop((first.subject, first.relation, first.object))]
                yield case
            if numbers:
                note(f"{len(numbers):,} true triples cannot make a case for the chosen families.")
        yield from given.cases(left, origin, contexts)


def _reject_unused_options(given: GivenRows, settings: SuiteSettings) -> None:
    if not any(map(given.true_triple, range(len(given.rows)))):
        reason = "no row of --facts is a stored triple without a context of its own"
        settings.reject_options(["families", "define", "negatives"], reason)
    if all(row.context is not None for row in given.rows):
        retriever = [] if settings.retriever == "none" else ["retriever"]
        reason = "every row of --facts has its own context"
        settings.reject_options(["hops", "context_tokens", *retriever], reason)


def _select_settled_rows(given: GivenRows) -> list[int]:
    """Return the numbers of the rows that have a label, their own or the graph's."""
    numbers = range(len(given.rows))
    doubts = {number: doubt for number in numbers if (doubt := given.find_doubt(number))}
    if doubts:
        number, doubt = next(iter(doubts.items()))
        message = (
            f"The graph does not settle {len(doubts):,} of {len(numbers):,} rows, which cannot be "
            f"scored. The first is {given.rows[number].record.place}, whose truth depends on "
            f"whether this rule holds: '{doubt}'. Add a label, or declare the rule with "
            "`kgload rules`, with a confidence of 1 or 0."
        )
        if len(doubts) == len(numbers):
            raise LfcError(message)
        note(message)
    return [number for number in numbers if number not in doubts]
