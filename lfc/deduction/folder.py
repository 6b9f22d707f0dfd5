"""A closure's folder: its claims as of the last stage, what they teach, and the adapter."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock

from kgload.errors import DamagedFileError, LfcError
from kgload.files import replacing
from kgload.formats import report_damage, stored_as
from kgload.progress import note
from lfc.deduction.claims import Claims
from lfc.training.examples import Topic
from lfc.training.record import NAME as TRAINING_RECORD
from lfc.training.record import find_differences, read_record, reject_conflicts

FORMAT = 1
NAME, LOCK, ADAPTER = "closure.json", "closure.lock", "adapter"
EXAMPLES = "examples.jsonl"
REPLACEMENT = "closure.next.json"  # The stages of a closure that will replace a finished one.
ARCHIVE = "previous"


class Record(msgspec.Struct):
    format: int
    setup: dict[str, Any]  # All that must stay the same for it to resume.
    stages: list[str]  # Those that are done.
    graph: Claims


class ClosureFolder:
    def __init__(self, path: Path, setup: dict[str, Any]) -> None:
        self.path, self.adapter = path, path / ADAPTER
        self._setup = msgspec.json.decode(msgspec.json.encode(setup))
        if path.exists() and any(path.iterdir()) and not {NAME, LOCK} & _names(path):
            raise LfcError(f"{path} holds other files. Give an empty or a new folder.")

    @contextmanager
    def held(self) -> Iterator[Record]:
        """A second process waits, and then finds the work done."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK, preserve_lock_file=True):
            yield self.load()

    def save(self, record: Record, name: str = NAME) -> None:
        with replacing(self.path / name) as file:
            file.write(msgspec.json.encode(record))

    def get_training_state(self) -> Literal["absent", "unfinished", "finished"]:
        if not (self.adapter / TRAINING_RECORD).exists():
            return "absent"
        with suppress(DamagedFileError):  # The trainer recovers the record or reports the damage.
            if read_record(self.adapter).finished:
                return "finished"
        return "unfinished"

    def replace(self, record: Record) -> None:
        """Save `record`. If it has other claims, first archive the old ones and their adapter."""
        if record.graph != self.load().graph:
            directories = (self.path / ARCHIVE / str(number) for number in count(1))
            archive = next(directory for directory in directories if not directory.exists())
            archive.mkdir(parents=True)
            shutil.copy(self.path / NAME, archive)
            for name in {ADAPTER, EXAMPLES} & _names(self.path):
                (self.path / name).rename(archive / name)
            note(f"The claims differ from the earlier closure's, which is now in {archive}.")
        self.save(record)
        (self.path / REPLACEMENT).unlink()

    def save_topics(self, topics: Sequence[Topic]) -> None:
        with replacing(self.path / EXAMPLES) as file:
            for number, (wordings, weight) in enumerate(topics):
                for prompt, reply, _, rival in wordings:
                    row = {"topic": number, "weight": weight, "prompt": prompt, "reply": reply}
                    extra = (
                        {"rival": {"prompt": rival.prompt, "reply": rival.reply}} if rival else {}
                    )
                    file.write(msgspec.json.encode(row | extra) + b"\n")

    def load(self, name: str = NAME) -> Record:
        if not (path := self.path / name).exists():
            return Record(FORMAT, self._setup, [], Claims())
        record = read_closure(path)
        reject_conflicts(find_differences(record.setup, self._setup), self.path)
        return record


def read_closure(path: Path) -> Record:
    with report_damage(path, "Restore it, or delete it to derive the claims again."):
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        return stored_as(Record, fields, FORMAT, f"The closure in {path.parent}")


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}
