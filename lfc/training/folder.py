"""A training run's folder. Whenever the process dies, it holds one whole checkpoint."""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from kgload.errors import DamagedFileError, LfcError
from kgload.files import replacing
from kgload.formats import report_damage
from lfc.training.record import NAME, Training, decode, get_restart_advice, read_record

WORK = "lfc-checkpoint"


class TrainingFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._work = path, path / WORK
        self._latest = self._work / "latest.pt"
        if path.exists() and any(path.iterdir()) and not self._work.is_dir():
            if not (path / NAME).is_file():
                raise LfcError(f"{path} holds other files. Give an empty or a new folder.")
            read_record(path)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Checkpoints go once the run has finished."""
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._work / "lock", timeout=0).acquire()
        except Timeout as error:
            raise LfcError(f"Another process is training in {self.path}.") from error
        spent = False
        try:
            with lock:
                try:
                    yield
                finally:
                    spent = not self._latest.exists() or self.finished() is not None
        finally:
            if spent:
                shutil.rmtree(self._work, ignore_errors=True)

    def finished(self) -> Training | None:
        try:
            record = read_record(self.path) if (self.path / NAME).exists() else None
        except DamagedFileError:
            if self._latest.exists():  # It has a copy of the record.
                return None
            raise
        return record if record and record.finished else None

    def validate_weights(self) -> None:
        """Raise `DamagedFileError` if a weights or config file of a finished run is truncated."""
        advice = get_restart_advice(self.path)
        for path in self.path.glob("*config.json"):
            with report_damage(path, advice):
                msgspec.json.decode(path.read_bytes())
        for path in self.path.glob("*.safetensors"):
            try:
                safe_open(path, "pt")
            except SafetensorError as error:
                raise DamagedFileError(path, error, advice) from error

    def resume(self) -> tuple[Training, dict[str, Any]] | None:
        if not self._latest.exists():
            return None
        state = self._load(self._latest)
        return decode(state.pop("record").encode(), self.path), state

    def save(self, record: Training, state: dict[str, Any]) -> None:
        best = self._best(record)
        if record.chosen.after.step == record.done.step > 0:
            with replacing(best) as file:
                torch.save(state["weights"], file)
        with replacing(self._latest) as file:
            torch.save(state | {"record": msgspec.json.encode(record).decode()}, file)
        self._write(record)
        for stale in set(self._work.glob("*.pt*")) - {best, self._latest}:
            stale.unlink()

    def best_weights(self, record: Training) -> dict[str, Any]:
        return self._load(self._best(record))

    def finish(self, record: Training) -> None:
        for path in filter(Path.is_file, self.path.iterdir()):
            with path.open("rb") as file:  # On the disk, before the checkpoints go.
                os.fsync(file.fileno())
        self._write(record)

    def _write(self, record: Training) -> None:
        with replacing(self.path / NAME) as file:
            file.write(msgspec.json.format(msgspec.json.encode(record)))

    @contextmanager
    def drafting(self, name: str) -> Iterator[Path]:
        """A folder that appears under this name once it is whole."""
        shutil.rmtree(draft := self._work / name, ignore_errors=True)
        yield draft
        draft.rename(self.path / name)

    def _best(self, record: Training) -> Path:
        return self._work / f"step-{record.chosen.after.step}.pt"

    def _load(self, path: Path) -> dict[str, Any]:
        try:
            return dict(torch.load(path, map_location="cpu", weights_only=True))
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            advice = get_restart_advice(self.path)
            raise DamagedFileError(path, "PyTorch cannot load it", advice) from error
