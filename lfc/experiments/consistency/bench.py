"""The graphs, cases and fine-tuned models that the tables share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from kgload.errors import require
from kgload.files import home
from kgload.library import open_graph
from kgload.sources.options import DEFAULTS
from kgload.sources.published import Files
from kgload.sources.read import read_source
from kgload.stores.base import Graph
from kgload.stores.local import LocalGraph, LocalStore
from lfc.backends.choose import counting_tokenizer
from lfc.deduction.pupil import Pupil
from lfc.experiments.consistency.cells import METHODS, Cell
from lfc.experiments.pace import Jobs, Work
from lfc.models.digest import digest
from lfc.models.task import Task
from lfc.models.template import load_template
from lfc.settings import ModelSettings, ReproduceSettings, SuiteSettings, TrainSettings
from lfc.suite.case import Case
from lfc.suite.claim_cases import ClaimCases
from lfc.suite.graph_cases import GraphCases
from lfc.training.material import Material, from_cases, from_graph
from lfc.training.recipes import recipe_of
from lfc.training.rules import OF_MODEL, require_trainable

if TYPE_CHECKING:
    from lfc.models.tokenizer import Tokenizer
    from lfc.training.run import Trained

TRAINED_ON, CLAIMS, WIKI = "fb15k", "fever", "wikikg90mv2"
FEVER = Files(
    CLAIMS,
    "TalSchuster/FeverSymmetric/fa25d17/symmetric_v0.2",
    {
        "fever_symmetric_dev.jsonl": "1d43d016da9264de2139cd10edd459ffbeac84f1fd85d60b70ab6ef63d283f81",  # noqa: E501
        "fever_symmetric_test.jsonl": "b2ff560615bd3337c858bc5b09256d04f39aaa034aaae2351bb2d6345c110f83",  # noqa: E501
    },
)
# For the estimate of time: the cases of FEVER's file, and the tokens of a case that is taught.
FEVER_CASES, CLAIM_TOKENS, DRILL_TOKENS, CASE_TOKENS = 700, 120, 600, 1400
EVALUATIONS, CASES_TO_ESTIMATE = 4, 3


class Bench:
    def __init__(
        self, settings: ReproduceSettings, model: ModelSettings, training: TrainSettings
    ) -> None:
        """The adapter of `model`, if it has one, stands for the fine-tuning."""
        self.settings, self.adapter = settings, model.adapter
        self.base = replace(model, adapter=None)
        self.learner = ModelSettings(**{name: getattr(self.base, name) for name in OF_MODEL})
        self.training = replace(
            training,
            recipe="paper" if settings.recipe == "paper" else "default",
        )
        self.sample = SuiteSettings(cases=settings.cases, seed=training.seed, split=settings.split)
        self.graph = cache(self._graph)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return counting_tokenizer(self.base)

    @cached_property
    def can_be_trained(self) -> bool:
        if self.base.chosen_backend == "openai":
            return False
        from lfc.models.checkpoint import Checkpoint

        return Checkpoint(self.base).kind == "causal"

    def has(self, task: str) -> bool:
        """One graph of the user's takes the place of all. Wiki is too large to fetch unasked."""
        if self.settings.graph:
            return task in (TRAINED_ON, CLAIMS)
        return task != WIKI or WIKI in LocalStore().graphs()

    def cases(self, cell: Cell, most: int | None = None) -> Iterator[Case]:
        if cell.task == CLAIMS:
            require({"FEVER has no --split valid here": self.settings.split == "test"})
            claims = replace(self.sample, claims=FEVER.fetch()[1], cases=most or self.sample.cases)
            return ClaimCases(claims).draw(self.tokenizer).cases
        suite = cell.drawing(replace(self.sample, cases=most or self.sample.cases))
        return GraphCases(self.graph(cell.task), suite).draw(self.tokenizer).cases

    def task(self, cell: Cell) -> Task:
        return Task.judging(load_template(METHODS[cell.method].prompt or self.base.prompt))

    def asking(self, cell: Cell) -> Work:
        """Judged by its first cases."""
        some, task = list(self.cases(cell, CASES_TO_ESTIMATE)), self.task(cell)
        texts = [question.text for case in some for question in case.questions]
        context = fmean(case.tokens for case in some) + self.tokenizer.count(task.template.template)
        each, questions = fmean(map(self.tokenizer.count, texts)), len(texts) / len(some)
        return Work(
            read=self.settings.cases * Work.of_asking(self.base, context, questions, each).read,
            written=self.settings.cases * questions * task.reply_tokens / 2,
        )

    def tuning(self, families: tuple[str, ...]) -> Jobs:
        """With no families, it is claims that are taught."""
        if self.adapter:
            return []
        require_trainable(
            SuiteSettings(), self.learner, load_template(self.base.prompt), self.training
        )
        recipe, training = recipe_of(self.training), self.training
        each = DRILL_TOKENS if recipe.drills else CASE_TOKENS
        cases, each = (recipe.cases, each) if families else (FEVER_CASES, CLAIM_TOKENS)
        rounds = 1 + (training.evaluations or max(EVALUATIONS, recipe.epochs))
        checking = rounds * training.valid_cases * (CASE_TOKENS if families else CLAIM_TOKENS)
        return [
            (self.learner, replace(Work.of_course(recipe, cases, each, training), read=checking))
        ]

    def trained(
        self,
        training: TrainSettings,
        cases: int | None = None,
        output_directory: Path | None = None,
    ) -> Trained:
        from lfc.training.run import TrainingRun

        suite, template = (
            SuiteSettings(cases=cases, seed=training.seed),
            load_template(self.base.prompt),
        )

        def material(tokenizer: Tokenizer) -> Material:
            if training.families:
                return from_graph(self.graph(TRAINED_ON), suite, training, tokenizer)
            claims = SuiteSettings(claims=FEVER.fetch()[0])
            return from_cases(ClaimCases(claims).draw(tokenizer).cases, training, claims)

        source = self.graph(TRAINED_ON).info.version if training.families else CLAIMS
        name = digest(source, cases, template, Pupil(self.learner, training).key())[:12]
        run = TrainingRun(self.learner, template, training, recipe_of(training))
        return run.complete(output_directory or home() / "experiments" / name, material)

    def tuned(self, families: tuple[str, ...]) -> ModelSettings:
        if self.adapter:
            return replace(self.base, adapter=self.adapter)
        trained = self.trained(replace(self.training, families=families or None))
        return Pupil(self.base, self.training).after(trained)

    def _graph(self, task: str) -> Graph:
        """One that is not imported is read for this alone, and leaves the stores as they are."""
        if self.settings.graph or task in LocalStore().graphs():
            return open_graph(LocalStore(), self.settings.graph or task)
        return LocalGraph.in_memory(task, partial(read_source, task, DEFAULTS))
