"""Closure by a model, stage by stage."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from kgload.errors import LfcError
from kgload.files import home
from lfc.asking.asker import Consultant
from lfc.asking.cache import are_answers_reusable
from lfc.asking.resume import resumable_run
from lfc.deduction.author import Author
from lfc.deduction.claims import Claims
from lfc.deduction.folder import NAME, REPLACEMENT, ClosureFolder, Record
from lfc.deduction.growth import Growth
from lfc.deduction.plan import Plan
from lfc.deduction.prompts import closure_prompts
from lfc.deduction.pupil import Pupil
from lfc.deduction.teaching import topics_of
from lfc.deduction.verdicts import judge
from lfc.inputs.seeds import Seed
from lfc.models.digest import by_content, digest
from lfc.models.template import load_template
from lfc.settings import ClosureSettings, ModelSettings
from lfc.training.examples import Topic
from lfc.training.recipes import topic_recipe
from lfc.training.source import DataSource

if TYPE_CHECKING:
    from lfc.training.run import Trained

SCORES = "scores"
QUESTIONS = "questions"


class ModelClosure:
    def __init__(
        self,
        seeds: list[Seed],
        settings: ClosureSettings,
        generator: ModelSettings,
        pupil: Pupil,
        output: Path | None = None,
    ) -> None:
        self._seeds, self._settings, self._generator = seeds, settings, generator
        self._pupil, self.plan = pupil, Plan.of(settings, bool(seeds))
        self._prompts, self._template = (
            closure_prompts(settings.prompts),
            load_template(settings.prompt),
        )
        self._objective = settings.teach or self.plan.objective
        setup = msgspec.structs.asdict(self.plan) | {
            "generator": [
                *map(by_content, (generator.model, generator.adapter)),
                *(generator.revision, generator.quantization, digest(generator.url)),
            ],
            "seeds": digest(seeds),
            "prompts": digest(self._prompts, self._template),
            "seed": pupil.training.seed,
        }
        how = settings.variant, self._objective, settings.recipe, settings.drop_conflicts
        usual = home() / "closures" / digest(setup, how, pupil.key())[:12]
        self.folder = ClosureFolder(output or usual, setup)

    def claims(self, for_training: bool = False) -> Claims:
        """Run the stages that are missing, and return the judged claims.

        A finished closure is generated again unless the generator's answers are reusable. If its
        cache is off, so is an unfinished one.

        Args:
            for_training: Whether the run is unfinished until its adapter is trained.
        """
        with self.folder.held() as record:
            training_state = self.folder.get_training_state()
            if self._is_stale(record, for_training):
                if self._generator.cache:
                    replacement = self.folder.load(REPLACEMENT)
                else:
                    replacement = msgspec.structs.replace(record, stages=[], graph=Claims())
                self._run_stages(replacement, REPLACEMENT)
                self._judge(replacement.graph)
                self.folder.replace(replacement)
                return replacement.graph
            stage_count = len(record.stages)
            self._run_stages(record, NAME)
            # An adapter keeps the verdicts it was trained on, which another solver could change.
            has_marginals = record.graph.claims[0].marginal is not None
            needs_marginals = self._settings.variant == "probabilistic"
            is_unchanged = len(record.stages) == stage_count and has_marginals == needs_marginals
            if training_state == "absent" or not is_unchanged:
                self._judge(record.graph)
                self.folder.save(record)
        return record.graph

    def _is_stale(self, record: Record, for_training: bool) -> bool:
        if not self._generator.cache:
            return bool(record.stages)
        if are_answers_reusable(self._generator) or SCORES not in record.stages:
            return False
        training_state = self.folder.get_training_state()
        if training_state == "absent":
            # `--no-train` and then training are two steps of one run.
            return not (for_training or self._lacks_questions(record))
        return training_state == "finished"

    def _lacks_questions(self, record: Record) -> bool:
        return self._objective == "questions" and QUESTIONS not in record.stages

    def _run_stages(self, record: Record, file_name: str) -> None:
        """Save `record` as `file_name` after each stage. Within a stage, the cache resumes."""
        plan = self.plan
        with (
            resumable_run(str(self.folder.path.resolve())),
            closing(Consultant(self._generator)) as model,
        ):
            author = Author(model, self._prompts, self._template, self._pupil.training.seed)
            growth = Growth(record.graph, author, plan)
            stages: dict[str, Callable[[], None]] = {"seeds": partial(growth.sow, self._seeds)}
            for hop in range(1, plan.hops + 1):
                stages[f"hop {hop}"] = partial(growth.grow, hop)
                stages |= {f"check {hop}": growth.check} if plan.check else {}
            stages[SCORES] = growth.score
            stages |= {QUESTIONS: growth.ask} if self._objective == "questions" else {}
            for name, stage in stages.items():
                if name not in record.stages:
                    stage()
                    record.stages.append(name)
                    self.folder.save(record, file_name)

    def _judge(self, graph: Claims) -> None:
        judge(graph, self._settings.variant == "probabilistic", self._settings.drop_conflicts)

    def topics(self, graph: Claims) -> list[Topic]:
        return topics_of(graph, self._objective, self._settings.variant, self._template)

    def trained(self, graph: Claims) -> Trained:
        if not (topics := self.topics(graph)):
            raise LfcError("No claim was judged true, so there is no statement to train on.")
        training = self._pupil.training
        recipe = topic_recipe(self._settings.recipe, topics, training, self.plan.epochs)
        options = {"variant": self._settings.variant, "teach": self._objective}
        source = DataSource("closure", self._settings.recipe, options)
        return self._pupil.taught(self.folder, topics, recipe, self._template, source)
