"""Claims and the links between them, whether a model wrote them or rules derived them."""

import re
import unicodedata
from collections import defaultdict
from typing import Literal

from msgspec import Struct

NEGATION = "negation"  # The rule by which a sentence contradicts itself with a "not".
PUNCTUATION = re.compile(
    r"(?<!\d)[.,/:*]|[.,/:*](?!\d)|(?<=[^\W\d])-|-(?!\d)"
    r"""|[!?;"'`()\[\]{}_¿¡«»。、।\u2010-\u201f]"""
)


class Claim(Struct, omit_defaults=True):
    text: str
    hop: int = 0  # Its distance from the seeds.
    trusted: bool | None = None  # The verdict that it must get.
    probability: float = 0.5  # Before any link is heeded.
    verdict: bool = False
    marginal: float | None = None
    question: tuple[str, str] | None = None  # With its answer.
    path: tuple[str, ...] = ()  # Of a graph: the names of a subject, relations and an object.
    stored: bool = False  # Whether the graph has it.
    unreadable: bool = False  # Whether the reply that should give `probability` had no verdict.

    @property
    def fixed(self) -> bool | None:
        """Its verdict, if that is not the solver's to choose."""
        stands = self.trusted is None and self.stored and self.probability == 1
        return stands or self.trusted

    @property
    def overturned(self) -> bool:
        return self.probability < 0.5 if self.verdict else self.probability > 0.5


class Link(Struct, omit_defaults=True):
    kind: Literal["implies", "contradicts"]
    premises: tuple[int, ...]  # The places of claims.
    conclusion: int
    rule: str
    confidence: float = 1.0
    dropped: Literal["double-check", "conflict"] | None = None
    reasoning: str | None = None  # Of the double-check.


class Claims(Struct):
    claims: list[Claim] = []
    links: list[Link] = []

    def kept(self) -> dict[int, Claim]:
        """By place. A claim goes with the last link that led to it from a seed."""
        onward = defaultdict(list)
        for link in self.links:
            if not link.dropped and link.rule != NEGATION:
                onward[link.premises[0]].append(link.conclusion)
        reached = [place for place, claim in enumerate(self.claims) if not claim.hop]
        for place in reached:
            reached += onward.pop(place, ())
        return {place: self.claims[place] for place in sorted(set(reached))}

    def binding_links(self) -> list[Link]:
        """A claim that has gone has no say in others."""
        if not any(link.dropped for link in self.links):
            return self.links
        kept = self.kept().keys()
        return [k for k in self.links if not k.dropped and kept >= {*k.premises, k.conclusion}]

    def find_undecided(self) -> set[int]:
        """Return the indices of unreadable claims that are false only by the solver's default."""
        undecided = {
            index
            for index, claim in enumerate(self.claims)
            if claim.unreadable and claim.fixed is None and not claim.verdict
        }
        implied_by = defaultdict(list)
        refuted = {i for i, claim in enumerate(self.claims) if not claim.verdict} - undecided
        for link in self.binding_links() if undecided else ():
            premise = link.premises[0]
            if link.kind == "implies":
                implied_by[link.conclusion].append(premise)
            elif self.claims[premise].verdict:
                refuted.add(link.conclusion)
            elif self.claims[link.conclusion].verdict:
                refuted.add(premise)
        queue = list(refuted)
        for index in queue:
            queue += implied_by.pop(index, ())
        return undecided - set(queue)


def plain(text: str) -> str:
    """Without case or punctuation, which tell neither claims nor answers apart. That inside a
    number does, and so do signs.
    """
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")
    return " ".join(PUNCTUATION.sub(" ", text).split())


def says(text: str, words: str) -> bool:
    return f" {plain(words)} " in f" {plain(text)} "
