"""Learning step by step, with evaluations and checkpoints."""

import math
import time
from copy import copy
from statistics import fmean
from typing import TYPE_CHECKING, Any

import torch

from kgload.errors import LfcError
from kgload.progress import note, progress
from lfc.backends.transformers.memory import is_out_of_memory
from lfc.models.digest import digest
from lfc.settings import TrainSettings
from lfc.training.curves import plot
from lfc.training.folder import TrainingFolder
from lfc.training.material import Material
from lfc.training.optimizer import optimizer_of
from lfc.training.record import Evaluation, Progress, Training
from lfc.training.schedule import Schedule
from lfc.training.student import Student
from lfc.training.team import Team
from lfc.training.validation import scores_on

if TYPE_CHECKING:
    from lfc.training.forgetting import Harness

FEWEST_EVALUATIONS = 4
LARGEST_GRADIENT = 1.0


class Learner:
    """Makes the steps of a course."""

    def __init__(self, student: Student, course: Schedule[Any, Any], team: Team) -> None:
        self.student, self.course, self.team = student, course, team
        self._joined, self._weights = team.joined(student), list(student.weights.values())
        self._optimizer = optimizer_of(self._weights, course.recipe)
        self._scaler = torch.GradScaler(team.device.type, enabled=student.dtype == torch.float16)

    def learn(self, step: int, taken: int) -> tuple[float, int]:
        """Gives the loss, and the number of answers taught."""
        lessons = self.course.lessons(step, self.team.place)
        torch.manual_seed(int(digest(self.course.seed, step, self.team.place)[:8], 16))
        self._optimizer.param_groups[0]["lr"] = self.course.learning_rate(step, taken)
        if not self.student.training:
            self.student.train()
        try:
            loss = self._joined(lessons)
            self._scaler.scale(loss).backward()
            self._scaler.unscale_(self._optimizer)
            torch.nn.utils.clip_grad_norm_(self._weights, LARGEST_GRADIENT)
            self._scaler.step(self._optimizer)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise LfcError(
                "Memory ran out. Add --low-memory to go on, or start again with --batch-cases 1, "
                "fewer --context-tokens or --method qlora."
            ) from error
        self._scaler.update()
        self._optimizer.zero_grad()
        return loss.item(), self.course.answers_in(lessons)

    def state(self) -> dict[str, Any]:
        return {
            "weights": {name: weight.detach() for name, weight in self.student.weights.items()},
            "optimizer": self._optimizer.state_dict(),
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.student.take(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])


class Loop:
    def __init__(
        self,
        learner: Learner,
        material: Material,
        settings: TrainSettings,
        folder: TrainingFolder,
        harness: Harness | None,
    ) -> None:
        self._learner, self._material, self._settings = learner, material, settings
        self._folder, self._harness, course = folder, harness, learner.course
        epochs = course.recipe.epochs
        usual = epochs * math.ceil(FEWEST_EVALUATIONS / epochs)
        count = settings.evaluations or (usual if material.valid else FEWEST_EVALUATIONS)
        count = min(count, course.steps)
        counts = (count, epochs) if settings.tasks else (count,)
        self._evaluated = {math.ceil(course.steps * (n + 1) / c) for c in counts for n in range(c)}

    def run(self, record: Training) -> None:
        course, done, saved = self._learner.course, record.done, record.done.seconds
        if not record.evaluations:
            self._evaluate(record)
        with progress(f"Training ({record.machine})", course.steps) as advance:
            advance(done.step)
            while (before := done.step) < course.steps:
                self._step(record)
                advance(done.step - before)
                if any(before < step <= done.step for step in self._evaluated):
                    self._evaluate(record)
                elif done.seconds - saved >= self._settings.save_seconds:
                    self._save(record)
                else:
                    continue
                saved = done.seconds

    def continue_from(self, record: Training, weights: dict[str, torch.Tensor]) -> None:
        """Move `record` to the same fraction of this course, and load only `weights`.

        Scores on other validation cases cannot select a checkpoint, so the untrained model and
        `weights` are evaluated again.
        """
        step_count = self._learner.course.steps
        record.done.step = math.ceil(record.done.step * step_count / record.steps)
        record.steps = step_count
        record.earlier_evaluations += record.evaluations
        record.evaluations = [self._compute_evaluation(Progress(), None)]
        self._learner.student.take(weights)
        if record.done.step:
            self._evaluate(record)

    def _step(self, record: Training) -> None:
        learner, done, start = self._learner, record.done, time.monotonic()
        batch = learner.course.recipe.batch_cases * learner.team.size
        mine = *learner.learn(done.step, done.cases // batch), time.monotonic() - start
        losses, answers, seconds = zip(*learner.team.gathered([mine]), strict=True)
        if not all(map(math.isfinite, losses)):
            raise LfcError("The loss overflowed. Lower --learning-rate, or use --dtype float32.")
        record.losses.append(fmean(losses))
        done.cases += batch
        done.answers += sum(answers)
        done.seconds += max(seconds)
        # To keep within the time, steps are passed over. All stages and the decay still come.
        late = done.seconds / 60 / (self._settings.minutes or math.inf)
        done.step = max(done.step + 1, int(min(late, 1) * record.steps))

    def _compute_evaluation(self, done: Progress, train_loss: float | None) -> Evaluation:
        student, team = self._learner.student.eval(), self._learner.team
        valid = scores_on(self._material.valid, student, team)
        watched = {
            n: scores_on(cases, student, team) for n, cases in self._material.watched.items()
        }
        tasks = self._harness.scores(student) if self._harness else {}
        return Evaluation(done, train_loss, valid, watched, tasks)

    def _evaluate(self, record: Training) -> None:
        loss = fmean(record.losses) if record.losses else None
        evaluation = self._compute_evaluation(copy(record.done), loss)
        record.evaluations.append(evaluation)
        record.losses.clear()
        valid = evaluation.valid
        figures = {"validation accuracy": valid.accuracy, "consistency": valid.consistency}
        figures = figures | {"loss": valid.loss} if valid.cases else {}
        figures |= {**({"training loss": loss} if loss is not None else {}), **evaluation.tasks}
        if self._learner.team.leads and figures:
            plot({self._folder.path.name: record}, self._folder.path / "curves.png")
            said = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            note(f"Step {record.done.step:,} of {record.steps:,}: {said}")
        self._save(record)

    def _save(self, record: Training) -> None:
        if self._learner.team.leads:
            self._folder.save(record, self._learner.state())
