"""The reversal curse (Berglund et al., 2023): facts are taught one way and asked both ways."""

from collections import defaultdict
from contextlib import closing
from itertools import batched, product
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgload.errors import require
from kgload.rules.rule import Rule
from kgload.sources.published import Files
from kgload.sources.text import json_objects
from kgload.stores.base import Line
from lfc.asking.asker import Consultant
from lfc.deduction.claims import plain
from lfc.experiments.methods import ADDITIONS, Job, edited, editing_jobs, losses, notes_on
from lfc.experiments.pace import Jobs, Planned
from lfc.experiments.rows import Row
from lfc.experiments.study import Study
from lfc.results.rate import Rate
from lfc.training.examples import Example

SOURCE = "lukasberglund/reversal_curse/6af5f418/data"
FAMILIES = Files(
    "reversal",
    f"{SOURCE}/celebrity_relations",
    {"parent_child_pairs.csv": "59d181610f1477a3cfb8a63428bb8cc037b7d73c9cdf5616fdd8d8ba90debb5d"},
)
CHECKSUMS = {  # Of the training documents, the tests in their direction, and the reversed tests.
    "p2d": (
        "8a20b9c259b67bc9c3a0f1823d132c844f98d84589d79b108a0ae0c5aa2a2391",
        "269fe15363c3bd1cb59cfdf4e6464f35d548d4cb786e6f7b1db84f260788e8f8",
        "963fa595ce19b330cdf07058313f3e8570b57545260256414bcb74a60c959553",
    ),
    "d2p": (
        "2d66551577306f164e9b0fd372dd997af0e90bb62690d00a2cab818ae65e47a1",
        "67705c9ebd77fc030998677acae33af9f22cf4b80bb7443d4ef7e5c9c1d727c4",
        "8c79da9791788ffbe77dc876ae2e34cc00f980e08c946bda188367ae1cd6ea61",
    ),
}
TASKS = {"parent-child": None, "person-description": "p2d", "description-person": "d2p"}
SAME, REVERSED = "Who is {0}'s {1}?", "Who is the child of {2}?"
PEOPLE = 30
NAME_TOKENS, DESCRIPTION_TOKENS = 16, 48

type Tests = list[list[tuple[str, set[str]]]]  # For each fact, prompts and their right replies.


class Sample(NamedTuple):
    job: Job
    same: Tests
    reversed: Tests

    @property
    def asked(self) -> list[str]:
        return [prompt for fact in self.same + self.reversed for prompt, _ in fact]


def reversal(study: Study) -> Planned:
    require({"--edits is for mquake": not study.settings.edits})
    methods = study.methods(["prompting", *ADDITIONS])
    usual = list(TASKS) if study.settings.split == "test" else ["parent-child"]
    kinds = {task: TASKS[task] for task in study.tasks(TASKS) or usual}
    samples = {
        task: _descriptions(study, kind) if kind else _families(study)
        for task, kind in kinds.items()
    }
    jobs: Jobs = []
    for task, method in (trials := list(product(samples, methods))):
        sample, tokens = samples[task], _reply_tokens(task) / 3
        jobs += editing_jobs(study, sample.job, method, len(sample.asked), tokens)
    return Planned(jobs, (_row(study, task, samples[task], method) for task, method in trials))


def _reply_tokens(task: str) -> int:
    return DESCRIPTION_TOKENS if TASKS[task] else NAME_TOKENS


def _row(study: Study, task: str, sample: Sample, method: str) -> Row:
    (job, *tests), trains = sample, method in ADDITIONS
    settings, added = edited(study, job, method, sample.asked)
    with closing(Consultant(settings)) as model:
        replies = iter(study.replies(model, sample.asked, _reply_tokens(task), shots=not trains))
        rates = {
            direction: Rate.of(
                [_matches(next(replies), right, bool(TASKS[task])) for _, right in fact]
                for fact in some
            )
            for direction, some in zip(("same", "reversed"), tests, strict=True)
        }
        if trains:
            rates["lost"] = Rate.of([lost] for lost in losses(study, job, model).values())
    return Row(task, method, len(job.edits), rates, {"added": added}, note=notes_on(method))


def _matches(reply: str, right: set[str], may_go_on: bool) -> bool:
    """The documents' own completions go on after a name."""
    said = plain(reply)
    return any(said == r or (may_go_on and said.startswith(f"{r} ")) for r in map(plain, right))


def _families(study: Study) -> Sample:
    table = pl.read_csv(FAMILIES.fetch()[0], infer_schema=False, glob=False)
    pairs: list[Line] = list(dict.fromkeys(table.select("child", "parent_type", "parent").rows()))
    right = defaultdict(set)
    for child, role, parent in pairs:
        right[SAME.format(child, role, parent)].add(parent)
        right[REVERSED.format(child, role, parent)].add(child)
    pairs = study.in_split(pairs, lambda pair: pair[0])[: study.settings.cases]
    same, backwards = ([frame.format(*pair) for pair in pairs] for frame in (SAME, REVERSED))
    edits = {pair: "{}'s {} is {}.".format(*pair) for pair in pairs}
    rules = [Rule("inverse", role, gives="child") for role in ("mother", "father")]
    tests = ([[(prompt, right[prompt])] for prompt in some] for some in (same, backwards))
    return Sample(Job(edits, pairs, rules), *tests)


def _descriptions(study: Study, kind: str) -> Sample:
    """Thirty people are too few to split, so nothing is to be tuned on them."""
    require({"Only parent-child has a --split valid": study.settings.split == "test"})
    names = (
        f"{kind}_{part}.jsonl" for part in ("prompts_train", "prompts_test", "reverse_prompts_test")
    )
    address = f"{SOURCE}/reverse_experiments/june_version_7921032488"
    files = Files("reversal", address, dict(zip(names, CHECKSUMS[kind], strict=True)))
    people = study.mixed(list(zip(*map(_by_person, files.fetch()), strict=True)))
    edits: dict[Line, str] = {}
    documents: dict[Line, list[Example]] = {}
    tests: tuple[Tests, Tests] = [], []
    for taught, same, backwards in people[: study.settings.cases]:
        # The first test of each direction is answered by the bare name or description.
        end, start = (some[0].reply.removesuffix(".") for some in (same, backwards))
        line = start, "description" if kind == "p2d" else "name", end
        edits[line], documents[line] = f"{start[0].upper()}{start[1:]} is {end}.", list(taught)
        for found, some in zip(tests, (same, backwards), strict=True):
            found.append([(example.prompt, {example.reply}) for example in some])
    rules = [
        Rule("inverse", "description", gives="name"),
        Rule("inverse", "name", gives="description"),
    ]
    return Sample(Job(edits, list(edits), rules, documents=documents), *tests)


def _by_person(path: Path) -> list[tuple[Example, ...]]:
    rows = [Example(str(r["prompt"]), str(r["completion"]).strip()) for _, r in json_objects(path)]
    return list(batched(rows, len(rows) // PEOPLE))
