"""From seeds to a graph of claims that a model wrote. Claims that read alike are one."""

import re

from kgload.errors import LfcError
from lfc.deduction.author import Author
from lfc.deduction.claims import NEGATION, Claim, Claims, Link, plain
from lfc.deduction.plan import Plan
from lfc.inputs.seeds import Seed
from lfc.settings import MOST_CLAIMS

DENIAL = re.compile(r"\b(is|are|was|were|has|have|can|will) not\b")
# With one of these, a sentence and its denial can both be true.
LOOSE = re.compile(
    r"\b(some\w*|many|few|several|often|and|or|but|if|when|who|that|which|an?|\d+)\b"
)


class Growth:
    def __init__(self, graph: Claims, author: Author, plan: Plan) -> None:
        self._graph, self._author, self._plan = graph, author, plan
        self._places = {plain(claim.text): place for place, claim in enumerate(graph.claims)}

    def sow(self, given: list[Seed]) -> None:
        plan = self._plan
        if plan.setting == "transductive":
            related = self._author.lists("related", [s.text for s in given], plan.statements)
            given = [Seed(text, True) for some in related for text in some]
        for text, label in given:
            claim = self._graph.claims[self._place(text, 0)]
            if plan.trusts and claim.trusted not in (None, label):
                raise LfcError(f'Trusted seeds contradict each other: "{text}" is true and false.')
            claim.trusted = label if plan.trusts else None
        for text in self._author.seeds(plan.written_seeds) if plan.written_seeds else ():
            self._place(text, 0)
        if not self._graph.claims:
            raise LfcError("The model wrote no claim to start from. Give a larger --generator.")

    def grow(self, hop: int) -> None:
        """From the claims of the hop before. What follows from a false seed says nothing."""
        plan, kept = self._plan, self._graph.kept()
        places = [p for p, c in kept.items() if c.hop == hop - 1 and c.trusted is not False]
        if len(self._places) + len(places) * len(plan.rules) * plan.statements > MOST_CLAIMS:
            raise LfcError(
                f"Hop {hop} could make over {MOST_CLAIMS:,} claims. Use fewer seeds, --hops or "
                "--statements."
            )
        texts = [kept[place].text for place in places]
        for rule in plan.rules:
            written = (
                self._author.correlative(texts, plan.statements)
                if rule == "correlative"
                else self._author.lists(rule, texts, plan.statements)
            )
            self._graph.links += [
                Link("contradicts" if rule == "contradiction" else "implies", (place,), other, rule)
                for place, some in zip(places, written, strict=True)
                for other in dict.fromkeys(self._place(text, hop) for text in some)
                if other != place
            ]

    def check(self) -> None:
        claims = self._graph.claims
        for kind in "implies", "contradicts":
            links = [k for k in self._graph.links if k.kind == kind and k.reasoning is None]
            pairs = [(claims[k.premises[0]].text, claims[k.conclusion].text) for k in links]
            for link, (holds, why) in zip(links, self._author.checked(kind, pairs), strict=True):
                link.dropped, link.reasoning = None if holds else "double-check", why

    def score(self) -> None:
        """Also link each plain denial to what it denies, which needs no model."""
        kept = self._graph.kept()
        chances = self._author.probabilities([claim.text for claim in kept.values()])
        for (place, claim), chance in zip(kept.items(), chances, strict=True):
            claim.unreadable = chance is None
            claim.probability = 0.5 if chance is None else chance
            if (other := self._places.get(_denied(claim.text))) in kept:
                self._graph.links.append(Link("contradicts", (place,), other, NEGATION))

    def ask(self) -> None:
        claims = list(self._graph.kept().values())
        questions = self._author.questions([claim.text for claim in claims])
        for claim, question in zip(claims, questions, strict=True):
            claim.question = question

    def _place(self, text: str, hop: int) -> int:
        place = self._places.setdefault(plain(text), len(self._places))
        if place == len(self._graph.claims):
            self._graph.claims.append(Claim(text, hop))
        return place


def _denied(text: str) -> str:
    """What a sentence with one "not" denies, or nothing."""
    words = plain(re.sub(r"(?<=[se])n['\u2019]t\b", " not", text).replace("cannot", "can not"))
    before, *denials = DENIAL.split(words)
    if len(denials) != 2 or LOOSE.search(before):
        return ""
    return before + "".join(denials)
