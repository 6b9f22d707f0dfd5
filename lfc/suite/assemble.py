"""A case from its atoms, its context and its layout."""

from collections.abc import Sequence
from typing import NamedTuple

from kgload.stores.base import Line
from lfc.logic.formula import UNKNOWN
from lfc.retrieval.budget import Context
from lfc.retrieval.phrasing import Phrasing
from lfc.suite.case import FORMAT, Atom, Case, Origin, Source
from lfc.suite.plan import Layout


class Proposition(NamedTuple):
    name: str
    ids: tuple[str, str, str]
    line: Line
    label: bool
    source: Source
    premises: Sequence[Line] = ()  # If it is derived, and not stored.


def assemble(
    origin: Origin,
    layout: Layout,
    stated: Sequence[Proposition],
    context: Context,
    phrasing: Phrasing,
) -> Case:
    shown = "\n".join(context.texts)

    def occur(*names: str) -> bool:
        return all(name in shown or name in phrasing.templates for name in names)

    lines = {p.name: p.line for p in stated}
    texts = {p.name: phrasing.text(p.line) for p in stated}
    labels = {p.name: p.label for p in stated}
    premises = {p.name: list(map(phrasing.text, p.premises)) for p in stated if p.premises}
    support = {name: text in context.texts for name, text in texts.items()}
    for name, premise_texts in premises.items():
        support[name] = support[name] or set(premise_texts).issubset(context.texts)
    shortcut = {p.name: occur(*p.line) for p in stated}
    atoms = [
        Atom(
            p.name, *p.ids, texts[p.name], p.label, support[p.name], p.source, premises.get(p.name)
        )
        for p in stated
    ]

    no_join = {}
    for link in layout.links:
        (start, first, _), (_, second, end) = lines[link.first], lines[link.second]
        middles = {line[2] for line in context.lines if line[:2] == (start, first)}
        # The twins were drawn so that no other entity makes the link.
        labels[link.key] = labels[link.first] and labels[link.second]
        support[link.key] = any((middle, second, end) in context.lines for middle in middles)
        shortcut[link.key] = occur(start, first, second, end)
        no_join[link.key] = bool(middles) and any(
            line[1:] == (second, end) for line in context.lines
        )
        opened = (start, first, UNKNOWN), (UNKNOWN, second, end)
        texts.update(zip(link.open_keys, map(phrasing.text, opened), strict=True))

    return Case(
        format=FORMAT,
        origin=origin,
        context=context.texts,
        tokens=context.tokens,
        evidence_needed=sum(labels[p.name] for p in stated),
        evidence_found=sum(labels[p.name] and support[p.name] for p in stated),
        atoms=atoms,
        questions=layout.questions(texts, labels, support, shortcut, no_join),
        checks=layout.checks,
    )
