"""What a closure or an edit gave, as data and as text."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from lfc.deduction.claims import Claim, Claims, Link
from lfc.editing.consequences import COMPOSITION
from lfc.editing.probes import Disturbance
from lfc.editing.run import changes
from lfc.training.card import training_data, training_text

if TYPE_CHECKING:
    from lfc.training.run import Trained

SHOWN = 12


@dataclass(frozen=True)
class Outcome:
    folder: Path
    graph: Claims
    link: str | None = None  # To Neo4j Browser.
    trained: Trained | None = None
    disturbance: Disturbance | None = None

    @property
    def is_edit(self) -> bool:
        return bool(self.graph.claims[0].path)


def outcome_data(outcome: Outcome) -> dict[str, object]:
    """Links name claims by their `number`."""
    graph, trained, disturbed = outcome.graph, outcome.trained, outcome.disturbance
    claims = [
        {"number": place, **msgspec.structs.asdict(claim), "overturned": claim.overturned}
        for place, claim in graph.kept().items()
    ]
    return {
        "folder": str(outcome.folder),
        "claims": claims,
        "links": list(map(msgspec.structs.asdict, graph.binding_links())),
        "dropped_links": _dropped(graph),
        "browser": outcome.link,
        "training": training_data(trained.record, trained.folder) if trained else None,
        "unrelated": disturbed
        and {"asked": disturbed.asked, "known": disturbed.known, "lost": disturbed.lost.hits},
    }


def outcome_text(outcome: Outcome) -> str:
    parts = (_of_edit if outcome.is_edit else _of_closure)(outcome.graph)
    parts.append(f"All claims and links are in {outcome.folder / 'closure.json'}.")
    if outcome.link:
        parts.append(f"The overturned claims, in Neo4j Browser:\n{outcome.link}")
    if (found := outcome.disturbance) and found.asked:
        parts.append(
            f"Of {found.asked:,} unrelated facts of the graph, the model knew {found.known:,}, "
            f"and has lost {found.lost.hits:,}."
        )
    if trained := outcome.trained:
        test = (
            "lfc check FORMULA" if outcome.is_edit else "lfc run --claims FILE --prompt true-false"
        )
        parts.append(training_text(trained.record, trained.folder, f"{test} --retriever none"))
    return "\n\n".join(parts)


def _of_closure(graph: Claims) -> list[str]:
    claims, kinds = graph.kept().values(), Counter(link.kind for link in graph.binding_links())
    dropped = "".join(f" Dropped for a {why}: {n:,}." for why, n in _dropped(graph).items())
    counts = (
        f"{len(claims):,} claims from {sum(not c.hop for c in claims):,} seeds, of which "
        f"{sum(c.verdict for c in claims):,} are judged true. {kinds['implies']:,} implications "
        f"and {kinds['contradicts']:,} contradictions.{dropped}"
    )
    if undecided_count := len(graph.find_undecided()):
        counts += f" {undecided_count:,} claims got an unreadable reply, and are not trained on."
    overturned = sorted(
        (c for c in claims if c.overturned), key=lambda c: -abs(c.probability - 0.5)
    )
    lines = [f"{c.verdict!s:5} (believed {c.probability:.2f})  {c.text}" for c in overturned]
    return [counts, *_listed("Overturned", lines)]


def _of_edit(graph: Claims) -> list[str]:
    links, reasons = graph.binding_links(), dict[int, Link]()
    for link in links:
        if all(graph.claims[premise].verdict for premise in link.premises):
            reasons.setdefault(id(graph.claims[link.conclusion]), link)
    for link in links:  # A fact also goes if what it implies has gone.
        for premise in link.premises:
            reasons.setdefault(id(graph.claims[premise]), link)

    def line(claim: Claim) -> str:
        link = reasons.get(id(claim))
        if claim.trusted is not None or not link or link.rule == COMPOSITION:
            return f"{'+' if claim.verdict else '-'} {claim.text}"
        return f"{'+' if claim.verdict else '-'} {claim.text}  [{link.rule}; {link.confidence:.3g}]"

    groups: dict[str, list[str]] = {"Edits": [], "Consequences": [], "Paths through new facts": []}
    edits, consequences, paths = groups.values()
    groups["Rules that gave way"] = [
        f"{' and '.join(graph.claims[p].text for p in link.premises)} {link.kind} "
        f"{graph.claims[link.conclusion].text}  [{link.rule}]"
        for link in links
        if all(graph.claims[premise].verdict for premise in link.premises)
        and graph.claims[link.conclusion].verdict != (link.kind == "implies")
    ]
    for claim in changes(graph):
        group = edits if claim.trusted is not None else paths if claim.path[3:] else consequences
        group.append(line(claim))
    parts = [part for title, lines in groups.items() for part in _listed(title, lines)]
    return parts + ["No rule leads from these edits to another fact."] * (not consequences)


def _dropped(graph: Claims) -> Counter[str]:
    return Counter(link.dropped for link in graph.links if link.dropped)


def _listed(title: str, lines: list[str]) -> list[str]:
    more = [f"...and {len(lines) - SHOWN:,} more"] * (len(lines) > SHOWN)
    return ["\n  ".join([f"{title} ({len(lines):,}):", *lines[:SHOWN], *more])] * bool(lines)
