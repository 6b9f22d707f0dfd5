"""Cases about claims in running text: each claim and its negation, over its evidence."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from kgload.errors import LfcError
from kgload.vectors.exact import nearest_rows
from lfc.inputs.claims import Claim, read_claims, read_corpus
from lfc.logic.formula import Variable
from lfc.logic.laws import opposite
from lfc.retrieval.budget import TokenCounter
from lfc.settings import ModelSettings, SuiteSettings
from lfc.suite.case import FORMAT, Atom, Case, Origin, Question, Source
from lfc.suite.drawing import shuffled
from lfc.suite.graph_cases import Drawn
from lfc.suite.plan import Layout

FAMILY = "claim"
PASSAGES = 5
DENIAL = "It is false that: {}"
NAMES = re.compile(r"\b[A-Z0-9]\w+")


class ClaimCases:
    def __init__(self, settings: SuiteSettings, model: ModelSettings | None = None) -> None:
        """The negator runs with the backend options of `model`."""
        self._settings = settings
        self._model = model or ModelSettings()
        claims = read_claims(Path(str(settings.claims)))
        if settings.cases and settings.cases < len(claims):
            order = shuffled(claims, Random(settings.seed))
            claims = [next(order) for _ in range(settings.cases)]
        self._claims = claims
        if all(claim.negation for claim in claims):
            settings.reject_options(["negator"], "every claim has a negation of its own")
        self._corpus = read_corpus(Path(settings.corpus)) if settings.corpus else []
        lacking = next((claim for claim in claims if claim.evidence is None), None)
        if lacking and not self._corpus and settings.retriever != "none":
            raise LfcError(
                f"{lacking.place}: the claim has no text of evidence. Add it, or give --corpus to "
                "retrieve from, or use --retriever none."
            )

    def draw(self, tokenizer: TokenCounter) -> Drawn:
        return Drawn(len(self._claims), self._cases(tokenizer))

    def _cases(self, tokenizer: TokenCounter) -> Iterator[Case]:
        settings = self._settings
        origin = Origin.of(settings, tokenizer.name, settings.encoder if self._corpus else "")
        checks = Layout().add(FAMILY, [opposite(Variable("p"), Variable("p'"))]).checks
        rows = zip(self._claims, self._contexts(tokenizer), self._negations(), strict=True)
        for claim, context, (negation, source) in rows:
            shown, evidence = "\n".join(context), claim.evidence or []
            found = sum(" ".join(line.split()) in " ".join(shown.split()) for line in evidence)
            settled = bool(context) and found == len(evidence)
            names_occur = all(name in shown for name in NAMES.findall(claim.text))
            sides: list[tuple[str, str, bool, Source]] = [
                ("p", claim.text, True, "given"),
                ("p'", negation, False, source),
            ]
            atoms, questions = [], []
            for name, text, affirms, written in sides:
                label, supported = claim.label == affirms, (claim.label and settled) == affirms
                atoms.append(Atom(name, "", "", "", text, label, supported, written))
                questions.append(
                    Question(text, FAMILY, label, supported, names_occur == affirms, name)
                )
            tokens = tokenizer.count(shown)
            yield Case(
                FORMAT, origin, context, tokens, len(evidence), found, atoms, questions, checks
            )

    def _contexts(self, tokenizer: TokenCounter) -> Iterator[list[str]]:
        if self._settings.retriever == "none":
            yield from ([] for _ in self._claims)
        elif not self._corpus:
            yield from (self._within_budget(c.evidence or [], tokenizer) for c in self._claims)
        else:
            from kgload.vectors.encoder import Encoder

            encode = Encoder(self._settings.encoder).encode
            queries = encode([claim.text for claim in self._claims])
            for rows in nearest_rows(encode(self._corpus), queries, PASSAGES):
                yield self._within_budget([self._corpus[row] for row in rows], tokenizer)

    def _within_budget(self, passages: list[str], tokenizer: TokenCounter) -> list[str]:
        """Return the leading `passages` that fit into `context_tokens`."""
        passages = list(passages)
        while (tokens := tokenizer.count("\n".join(passages))) > self._settings.context_tokens:
            if len(passages) == 1:
                raise LfcError(
                    f"The passage '{passages[0][:40]}...' has {tokens:,} tokens. Raise "
                    "--context-tokens, or split it into shorter passages."
                )
            passages.pop()
        return passages

    def _negations(self) -> Iterator[tuple[str, Source]]:
        written: dict[str, str] = {}
        if self._settings.negator:
            from lfc.asking.negator import get_negator_settings, negations

            lacking = [claim.text for claim in self._claims if not claim.negation]
            written = negations(lacking, get_negator_settings(self._settings.negator, self._model))

        def negation(claim: Claim) -> tuple[str, Source]:
            if claim.negation:
                return claim.negation, "given"
            if claim.text in written:
                return written[claim.text], "model"
            return DENIAL.format(claim.text), "template"

        return map(negation, self._claims)
