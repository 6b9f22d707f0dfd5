"""CREAK (Onoe et al., 2021): claims about entities, judged with no context."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgload.errors import require
from kgload.sources.published import Files
from kgload.sources.text import json_objects
from lfc.asking.asker import replies_to
from lfc.deduction.claims import plain
from lfc.deduction.plan import Plan
from lfc.deduction.run import ModelClosure
from lfc.experiments.pace import Jobs, Planned, Work
from lfc.experiments.rows import LLAMA, Row
from lfc.experiments.study import CHARTS, Study
from lfc.models.task import Task
from lfc.models.template import Prompt, load_template
from lfc.results.rate import Rate
from lfc.settings import ClosureSettings, ModelSettings
from lfc.training.examples import Example, Topic
from lfc.training.recipes import topic_recipe

DATA = Files(
    "creak",
    "yasumasaonoe/creak/5e892b2/data/creak",
    {
        "train.json": "f71b4fa370bbbd7f4b5fc32b82231c18f9e68911c00fc513be0075dea9b90d90",
        "dev.json": "de61800bb7d0c07a9d5b8abdf4c1604db21151bdfcb13a284db112a531bf3455",
        "contrast_set.json": "0fbcf6765ed967f812229941bfa81a4b66269b22fd41d07926c2ea7c53039725",
    },
)
CLAIM_TOKENS = 22
SEEN = 20  # Claims of the training set. The true ones among them are the trusted seeds.
METHODS: dict[str, dict[str, Any]] = {
    "prompting": {},
    "graph-inference": {"setting": "inference"},
    "fine-tuning": {"setting": "supervised", "hops": 0, "teach": "statements"},
    "unsupervised": {"setting": "unsupervised"},
    "unchecked": {"setting": "unsupervised", "check": False},
    "supervised": {"setting": "supervised"},
    "semi-supervised": {"setting": "semi-supervised"},
    "transductive": {"setting": "transductive"},
    "related-only": {"setting": "transductive", "hops": 0},
    "multi-hop": {"setting": "unsupervised", "hops": 2},
    "probabilistic": {"setting": "unsupervised", "variant": "probabilistic"},
    "contrastive": {"setting": "unsupervised", "variant": "contrastive"},
}
PAPER = {"prompting": 0.72, "unsupervised": 0.84, "semi-supervised": 0.85, "transductive": 0.85}


class Labelled(NamedTuple):
    text: str
    label: bool
    pair: str


def creak(study: Study) -> Planned:
    """Accuracy is on the development set, and the rates of pairs are on the contrast set."""
    settings = study.settings
    require({"--tasks and --edits are not for creak": not (settings.tasks or settings.edits)})
    methods, tests = study.methods(METHODS), settings.split == "test"
    train, dev, contrast = (study.mixed(_read(path)) for path in DATA.fetch())
    trusted = [claim.text for claim in train[:SEEN] if claim.label]
    claims = (dev if tests else train[SEEN:])[: settings.cases]
    pairs = _pairs(contrast)[: settings.cases // 2 * tests]
    texts = [claim.text for claim in claims] + [claim.text for pair in pairs for claim in pair]
    seeds = {"unsupervised": [], "transductive": texts[: len(claims)], "inference": texts}

    def closure(method: str) -> ModelClosure:
        return study.closure(seeds.get(METHODS[method]["setting"], trusted), **METHODS[method])

    def row(method: str) -> Row:
        counts, model = {}, study.pupil.model
        if METHODS[method]:
            graph = (run := closure(method)).claims(for_training=method != "graph-inference")
            counts = {"claims": len(graph.kept())}
        if method == "graph-inference":
            undecided = graph.find_undecided()
            verdicts = {
                plain(claim.text): None if index in undecided else claim.verdict
                for index, claim in enumerate(graph.claims)
            }
            said: dict[str, bool | None] = {text: verdicts[plain(text)] for text in texts}
        else:
            said = _judged(texts, study.pupil.after(run.trained(graph)) if counts else model)
        found = Row("creak", method, len(claims), _rates(said, claims, pairs), counts)
        if tests and method in PAPER:
            return found._replace(published={LLAMA: {"accuracy": PAPER[method]}}, note=CHARTS)
        return found

    jobs = [(study.pupil.model, Work(len(texts) * CLAIM_TOKENS, loads=1))] * len(methods)
    for method in filter(METHODS.__getitem__, methods):
        given = len(seeds.get(METHODS[method]["setting"], trusted))
        jobs += _closure_jobs(study, closure(method).plan, given)
    return Planned(jobs, map(row, methods))


def _rates(
    said: dict[str, bool | None], claims: list[Labelled], pairs: list[list[Labelled]]
) -> dict[str, Rate]:
    return {
        "accuracy": Rate.of([said[c.text] == c.label] for c in claims),
        "said_true": Rate.of([bool(said[c.text])] for c in claims),
        "both_true": Rate.of([all(said[c.text] for c in pair)] for pair in pairs),
        "both_correct": Rate.of([all(said[c.text] == c.label for c in pair)] for pair in pairs),
    }


def _closure_jobs(study: Study, plan: Plan, given: int) -> Jobs:
    """For the estimate of time. Half of what a model is asked to write is usable and new."""
    seeds = given * (2 if plan.setting == "transductive" else 1) + plan.written_seeds
    claims = round(seeds * (1 + len(plan.rules) * plan.statements / 2) ** plan.hops)
    written = 2 * CLAIM_TOKENS * (claims - given) * (1 + plan.check)
    jobs = [(study.generator, Work(2 * written, written, loads=1))]
    if plan.setting != "inference":
        topics, training = [Topic([Example("", "True")])] * max(claims, 1), study.pupil.training
        recipe = topic_recipe(study.settings.recipe or "paper", topics, training, plan.epochs)
        jobs.append((study.pupil.model, Work.of_course(recipe, claims, CLAIM_TOKENS, training)))
    return jobs


def _judged(texts: Sequence[str], model: ModelSettings) -> dict[str, bool | None]:
    task = Task.judging(load_template(ClosureSettings().prompt))
    chances = (r.probability for r in replies_to([Prompt("", text) for text in texts], model, task))
    return {text: None if p is None else p > 0.5 for text, p in zip(texts, chances, strict=True)}


def _read(path: Path) -> list[Labelled]:
    return [
        Labelled(
            " ".join(str(row["sentence"]).split()), row["label"] == "true", str(row.get("pair_id"))
        )
        for _, row in json_objects(path)
    ]


def _pairs(claims: list[Labelled]) -> list[list[Labelled]]:
    """Three of the 250 are not one true and one false claim."""
    groups = defaultdict(list)
    for claim in claims:
        groups[claim.pair].append(claim)
    return [pair for pair in groups.values() if sorted(c.label for c in pair) == [False, True]]
