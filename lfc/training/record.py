"""The record of a training run, which is kept beside its weights."""

from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from kgload.errors import DamagedFileError, LfcError
from kgload.formats import stored_as
from lfc.results.metrics import Baseline
from lfc.training.source import DataSource

FORMAT = 1
NAME = "training.json"


class Scores(Struct, frozen=True):
    cases: int
    loss: float
    families: dict[str, Baseline]

    @property
    def accuracy(self) -> float:
        return fmean([family.accuracy for family in self.families.values()] or [0])

    @property
    def consistency(self) -> float:
        return fmean([family.consistency for family in self.families.values()] or [0])


class Progress(Struct):
    step: int = 0
    cases: int = 0
    answers: int = 0
    seconds: float = 0  # Of learning, without evaluations and checkpoints.


class Evaluation(Struct, frozen=True):
    after: Progress
    train_loss: float | None  # The mean since the evaluation before.
    valid: Scores
    watched: dict[str, Scores]
    tasks: dict[str, float]


class Training(Struct):
    format: int
    setup: dict[str, Any]  # All that must stay the same for a run to resume exactly.
    machine: str
    steps: int
    done: Progress
    evaluations: list[Evaluation]  # The first is of the model before training.
    losses: list[float] = []  # Since the last evaluation.
    minutes: float | None = None  # The limit, to keep which steps were passed over.
    finished: bool = False
    source: DataSource | None = None
    overrides: list[str] = []  # The fields of the recipe that the user set.
    earlier_evaluations: list[Evaluation] = []  # From before the cases or the recipe changed.

    @property
    def chosen(self) -> Evaluation:
        """The trained one with the highest accuracy plus consistency; of equals, the latest."""
        candidates = reversed(self.evaluations[1:] or self.evaluations)
        return max(candidates, key=lambda one: one.valid.accuracy + one.valid.consistency)


class Request(NamedTuple):
    """The run that a command asks for. All but `cases` are fields of `Training`."""

    setup: dict[str, Any]
    source: DataSource | None
    overrides: list[str]
    cases: list[Any]


def get_restart_advice(directory: Path) -> str:
    return f"Restore it, or move {directory} away to train from the start."


def decode(text: bytes, where: Path) -> Training:
    try:
        fields = msgspec.json.decode(text, type=dict[str, object])
        return stored_as(Training, fields, FORMAT, f"The training run in {where}")
    except msgspec.DecodeError as error:
        cause = f"it is no record of `lfc train`: {error}"
        raise DamagedFileError(where / NAME, cause, get_restart_advice(where)) from error


def read_record(folder: Path) -> Training:
    if not (folder / NAME).is_file():
        raise LfcError(f"{folder} has no {NAME}. Give a folder that `lfc train` wrote.")
    return decode((folder / NAME).read_bytes(), folder)


def find_differences(stored: dict[str, Any], requested: dict[str, Any]) -> list[str]:
    return [name for name in stored | requested if stored.get(name) != requested.get(name)]


def reject_conflicts(conflicts: list[str], directory: Path) -> None:
    if conflicts:
        raise LfcError(
            f"{directory} holds a run with another value of: {', '.join(conflicts)}. Give the "
            "same options to resume it, or another --output to start a new one."
        )
