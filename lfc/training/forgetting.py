"""What else the model can still do, by lm-evaluation-harness."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from lm_eval.evaluator import simple_evaluate
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from kgload.errors import LfcError
from lfc.settings import TrainSettings
from lfc.training.student import Student

BATCH = 8


class Harness:
    def __init__(self, settings: TrainSettings) -> None:
        self._tasks, self._limit = list(settings.tasks), settings.task_limit
        # Reading the library's thousands of tasks takes a while.
        self._manager = TaskManager(include_path=settings.task_folder, include_defaults=False)
        if self._unknown():
            self._manager = TaskManager(include_path=settings.task_folder)
        if unknown := self._unknown():
            raise LfcError(
                f"lm-evaluation-harness has no task '{unknown[0]}'. Yours need --task-folder."
            )

    def scores(self, student: Student) -> dict[str, float]:
        """By task and metric, as in 'sciq acc'."""
        student.model.set_attn_implementation(student.plain_attention)
        tokenizer = student.checkpoint.tokenizer.inner
        model = HFLM(student.model, tokenizer=tokenizer, batch_size=BATCH, softmax_dtype="float32")
        with redirect_stdout(sys.stderr), _explained():
            found = simple_evaluate(
                model,
                tasks=list(self._tasks),
                limit=self._limit,
                task_manager=self._manager,
                bootstrap_iters=0,
                log_samples=False,
            )
        results = found["results"]
        # A group, such as mmlu, stands for its members if it sums them up.
        named = {task: results[task] for task in self._tasks if _metrics(results.get(task, {}))}
        return {
            f"{task} {metric}": value
            for task, row in (named if len(named) == len(self._tasks) else results).items()
            for metric, value in _metrics(row).items()
        }

    def _unknown(self) -> list[str]:
        return [task for task in self._tasks if task not in self._manager.all_tasks]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Such as for a task that would run the model's output as code.
        raise LfcError(f"lm-evaluation-harness cannot run these --tasks: {error}") from error


def _metrics(row: dict[str, object]) -> dict[str, float]:
    return {
        key.removesuffix(",none"): float(value)
        for key, value in row.items()
        if "," in key and "_stderr" not in key and isinstance(value, int | float)
    }
