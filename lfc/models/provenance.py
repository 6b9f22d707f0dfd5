"""What a fine-tuned model was trained from and with. It imports neither torch nor peft."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kgload.errors import LfcError
from lfc.settings import BUNDLED, File, ModelSettings

ADAPTER_FILES = ["adapter_config.json", "adapter_model.safetensors", "adapter_model.bin"]
TRAINING_RECORD = "training.json"
MERGED_DIRECTORY = "merged"


class TrainingSetup(Struct):
    model: str
    revision: str  # A Hub commit, or the digest of a directory.
    prompt: dict[str, Any]


class _TrainingRecord(Struct):
    setup: TrainingSetup | None = None  # Another tool's file of the same name has none.


def locate_adapter(name: File) -> Path:
    """Return the directory of the adapter `name`, downloading it if that is a Hub id."""
    if name == BUNDLED:
        return Path(__file__).with_name(BUNDLED)
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    from kgload.loading import loading

    with loading(str(name), kind="a peft adapter"):
        return Path(snapshot_download(str(name), allow_patterns=[*ADAPTER_FILES, TRAINING_RECORD]))


def read_training_setup(path: Path) -> TrainingSetup | None:
    """Return the setup in the training.json at `path`, or None if `lfc train` wrote none there."""
    if not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=_TrainingRecord).setup
    except msgspec.DecodeError as error:
        raise LfcError(f"{path} is not a valid record of `lfc train`: {error}.") from error


def find_training_record(settings: ModelSettings) -> Path | None:
    """Return the training.json of the adapter, or else of a fully tuned or merged model."""
    directories = [locate_adapter(settings.adapter)] if settings.adapter else []
    if settings.chosen_backend != "openai" and Path(settings.model).is_dir():
        model_directory = Path(settings.model).resolve()
        is_merged = model_directory.name == MERGED_DIRECTORY
        directories.append(model_directory.parent if is_merged else model_directory)
    paths = (directory / TRAINING_RECORD for directory in directories)
    return next(filter(read_training_setup, paths), None)
