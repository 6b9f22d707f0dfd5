"""Decides whether a stored training run is the one that a command requests.

A difference is a conflict if the user caused it. Other differences come from another release's
sampler or recipe, and the run then continues from its weights.
"""

from contextlib import suppress
from pathlib import Path

from kgload.errors import LfcError
from kgload.files import home
from lfc.models.digest import digest
from lfc.training import legacy
from lfc.training.record import NAME, Request, Training, find_differences, read_record

FIXED_KEYS = (
    *("model", "revision", "start", "method", "recipe"),
    *("seed", "processes", "prompt", "tasks", "task_limit"),
)
DATA_KEYS = "cases", "data", "validation"
# They give the adapter's weights their shape and scale, so a run keeps them to its end.
LAYOUT_KEYS = "rank", "alpha_per_rank", "frozen_share"


def find_conflicts(record: Training, request: Request) -> list[str]:
    """Return the names of the options and data that the user changed since `record` was written."""
    differences = find_differences(record.setup, request.setup)
    if not request.source:
        return differences
    overrides = record.overrides if record.source else legacy.infer_overrides(record)
    user_keys = {*FIXED_KEYS, *overrides, *request.overrides}
    conflicts = [name for name in differences if name in user_keys]
    recipe = record.source.recipe if record.source else legacy.infer_recipe(record)
    if recipe != request.source.recipe:
        conflicts.append("recipe")
    if not set(differences).isdisjoint(DATA_KEYS):
        conflicts += (
            find_differences(record.source.options, request.source.options)
            if record.source
            else legacy.find_data_conflicts(record, request)
        )
    return list(dict.fromkeys(conflicts))


def find_default_directory(request: Request) -> Path:
    """Return the directory in `LFC_HOME` that holds the requested run, or else a new one."""
    root = home() / "adapters"
    exact_directory = root / digest(request.setup)[:12]
    if exact_directory.exists():
        return exact_directory
    legacy_directories = []
    for path in sorted(root.glob(f"*/{NAME}")):
        with suppress(LfcError):  # A damaged run must not block others.
            record = read_record(path.parent)
            if find_conflicts(record, request):
                continue
            if record.source:
                return path.parent
            if not (record.finished and legacy.has_unrecorded_options(request)):
                legacy_directories.append(path.parent)
    # Several legacy runs match if they differ in an option that they did not record.
    return legacy_directories[0] if len(legacy_directories) == 1 else exact_directory
