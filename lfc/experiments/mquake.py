"""MQuAKE (Zhong et al., 2023): questions over several hops, after many edits at once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import batched

import msgspec
from msgspec import Struct

from kgload.errors import LfcError
from kgload.progress import note
from kgload.rules.rule import Rule
from kgload.sources.published import Files
from kgload.sources.text import reading
from kgload.stores.base import Line
from lfc.asking.asker import Consultant
from lfc.backends.base import require_extra
from lfc.deduction.claims import plain
from lfc.experiments.mello import mello
from lfc.experiments.methods import ADDITIONS, Job, edited, editing_jobs, losses, notes_on
from lfc.experiments.pace import Jobs, Planned
from lfc.experiments.rows import LLAMA, Row
from lfc.experiments.study import CHARTS, Study
from lfc.results.rate import Rate

DATA = {
    "hard": Files(
        "mquake",
        "wangywUST/DeepEdit/b04a3c55bfdceb6eb4d588b8ab3296da5937c44a/datasets",
        {"MQuAKE-hard.json": "fc78dc7bec4625d3ce6e2923acae7f1920691b0b23e663182bf799f2856f2a11"},
    ),
    "cf": Files("mquake", "princeton-nlp/MQuAKE/main/datasets", {"MQuAKE-CF-3k-v2.json": None}),
}
TITLES = {"hard": "MQuAKE-hard", "cf": "MQuAKE-CF-3k-v2"}
PAPER_CF = {
    "closure": {20: 0.36, 100: 0.19, 1000: 0.15},
    "mello": {20: 0.18, 100: 0.12, 1000: 0.11},
}
ANSWER_TOKENS = 16
TYPICAL_TOKENS = {"mello": 150}  # Written for a question.


class Rewrite(Struct):
    prompt: str


class Chains(Struct):
    triples_labeled: list[Line]
    new_triples: list[Line]
    new_triples_labeled: list[Line]
    edit_triples: list[Line]


class Case(Struct):
    case_id: int
    requested_rewrite: list[Rewrite]
    questions: list[str]
    new_answer: str
    new_answer_alias: list[str]
    orig: Chains

    @property
    def edits(self) -> dict[Line, str]:
        named = dict(zip(self.orig.new_triples, self.orig.new_triples_labeled, strict=True))
        lines = zip(
            map(named.__getitem__, self.orig.edit_triples), self.requested_rewrite, strict=True
        )
        return {line: f"{how.prompt.replace('{}', line[0])} {line[2]}." for line, how in lines}


def mquake(study: Study) -> Planned:
    """`accuracy` is the benchmark's: a case counts if one of its wordings is answered rightly."""
    methods = study.methods(["prompting", *ADDITIONS, "mello"])
    if "mello" in methods:
        require_extra("sentence_transformers", "embed", "The method mello")
    samples = {task: _sample(study, DATA[task]) for task in study.tasks(DATA) or ["hard"]}
    if (fewest := min(map(len, samples.values()))) < max(study.settings.edits, default=1):
        raise LfcError(f"There are only {fewest:,} cases. Give fewer --edits.")
    trials = [
        (task, [some for some in batched(cases, size) if len(some) == size], cases, method)
        for task, cases in samples.items()
        for size in study.settings.edits or [len(cases)]
        for method in methods
    ]
    jobs: Jobs = []
    for _, groups, cases, method in trials:
        asked, tokens = sum(len(c.questions) for c in groups[0]), TYPICAL_TOKENS.get(method, 5)
        jobs += editing_jobs(study, _job(groups[0], cases), method, asked, tokens) * len(groups)
    return Planned(jobs, (_row(study, *trial) for trial in trials))


def _row(
    study: Study, task: str, groups: list[tuple[Case, ...]], sample: list[Case], method: str
) -> Row:
    size, (rates, added) = len(groups[0]), _measured(study, groups, sample, method)
    counts = {"edited": size, "added": added}
    row = Row(TITLES[task], method, size * len(groups), rates, counts, note=notes_on(method))
    if task == "cf" and (paper := PAPER_CF.get(method, {}).get(size)):
        published, note = {LLAMA: {"accuracy": paper}}, f"{CHARTS}\n{row.note}"
        return row._replace(published=published, note=note)
    return row


def _measured(
    study: Study, groups: list[tuple[Case, ...]], sample: list[Case], method: str
) -> tuple[dict[str, Rate], int]:
    """Also the topics that the method added, as a mean over the groups."""
    outcomes, lost, added = [], defaultdict(list), 0
    for group in groups:
        job, asked = _job(group, sample), [q for case in group for q in case.questions]
        settings, more = edited(study, job, method, asked)
        with closing(Consultant(settings)) as model:
            replies = iter(
                mello(asked, list(job.edits.values()), model)
                if method == "mello"
                else study.replies(model, asked, ANSWER_TOKENS, shots=method not in ADDITIONS)
            )
            for line, is_lost in losses(study, job, model).items() if method in ADDITIONS else ():
                lost[line].append(is_lost)
        for case in group:
            right = set(map(plain, [case.new_answer, *case.new_answer_alias])) - {""}
            outcomes.append([plain(next(replies)) in right for _ in case.questions])
        added += more
    rates = {"accuracy": Rate.of([any(some)] for some in outcomes), "each": Rate.of(outcomes)}
    return rates | {"lost": Rate.of(lost.values())}, round(added / len(groups))


def _job(group: Sequence[Case], sample: Sequence[Case]) -> Job:
    """The graph has the whole sample's facts as they were before any edit."""
    edits = {line: sentence for case in group for line, sentence in case.edits.items()}
    stored = {line for case in sample for line in case.orig.triples_labeled}
    for case in sample:
        stored |= set(case.orig.new_triples_labeled) - case.edits.keys()
    rules = [Rule("single-valued", relation) for relation in sorted({r for _, r, _ in edits})]
    hops = max(len(case.orig.new_triples) for case in sample)
    return Job(edits, sorted(stored), rules, hops)


def _sample(study: Study, files: Files) -> list[Case]:
    """Without cases that need another value for a fact than an earlier one does."""
    (path,) = files.fetch()
    try:
        with reading(path) as file:
            every = msgspec.json.decode(file.read(), type=list[Case])
    except msgspec.DecodeError as error:
        raise LfcError(f"{path} is no file of MQuAKE's cases: {error}") from error
    cases, values = list[Case](), dict[tuple[str, str], str]()
    for case in study.in_split(every, lambda case: case.case_id):
        chain = case.orig.new_triples_labeled
        own = {(s, r): o for s, r, o in chain}
        agrees = all(values.get((s, r), own[s, r]) == o for s, r, o in chain)
        if agrees and len(cases) < study.settings.cases:
            cases.append(case)
            values |= own
    if len(cases) < study.settings.cases:
        note(f"The {study.settings.split} split has only {len(cases):,} cases that agree.")
    return cases
