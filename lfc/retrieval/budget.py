"""Fitting ranked lines into a number of tokens."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from random import Random
from typing import NamedTuple, Protocol

from kgload.errors import LfcError
from kgload.stores.base import Line
from lfc.retrieval.phrasing import Phrasing

SHORTEST_LINE = 6  # Tokens: three names, two bars and the line break.
MISSES = 3  # Lines that may turn out too long before a context counts as full.
CACHED_NAMES = 500_000
# A token that could reach from one part of "subject" " | relation |" " object\n" into the next.
SPANS_A_SEAM = re.compile(r"\S \||\S \Z|\| |\n\S")


class TokenCounter(Protocol):
    name: str

    def count(self, text: str) -> int: ...

    def count_batch(self, texts: Sequence[str]) -> list[int]: ...

    def vocabulary(self) -> Iterable[str]: ...


class Context(NamedTuple):
    lines: list[Line]
    texts: list[str]
    tokens: int


class _CostTable(dict[str, int]):
    """The tokens that each name adds to a line, measured after the text `anchor`.

    A dictionary lookup takes half the time of `functools.lru_cache`.
    """

    def __init__(self, counter: TokenCounter, anchor: str, render: Callable[[str], str]) -> None:
        self._counter = counter
        self._anchor = anchor
        self._anchor_cost = counter.count(anchor)
        self._render = render

    def __missing__(self, name: str) -> int:
        self[name] = self._counter.count(self._anchor + self._render(name)) - self._anchor_cost
        return self[name]

    def prefetch(self, names: Iterable[str]) -> None:
        missing = list(set(names).difference(self))
        counts = self._counter.count_batch([self._anchor + self._render(name) for name in missing])
        self.update(zip(missing, (count - self._anchor_cost for count in counts), strict=True))


class Budget:
    def __init__(self, tokens: int, counter: TokenCounter, phrasing: Phrasing) -> None:
        self.tokens, self.phrasing, self._count = tokens, phrasing, counter.count
        # Lines seldom repeat, but names do. Where no token spans two parts of a line, the parts'
        # costs add up exactly; elsewhere they guide the choice, and the whole is counted after.
        spans = any(map(SPANS_A_SEAM.search, counter.vocabulary()))
        self._adds_up = not spans and not phrasing.templates
        self._subject = _CostTable(counter, "x\n", str)
        self._relation = _CostTable(counter, "x", self._between)
        self._object = _CostTable(counter, "x", " {}\n".format)

    @property
    def most_lines(self) -> int:
        return self.tokens // SHORTEST_LINE + 1

    def prefetch_costs(self, subjects: Iterable[str], objects: Iterable[str]) -> None:
        """Count names ahead of `fill`. A fast tokenizer does that without holding the GIL."""
        self._subject.prefetch(subjects)
        self._object.prefetch(objects)

    def fill(self, required: list[Line], best_first: Iterable[Line], rng: Random) -> Context:
        """A shuffled context of distinct lines."""
        for table in self._subject, self._object:
            if len(table) > CACHED_NAMES:
                table.clear()
        costs = self._choose(required, best_first)
        lines = sorted(costs, key=partial(next, iter(rng.random, None)))
        while (tokens := self._measure(lines, costs)) > self.tokens:
            if len(lines) == len(required):
                raise LfcError(
                    f"The facts of one case take {tokens} tokens, and a context may have "
                    f"{self.tokens}. Raise --context-tokens."
                )
            lines.remove(costs.popitem()[0])
        return Context(lines, list(map(self.phrasing.text, lines)), tokens)

    def verbatim(self, texts: list[str]) -> Context:
        """A user's own context, which is never cut."""
        return Context([], texts, self._count("\n".join(texts)))

    def _choose(self, required: list[Line], best_first: Iterable[Line]) -> dict[Line, int]:
        subject, relation, object = self._subject, self._relation, self._object
        costs: dict[Line, int] = {}
        left, misses = self.tokens + 1, 0  # The last line has no line break.
        for line in chain(required, best_first):
            if line in costs:
                continue
            cost = subject[line[0]] + relation[line[1]] + object[line[2]]
            if cost <= left or line in required:
                costs[line] = cost
                left -= cost
            elif (misses := misses + 1) == MISSES:
                break
        return costs

    def _measure(self, lines: list[Line], costs: dict[Line, int]) -> int:
        if not (self._adds_up and lines):
            return self._count("\n".join(map(self.phrasing.text, lines)))
        # The first and last names are always counted: tokenizers treat a text's ends specially.
        subject, relation, _ = lines[0]
        object = lines[-1][2]
        estimate = self._subject[subject] + self._relation[relation] + self._object[object]
        counted = self._count(self.phrasing.text((subject, relation, object)))
        return sum(costs.values()) - estimate + counted

    def _between(self, relation: str) -> str:
        return " " + self.phrasing.text(("", relation, "")).strip()
