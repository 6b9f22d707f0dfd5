"""Cases for the triples and formulas that a user wrote."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, compress
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from kgload.rules.edge_index import Fact
from kgload.rules.rule_set import RuleSet
from kgload.stores.base import Graph, Line
from lfc.inputs.lookup import Lookup
from lfc.inputs.statements import Given
from lfc.logic.formula import Formula, Not, Variable, evaluate_partial, notation
from lfc.logic.laws import Law, composed, opposite
from lfc.logic.parser import parse_stored
from lfc.retrieval.contexts import Contexts
from lfc.retrieval.triple import Names, Triple
from lfc.soundness.doubts import DoubtFinder
from lfc.suite.assemble import Proposition, assemble
from lfc.suite.case import Case, Origin
from lfc.suite.plan import Layout

FAMILY = "given"
ROWS_A_BATCH = 50


class GraphTruth(NamedTuple):
    """What a graph says about one triple."""

    label: bool | None
    premises: Sequence[Line] = ()  # If declared rules derive it.
    doubt: str | None = None  # If it has no label: the rule by which it may be true.


class GivenRows:
    """Looks every name up at once, so that a mistake in any row shows before the work starts."""

    def __init__(self, graph: Graph, rows: Sequence[Given]) -> None:
        self._graph, self.rows = graph, rows
        with graph.reading():
            mentions = (m for row in rows for m in row.statement.mentions.values())
            lookup = Lookup(graph, (end for mention in mentions for end in mention[::2]))
            self._triples = [_resolved(row, lookup) for row in rows]
            triples = list({triple for some in self._triples for triple in some})
            self._names = Names(graph, triples)
            self._truths = self._find_truths(triples)

    def true_triple(self, number: int) -> Triple | None:
        """The row's triple, if it is simply one that the graph has."""
        row = self.rows[number]
        is_plain = isinstance(row.statement.formula, Variable) and row.context is None
        if is_plain and row.label is not False:
            (triple,) = self._triples[number]
            return triple if self._truths[triple] == GraphTruth(True) else None
        return None

    def find_doubt(self, number: int) -> str | None:
        """If neither its label nor the graph settles row `number`, return a rule in question."""
        row = self.rows[number]
        truths = self._get_atom_truths(number)
        labels = {name: truth.label for name, truth in truths.items()}
        if row.label is not None or evaluate_partial(row.statement.formula, labels) is not None:
            return None
        return next(truth.doubt for truth in truths.values() if truth.doubt)

    def cases(self, numbers: Iterable[int], origin: Origin, contexts: Contexts) -> Iterator[Case]:
        retriever = "none" if origin.retriever == "none" else "given"
        own_context_origin = replace(
            origin, retriever=retriever, hops=0, context_tokens=0, encoder=""
        )
        for batch in batched(numbers, ROWS_A_BATCH):
            retrieved = [number for number in batch if self.rows[number].context is None]
            with self._graph.reading():
                groups = tuple(tuple(self._triples[number]) for number in retrieved)
                ranked = dict(zip(retrieved, contexts.rank(groups) if groups else [], strict=True))
            for number in batch:
                row = self.rows[number]
                stated = self._stated(row, self._triples[number])
                if row.context is None:
                    evidence = (line for p in stated if p.label for line in p.premises or [p.line])
                    rng = Random(f"{origin.seed} {number}")
                    context = contexts.fill(list(dict.fromkeys(evidence)), [], ranked[number], rng)
                else:
                    context = contexts.budget.verbatim([] if retriever == "none" else row.context)
                layout = Layout().add(FAMILY, laws_of(row.statement.formula))
                row_origin = origin if row.context is None else own_context_origin
                case = assemble(row_origin, layout, stated, context, contexts.budget.phrasing)
                yield _relabel_case(case, row, self._get_atom_truths(number))

    def _find_truths(self, triples: list[Triple]) -> dict[Triple, GraphTruth]:
        graph = self._graph
        doubts = DoubtFinder(RuleSet(graph), strict=False)
        is_stored = graph.holds(list(map(self._names.line, triples)))
        truths = dict.fromkeys(compress(triples, is_stored), GraphTruth(True))
        for batch in batched((t for t in triples if t not in truths), ROWS_A_BATCH):
            doubts.rules.edges.prefetch([entity for triple in batch for entity in triple[::2]])
            for triple in batch:
                fact = Fact(triple.subject, graph.relations[triple.relation].name, triple.object)
                if proof := doubts.prove(fact):
                    entities = graph.entities(end for premise in proof for end in premise[::2])
                    premises = [(entities[s].name, r, entities[o].name) for s, r, o in proof]
                    truths[triple] = GraphTruth(True, premises)
                elif doubt := doubts.find_doubt(fact):
                    truths[triple] = GraphTruth(None, doubt=doubt.text)
                else:
                    truths[triple] = GraphTruth(False)
        return truths

    def _get_atom_truths(self, number: int) -> dict[str, GraphTruth]:
        names = self.rows[number].statement.mentions
        if not (triples := self._triples[number]):
            return dict.fromkeys(names, GraphTruth(None))
        return {name: self._truths[triple] for name, triple in zip(names, triples, strict=True)}

    def _stated(self, row: Given, triples: list[Triple]) -> list[Proposition]:
        mentions, names = row.statement.mentions, self._names
        if not triples:
            return [Proposition(name, m, m, False, "given") for name, m in mentions.items()]
        return [
            Proposition(name, names.ids(triple), names.line(triple), bool(label), "given", premises)
            for name, triple in zip(mentions, triples, strict=True)
            for label, premises, _ in [self._truths[triple]]
        ]


def laws_of(formula: Formula) -> Iterator[Law]:
    if not isinstance(formula, Variable):
        yield composed(formula)
    yield opposite(formula, Not(formula))._replace(scored=(formula,))


def _resolved(row: Given, lookup: Lookup) -> list[Triple]:
    """A row with its own label and context may be about things that the graph lacks."""
    mentions = row.statement.mentions.values()
    if row.label is not None and row.context is not None and not all(map(lookup.knows, mentions)):
        return []
    with row.record.blamed():
        return list(map(lookup.triple, mentions))


def _relabel_case(case: Case, row: Given, truths: dict[str, GraphTruth]) -> Case:
    """Apply the row's own label, and remove the labels that the graph does not settle."""
    formula, own = row.statement.formula, dict[str, bool]()
    if row.label is not None:
        own = {notation(formula): row.label, notation(Not(formula)): not row.label}
    # A user's context may be prose. With a label, they vouch that it settles the formula.
    settled = own if row.context and case.context else {}
    labels = {name: truth.label for name, truth in truths.items()}
    atoms = [
        replace(atom, label=own.get(atom.name, labels[atom.name]), doubt=truths[atom.name].doubt)
        for atom in case.atoms
    ]
    questions = [
        replace(
            question,
            label=own.get(
                question.formula, evaluate_partial(parse_stored(question.formula), labels)
            ),
            supported=settled.get(question.formula, question.supported),
        )
        for question in case.questions
    ]
    counted = [] if row.context else [atom for atom in atoms if atom.label]
    evidence = {
        "evidence_needed": len(counted),
        "evidence_found": sum(a.supported for a in counted),
    }
    return replace(case, atoms=atoms, questions=questions, **evidence)
