"""The retrievers, behind one interface."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from random import Random

import numpy as np

from kgload.arrays import sort_distinct
from kgload.stores.base import Graph, Line
from lfc.retrieval.budget import Budget, Context
from lfc.retrieval.hops import HopRetriever, take_turns
from lfc.retrieval.triple import Names, Ranking, Triple
from lfc.settings import SuiteSettings

# Twins are drawn against this context. It is measured in lines, so that every retriever, budget and
# tokenizer gets the same questions. No 1,000 tokens hold more.
REFERENCE_HOPS = 2
REFERENCE_LINES = 167
TYPICAL_LINE_TOKENS = 12
MOST_COMPARED = 5000  # Triples within the hops whose vectors are compared with one fact's.

type Groups = tuple[tuple[Triple, ...], ...]  # The facts of each case.


class Contexts:
    def __init__(self, graph: Graph, settings: SuiteSettings, budget: Budget) -> None:
        self._graph, self._settings, self.budget = graph, settings, budget
        self._hops = HopRetriever(graph)
        # By default the reference is also the context, and is then ranked once.
        self._by_hops = lru_cache(1)(self._rank_by_hops)
        self.encoder_name = ""
        if "embeddings" in settings.retriever:
            from kgload.vectors.embed import searchable

            self._index, self._encoder = searchable(graph)
            self.encoder_name = self._encoder.name

    def reference(self, groups: Groups) -> tuple[list[Ranking], Names]:
        return self._by_hops(groups, REFERENCE_HOPS, REFERENCE_LINES)

    def prefetch_costs(self, rankings: list[Ranking], names: Names) -> None:
        """Count the tokens of the names that are likely to reach the contexts of `rankings`."""
        if self._settings.retriever == "hops":
            row_count = self.budget.tokens // TYPICAL_LINE_TOKENS
            rows = np.concatenate([ranking[:row_count] for ranking in rankings])
            subjects, objects = (
                [names.entities[entity].name for entity in sort_distinct(rows[:, column]).tolist()]
                for column in (0, 2)
            )
            self.budget.prefetch_costs(subjects, objects)

    def rank(self, groups: Groups) -> Sequence[Iterable[Line]]:
        """Each case's lines, best first. Its facts take turns, and so share the budget."""
        settings, depth = self._settings, self.budget.most_lines
        if settings.retriever == "none":
            return [()] * len(groups)
        if settings.retriever == "hops":
            rankings, names = self._by_hops(groups, settings.hops, max(depth, REFERENCE_LINES))
            return list(map(names.lines, rankings))
        facts = list(chain(*groups))
        texts = map(" | ".join, map(Names(self._graph, facts).line, facts))
        queries = self._encoder.encode(list(texts))
        found: Iterator[list[str]]
        if settings.retriever == "embeddings":
            found = iter(self._index.nearest(queries, depth))
        else:
            found = (
                self._nearest_within_hops(*pair)[:depth]
                for pair in zip(facts, queries, strict=True)
            )
        turns = (chain(*zip_longest(*islice(found, len(group)))) for group in groups)
        return [[_line(text) for text in texts if text] for texts in turns]

    def fill(
        self, true: list[Line], donors: Iterable[Line], ranked: Iterable[Line], rng: Random
    ) -> Context:
        """Hop retrieval is sure of the true facts, and of the lines that make their twins hard."""
        if self._settings.retriever.startswith("hops"):
            return self.budget.fill(true, chain(donors, ranked), rng)
        return self.budget.fill([], ranked, rng)

    def _rank_by_hops(self, groups: Groups, hops: int, depth: int) -> tuple[list[Ranking], Names]:
        facts = list(chain(*groups))
        rankings = iter(self._hops.rank(facts, hops, depth))
        ranked = [take_turns(list(islice(rankings, len(group)))) for group in groups]
        return ranked, Names(self._graph, facts, *ranked)

    def _nearest_within_hops(self, fact: Triple, query: np.ndarray) -> list[str]:
        (ranking,) = self._hops.rank([fact], self._settings.hops, MOST_COMPARED)
        lines = Names(self._graph, [], ranking).lines(ranking)
        texts = list(dict.fromkeys(map(" | ".join, lines)))
        order = np.argsort(-self._index.similarities(query, texts), kind="stable")
        return [texts[place] for place in order]


def _line(text: str) -> Line:
    subject, relation, object = text.split(" | ")
    return subject, relation, object
