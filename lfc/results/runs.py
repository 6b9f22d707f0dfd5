"""Runs on disk: a folder each, with the suite, the answers and, once it has ended, the record."""

import platform
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from itertools import zip_longest
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from kgload.errors import DamagedFileError, LfcError
from kgload.files import home, replacing
from kgload.formats import report_damage, stored_as
from lfc.models.identity import Identity, Usage
from lfc.models.template import Template
from lfc.results.answers import Answered, Answers
from lfc.results.metrics import Metrics, measure
from lfc.suite.case import Case, Origin
from lfc.suite.file import read_suite

FORMAT = 1
DRAFT, REPAIRED, RECORD = "draft.lock", "repaired.jsonl", "run.json"
FILES = "suite.jsonl", "answers.jsonl", REPAIRED, RECORD
LIBRARIES = "lfc", "torch", "transformers", "tokenizers", "peft", "bitsandbytes", "vllm", "openai"
SECONDS_TO_LOCK = 60  # A younger file may be about to be locked.


class ModelRecord(Identity, frozen=True, kw_only=True):
    prompt: Template
    frame: str = "{prompt}"  # What surrounds the prompt, such as a chat template.


class Run(msgspec.Struct, frozen=True):
    format: int
    id: str
    ended: str
    model: ModelRecord
    origins: list[Origin]  # More than one if suite files were joined.
    metrics: Metrics
    asked: int | None = None  # The questions that the cache had no answer to.
    usage: Usage | None = None
    unanswered_cases: int = 0  # Those that a token cap left out.
    libraries: dict[str, str] = {}  # Their versions, where they were installed.

    @property
    def title(self) -> str:
        drawn = " and ".join(dict.fromkeys(origin.title for origin in self.origins))
        return f"{self.model.title} on {drawn}"


class RunFolder:
    def __init__(self, id: str, path: Path | None = None) -> None:
        self.id, self.path = id, path or home() / "runs" / id
        self.suite, self._answers, self._repaired, self._record = map(self.path.joinpath, FILES)

    def write_repaired(self, answers: Iterable[Answers]) -> None:
        with replacing(self._repaired) as file:
            file.writelines(msgspec.json.encode(some) + b"\n" for some in answers)

    def answered(self, repaired: bool = False) -> Iterator[Answered]:
        if repaired and not self._repaired.exists():
            raise LfcError(f"The run {self.id} has no repaired answers. Repair it first.")
        path = self._repaired if repaired else self._answers
        remedy = f"Run `lfc repair {self.id}` again." if repaired else self._describe_remedy()
        if not path.exists():
            raise DamagedFileError(path, "it is missing", remedy)
        with report_damage(path, remedy), path.open(encoding="utf-8-sig") as file:
            answers = (msgspec.json.decode(line, type=Answers) for line in file if line.strip())
            for case, case_answers in zip_longest(self._read_cases(), answers):
                if not (case and case_answers and case_answers.fits(case)):
                    raise msgspec.ValidationError("its answers do not match its questions")
                yield case, case_answers

    def _read_cases(self) -> Iterator[Case]:
        expected_count = self.record().metrics.cases
        case_count = 0
        try:
            for case in read_suite(self.suite):
                case_count += 1
                yield case
        except LfcError as error:
            raise DamagedFileError(self.suite, error, self._describe_remedy()) from error
        if case_count < expected_count:
            cause = f"it has {case_count:,} of the {expected_count:,} cases in {RECORD}"
            raise DamagedFileError(self.suite, cause, self._describe_remedy())

    def _describe_remedy(self) -> str:
        if not self.path.is_relative_to(home() / "runs"):
            return f"Get another copy of {self.id}."
        return (
            f"Restore it from a backup, or remove the run with `lfc runs remove {self.id}` and "
            "repeat it."
        )

    def finish(
        self,
        model: ModelRecord,
        answered: Iterable[Answered],
        asked: int,
        usage: Usage | None,
        cases: int,
    ) -> Run:
        origins: dict[Origin, None] = {}
        with replacing(self._answers) as file:

            def written() -> Iterator[Answered]:
                for case, answers in answered:
                    file.write(msgspec.json.encode(answers) + b"\n")
                    origins[case.origin] = None
                    yield case, answers

            metrics = measure(written())
        ended, left = datetime.now(UTC).isoformat(), cases - metrics.cases
        run = Run(
            FORMAT, self.id, ended, model, list(origins), metrics, asked, usage, left, _libraries()
        )
        with replacing(self._record) as file:
            file.write(msgspec.json.format(msgspec.json.encode(run)))
        return run

    def record(self) -> Run:
        with report_damage(self._record, self._describe_remedy()):
            text = self._record.read_text(encoding="utf-8-sig")
            fields = msgspec.json.decode(text, type=dict[str, object])
            return stored_as(Run, fields, FORMAT, f"The run {self.id}")

    def remove(self) -> None:
        """Files that a user has put beside the run's own stay."""
        for name in reversed(FILES):
            (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()

    def close(self) -> None:
        """Without a record it holds nothing of value: its answers are in the cache."""
        if self._record.exists():
            (self.path / DRAFT).unlink(missing_ok=True)
        else:
            shutil.rmtree(self.path, ignore_errors=True)


def finished_runs() -> list[RunFolder]:
    """The latest first."""
    records = sorted(home().glob(f"runs/*/{RECORD}"), key=lambda path: -path.stat().st_mtime_ns)
    return [RunFolder(path.parent.name) for path in records]


def _libraries() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


@contextmanager
def new_run() -> Iterator[RunFolder]:
    """A run that fails leaves no folder. That of one which was killed goes with a later run."""
    for lock in home().glob(f"runs/*/{DRAFT}"):
        with suppress(Timeout, OSError):
            if time.time() - lock.stat().st_mtime > SECONDS_TO_LOCK:
                with FileLock(lock, timeout=0):
                    RunFolder(lock.parent.name).close()
    folder = RunFolder(f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")
    folder.path.mkdir(parents=True)
    try:
        with FileLock(folder.path / DRAFT):
            yield folder
    finally:
        folder.close()
