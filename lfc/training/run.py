"""A training run from its material to its files: begun, resumed or found finished."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import torch

from kgload.errors import LfcError, require
from kgload.progress import note
from lfc.backends.transformers.weights import load_model
from lfc.models.adapter import Adapter
from lfc.models.checkpoint import Checkpoint
from lfc.models.digest import digest
from lfc.models.template import Template
from lfc.models.tokenizer import Tokenizer
from lfc.settings import ModelSettings, TrainSettings
from lfc.training.card import card_text
from lfc.training.compatibility import LAYOUT_KEYS, find_conflicts, find_default_directory
from lfc.training.course import Course
from lfc.training.folder import TrainingFolder
from lfc.training.layout import require_layout
from lfc.training.loop import Learner, Loop
from lfc.training.material import Material
from lfc.training.recipes import Recipe, get_overrides
from lfc.training.record import FORMAT, Progress, Request, Training, reject_conflicts
from lfc.training.schedule import Schedule
from lfc.training.student import Student
from lfc.training.team import Team
from lfc.training.topics import TopicCourse

MERGED = "merged"
OTHER_RELEASE = (
    "This release draws other cases or has another recipe than the one that started the run."
)


@dataclass(frozen=True)
class Trained:
    folder: Path
    record: Training


class TrainingRun:
    def __init__(
        self, model: ModelSettings, template: Template, settings: TrainSettings, recipe: Recipe
    ) -> None:
        self._model, self._template, self._settings = model, template, settings
        self._checkpoint, self._recipe = Checkpoint(model), recipe
        quantized = getattr(self._checkpoint.config, "quantization_config", None)
        require(
            {
                f"Only a causal model can be trained, and {model.model} is none": (
                    self._checkpoint.kind == "causal"
                ),
                f"{model.model} is quantised already. Give the original": not quantized,
            }
        )
        self._start = Adapter(model.adapter) if model.adapter else None
        if self._start:
            self._start.require_fit(self._checkpoint)
            require_layout(self._start, self._checkpoint, self._recipe)

    def complete(self, output: Path | None, gather: Callable[[Tokenizer], Material]) -> Trained:
        team = Team(self._model.device)
        folder = TrainingFolder(output) if output else None  # It is checked early.
        material = gather(self._checkpoint.tokenizer)
        seed, begun = self._settings.seed, bool(self._start)
        course: Schedule[Any, Any] = (
            TopicCourse(list(material.topics), self._recipe, seed, team.size)
            if material.topics
            else Course(material.train, self._recipe, seed, team.size, begun)
        )
        if not course.cases:
            raise LfcError("No case has a question of these --families that its context settles.")
        setup = self._setup(course, material, team)
        if len(set(team.gathered([digest(setup | {"model": ""})]))) > 1:
            raise LfcError("The processes differ in their model, their data or their options.")
        request = Request(setup, material.source, get_overrides(self._settings), course.cases)
        folder = folder or TrainingFolder(team.from_leader(lambda: find_default_directory(request)))
        with folder.held() if team.leads else nullcontext():
            if record := team.from_leader(folder.finished):
                self._validate_finished_run(record, request, folder)
            else:
                record = self._train(course, material, request, team, folder)
            if self._settings.merge and team.leads and not (folder.path / MERGED).exists():
                self._merge(folder)
        team.part()
        return Trained(folder.path, record)

    def _validate_finished_run(
        self, record: Training, request: Request, folder: TrainingFolder
    ) -> None:
        conflicts = find_conflicts(record, request)
        if record.minutes != self._settings.minutes:
            conflicts.append("minutes")
        reject_conflicts(conflicts, folder.path)
        folder.validate_weights()
        note(f"The run in {folder.path} is finished already.")
        if record.setup != request.setup:
            note(f"{OTHER_RELEASE} To train anew, give another --output.")

    def _setup(self, course: Schedule[Any, Any], material: Material, team: Team) -> dict[str, Any]:
        settings = self._settings
        recipe = {name: value for name, value in asdict(self._recipe).items() if value is not None}
        del recipe["cases"], recipe["parts"]
        setup = {
            "model": self._checkpoint.name,
            "revision": self._checkpoint.revision,
            **({"start": self._start.digest} if self._start else {}),
            "method": settings.method,
            "recipe": "topics" if material.topics else settings.recipe,
            **recipe,
            "seed": settings.seed,
            "processes": team.size,
            "prompt": self._template,
            "tasks": list(settings.tasks),
            "task_limit": settings.task_limit,
            "cases": len(course.cases),
            "origins": course.origins(),
            "data": digest(list(map(digest, course.cases))),
            "validation": digest(material.valid, material.watched),
        }
        return msgspec.json.decode(msgspec.json.encode(setup), type=dict[str, Any])

    def _train(
        self,
        course: Schedule[Any, Any],
        material: Material,
        request: Request,
        team: Team,
        folder: TrainingFolder,
    ) -> Training:
        settings, harness = self._settings, None
        new_record = Training(FORMAT, request.setup, "", course.steps, Progress(), [])
        record, state = team.from_leader(folder.resume) or (new_record, {})
        if state:
            reject_conflicts(find_conflicts(record, request), folder.path)
        layout = {name: record.setup[name] for name in LAYOUT_KEYS}
        is_exact = record.setup == request.setup | layout
        if settings.tasks and team.leads:
            from lfc.training.forgetting import Harness

            harness = Harness(settings)
        note(f"Loading the model. The run is kept in {folder.path}")
        torch.manual_seed(settings.seed)
        student = Student(
            self._checkpoint,
            self._template,
            settings,
            replace(self._recipe, **layout),
            team.device,
            self._model.dtype,
        )
        if self._start:
            student.start_from(self._start)
        student.encode([course.longest_prompt()])  # If too long, it fails now and not in hours.
        learner = Learner(student, course, team)
        loop = Loop(learner, material, settings, folder, harness)
        record.setup = request.setup | layout
        record.source = request.source
        record.overrides = request.overrides
        record.machine = f"{team.device.type}, {str(student.dtype).removeprefix('torch.')}"
        record.minutes = settings.minutes
        if state:
            if is_exact:
                learner.restore(state)
            else:
                note(f"{OTHER_RELEASE} Training continues from the checkpoint's weights.")
                loop.continue_from(record, state["weights"])
            state.clear()
            note(f"Resuming at step {record.done.step:,} of {record.steps:,}.")
        loop.run(record)
        record.finished = True
        if team.leads:
            student.take(folder.best_weights(record))
            student.save(folder.path)
            (folder.path / "README.md").write_text(card_text(record), encoding="utf-8")
            folder.finish(record)
        return record

    def _merge(self, folder: TrainingFolder) -> None:
        """Into the original weights in float32, where no part of the change is rounded away."""
        note("Merging...")
        model = load_model(self._checkpoint, "cpu", torch.float32, None, Adapter(folder.path))
        with folder.drafting(MERGED) as draft:
            model.save_pretrained(draft)
            self._checkpoint.tokenizer.inner.save_pretrained(draft)
