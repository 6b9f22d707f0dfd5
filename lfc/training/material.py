"""The cases to learn from, to choose a checkpoint by, and to watch. None is of the test split."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec import structs

from kgload.errors import LfcError
from kgload.progress import note, shown
from kgload.stores.base import Graph
from lfc.logic.families import FACT_NAMES, FAMILIES
from lfc.retrieval.budget import TokenCounter
from lfc.settings import File, SuiteSettings, TrainSettings
from lfc.suite.build import TooSmallError
from lfc.suite.case import Case
from lfc.suite.drawing import shuffled
from lfc.suite.file import read_suite
from lfc.suite.graph_cases import GraphCases
from lfc.suite.splits import split_of
from lfc.training.examples import Topic
from lfc.training.recipes import is_taught, recipe_of
from lfc.training.source import DataSource, describe_file_source, describe_graph_source

TOKENS_A_FACT = 100  # Of the budget: room for it, for its twin's line and for some others.
HELD_BACK = 0.1


class Material(NamedTuple):
    train: list[Case]
    valid: list[Case]
    watched: dict[str, list[Case]]
    topics: Sequence[Topic] = ()  # In place of cases. They are learnt whole, with none held back.
    source: DataSource | None = None  # Without it, only a run of the same examples resumes.


def from_cases(
    cases: Iterable[Case], settings: TrainSettings, suite: SuiteSettings | File | None = None
) -> Material:
    """`suite` is the file or the claims that `cases` are from. A case's facts decide its split."""
    given = _Given(settings)
    found: dict[str, list[Case]] = {"train": [], "valid": [], "other": []}
    for case in cases:
        if case.origin.retriever == "none":
            raise LfcError("Cases with no context cannot teach to answer from one.")
        splits = _splits(case) or {"train"}
        found[splits.pop() if splits in ({"train"}, {"valid"}) else "other"].append(case)
    train, valid, other = found.values()
    if not train:
        raise LfcError("No case is of the train split. Write some with `lfc build --split train`.")
    if other:
        note(f"Leaving out {len(other):,} cases with test facts, or with facts of two splits.")
    source = describe_file_source(suite, settings) if suite else None
    return given.with_cases(train, _to_choose_by(valid, settings), source)


def from_graph(
    graph: Graph,
    suite: SuiteSettings,
    settings: TrainSettings,
    tokenizer: TokenCounter,
) -> Material:
    given, recipe = _Given(settings), recipe_of(settings)
    chains = [name for name in recipe.families if FAMILIES[name].chained]
    plain = [name for name in recipe.families if name not in chains]
    draw = partial(_draw, graph, tokenizer)
    facts = min(len(FACT_NAMES), suite.context_tokens // TOKENS_A_FACT) if recipe.drills else 1
    parts = [p for p in recipe.parts if (chains if p.chained else plain or suite.define)]
    train: list[Case] = []
    # Chains first, so that the other parts make up for a graph that has few.
    for number, part in enumerate(parts := sorted(parts, key=lambda part: not part.chained)):
        share = part.share / sum(later.share for later in parts[number:])
        wanted = round(share * ((suite.cases or recipe.cases) - len(train)))
        some = replace(suite, split="train", negatives=part.negatives)
        some = replace(some, seed=(suite.seed + number) % 2**32)
        if not part.chained:
            some = replace(some, families=["simple"] if recipe.drills else plain)
            train += draw(some, wanted, facts) or draw(some, wanted)
            continue
        while chains and wanted:
            if drawn := draw(replace(some, families=["simple", *chains], define=()), wanted):
                train += drawn
                break
            lacking = f"The train split has no chain of facts for {chains.pop(0)}"
            if settings.families:
                raise LfcError(f"{lacking}. Leave it out of --families.")
            note(f"{lacking}, which is left out.")
    if not train:
        raise LfcError(
            f"The train split of '{graph.info.name}' has too few true and false facts for a case. "
            "Import or choose more, or use --families simple,not."
        )
    if len(train) < (suite.cases or recipe.cases):
        note(f"There are facts for only {len(train):,} training cases.")
    valid: list[Case] = []
    some = replace(suite, split="valid", negatives=recipe.parts[0].negatives)
    for families, define in () if settings.valid else ((plain, suite.define), (chains, ())):
        if families or define:
            valid += draw(replace(some, families=families, define=define), settings.valid_cases)
    return given.with_cases(train, valid, describe_graph_source(graph, suite, settings))


class _Given:
    """The suites of --valid and --watch. They are read first, so that a wrong one fails at once."""

    def __init__(self, settings: TrainSettings) -> None:
        self._settings, paths = settings, list(map(Path, settings.watch))
        self._valid = list(read_suite(Path(settings.valid))) if settings.valid else []
        self._watched = {path.name: _some(list(read_suite(path)), settings) for path in paths}
        if len(self._watched) < len(paths):
            raise LfcError("Give each --watch suite a file name of its own.")

    def with_cases(
        self, train: list[Case], valid: list[Case], source: DataSource | None
    ) -> Material:
        claims = {case.atoms[0].text for case in train if not case.origin.graph}
        if any(_splits(case) - {"valid"} or case.atoms[0].text in claims for case in self._valid):
            raise LfcError(
                f"{self._settings.valid} has facts that are trained on, or are of the test split. "
                "Those must not choose a checkpoint: write a suite with `lfc build --split valid`."
            )
        if not (valid := _to_choose_by(self._valid, self._settings) or valid):
            train, valid = _hold_back(train, self._settings)
        return Material(train, valid, self._watched, source=source)


def _draw(
    graph: Graph,
    tokenizer: TokenCounter,
    suite: SuiteSettings,
    cases: int,
    least_facts: int = 1,
) -> list[Case]:
    if not cases:
        return []
    source = GraphCases(graph, replace(suite, cases=cases), least_facts=least_facts)
    try:
        return list(shown(source.draw(tokenizer).cases, f"Drawing {suite.split} cases", cases))
    except TooSmallError:
        return []


def _splits(case: Case) -> set[str]:
    """Empty for a claim, which has no subject."""
    return {split_of(atom.subject) for atom in case.atoms if case.origin.graph}


def _hold_back(cases: list[Case], settings: TrainSettings) -> tuple[list[Case], list[Case]]:
    if len(cases) < 2:
        raise LfcError("One case is too few to both train and validate on. Give more, or --valid.")
    count = min(settings.valid_cases, max(1, int(HELD_BACK * len(cases))))
    note(f"There are no validation cases, so {count:,} are held back from training.")
    mixed = list(shuffled(cases, Random(settings.seed)))
    return mixed[count:], mixed[:count]


def _to_choose_by(cases: list[Case], settings: TrainSettings) -> list[Case]:
    """Some, with the checks of the families that are taught, if they have any."""
    families = recipe_of(settings).families
    narrowed = [
        structs.replace(case, checks=checks)
        for case in cases
        if (checks := [check for check in case.checks if is_taught(check.family, families)])
    ]
    return _some(narrowed or cases, settings)


def _some(cases: Sequence[Case], settings: TrainSettings) -> list[Case]:
    return list(islice(shuffled(cases, Random(settings.seed)), settings.valid_cases))
