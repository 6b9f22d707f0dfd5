"""The relations and entities whose checks fail most."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from lfc.results.findings import Finding
from lfc.results.rate import Rate

type Kind = Literal["relation", "entity"]
KINDS: tuple[Kind, ...] = "relation", "entity"


@dataclass(slots=True)
class Tally:
    """Of the checks that ask about one relation or entity."""

    id: str
    name: str
    failed: Rate = field(default_factory=Rate)
    inconsistent: int = 0


class Trouble:
    def __init__(self) -> None:
        self._tallies: dict[Kind, dict[str, Tally]] = {kind: {} for kind in KINDS}

    def add(self, found: Sequence[Finding]) -> None:
        """The findings of one case. A claim has no relation or entity."""
        about: dict[tuple[Kind, str], dict[int, str]] = {}
        by_atom: dict[str, dict[int, str]] = {}
        for finding in found:
            for atom in finding.atoms:
                by_atom.setdefault(atom.name, {})[finding.number] = finding.outcome
        for atom in found[0].case.atoms:
            if not (atom.relation and atom.name in by_atom):
                continue
            kinds: tuple[Kind, ...] = "entity", "relation", "entity"
            for kind, id, name in zip(kinds, atom.ids, atom.names, strict=True):
                about.setdefault((kind, id), {}).update(by_atom[atom.name])
                if id not in self._tallies[kind]:
                    self._tallies[kind][id] = Tally(id, name)
        for (kind, id), outcomes in about.items():
            tally, some = self._tallies[kind][id], list(outcomes.values())
            tally.failed.add_case([outcome != "passed" for outcome in some])
            tally.inconsistent += some.count("inconsistent")

    def worst(self, kind: Kind, most: int) -> list[Tally]:
        """By the low end of the interval, so that one bad case does not outrank many."""
        failing = (tally for tally in self._tallies[kind].values() if tally.failed.hits)
        return heapq.nlargest(most, failing, lambda t: (t.failed.interval[0], t.failed.value))
