"""The saved runs: finding one, taking one in from elsewhere, and sending one away."""

import filecmp
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

from kgload.errors import LfcError
from kgload.files import replacing, scratch
from kgload.progress import note
from lfc.results.runs import FILES, RECORD, REPAIRED, Run, RunFolder, finished_runs
from lfc.settings import File

is_id = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}", re.ASCII).fullmatch
MOST_GIGABYTES = 50
SAME_MODEL = "name", "revision", "prompt"


def find_run(run: File | None) -> RunFolder:
    """By its id or the last part of that, or by its folder or archive. By default the latest."""
    saved = finished_runs()
    found = [folder for folder in saved if run in (folder.id, folder.id.rpartition("-")[2])]
    if len(found) == 1:
        return found[0]
    if run and Path(run).exists():
        return _taken_in(Path(run))
    if not saved:
        raise LfcError("There is no finished run yet. Start with `lfc run`.")
    if run is None:
        return saved[0]
    latest = ", ".join(folder.id for folder in saved[:3])
    raise LfcError(f"There is no finished run '{run}'. The latest are {latest}.")


def saved_runs() -> Iterator[Run]:
    """The latest first. One that cannot be read does not hide the others."""
    for folder in finished_runs():
        try:
            yield folder.record()
        except LfcError as error:
            note(str(error))


def partner_of(folder: RunFolder) -> RunFolder | None:
    """The latest run of the same model and suite with an adapter, if this has none, or without."""
    model = folder.record().model
    for run in saved_runs():
        alike = all(getattr(run.model, key) == getattr(model, key) for key in SAME_MODEL)
        differs = bool(run.model.adapter) != bool(model.adapter)
        with suppress(OSError):  # Another run's missing file is no fault of this one.
            if alike and differs and filecmp.cmp(folder.suite, RunFolder(run.id).suite, False):
                return RunFolder(run.id)
    return None


def in_order(earlier: RunFolder, later: RunFolder) -> tuple[RunFolder, RunFolder]:
    """A model comes before its fine-tuned self."""
    before, after = sorted([earlier, later], key=lambda one: bool(one.record().model.adapter))
    return before, after


def write_archive(folder: RunFolder, path: Path) -> None:
    _checked(folder)
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in FILES:
            if (folder.path / name).exists():
                archive.write(folder.path / name, f"{folder.id}/{name}")


def _taken_in(source: Path) -> RunFolder:
    """It joins the saved runs, in the place of the time at which it ended."""
    with scratch() as room:
        (copy := RunFolder(str(source), room / "run")).path.mkdir()
        (_copy if source.is_dir() else _unpack)(source, copy.path)
        run, ended = _checked(copy)
        saved = RunFolder(run.id)
        if not (saved.path / RECORD).exists():
            os.utime(copy.path / RECORD, (ended, ended))
            saved.path.mkdir(parents=True, exist_ok=True)
            for name in FILES:  # The record is the last.
                if (copy.path / name).exists():
                    (copy.path / name).replace(saved.path / name)
        elif saved.record() != run:
            raise LfcError(f"{source} differs from the saved run {run.id}. Remove that one first.")
    return saved


def _checked(copy: RunFolder) -> tuple[Run, float]:
    """Its record, and the time at which it ended."""
    if lacking := [n for n in FILES if n != REPAIRED and not (copy.path / n).exists()]:
        raise LfcError(
            f"{copy.id} has no {lacking[-1]}. Give a finished run's folder, or a .zip file from "
            "`lfc runs export`."
        )
    run = copy.record()
    if is_id(run.id) and run.origins and sum(1 for _ in copy.answered()) == run.metrics.cases:
        with suppress(ValueError):
            return run, datetime.fromisoformat(run.ended).timestamp()
    raise LfcError(f"The run {copy.id} is damaged: its record is wrong, or not that of its files.")


def _copy(source: Path, folder: Path) -> None:
    for name in FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, folder / name)


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            members = [m for m in archive.infolist() if PurePosixPath(m.filename).name in FILES]
            if len({PurePosixPath(member.filename).parent for member in members}) > 1:
                raise LfcError(f"{source} has several runs. Unpack it, and give one's folder.")
            if sum(member.file_size for member in members) > MOST_GIGABYTES * 10**9:
                raise LfcError(f"{source} unpacks to over {MOST_GIGABYTES} GB, which is the limit.")
            for member in members:
                member.filename = PurePosixPath(member.filename).name
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError) as error:
        raise LfcError(
            f"{source} is no run's folder, nor a .zip file that can be read: {error}."
        ) from error
