"""Whether two names, each a Hub id or a directory, denote the same model weights."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx2
import torch
from huggingface_hub import HfApi, snapshot_download
from safetensors import SafetensorError, safe_open

from lfc.models.digest import digest, files_digest, folder_digest

WEIGHT_SUFFIXES = ".safetensors", ".bin"  # In order of preference.
SAMPLED_ROW_COUNT = 2


class ModelReference(NamedTuple):
    name: str
    revision: str | None  # A Hub revision, or the digest of a directory.


def compare_weights(first: ModelReference, second: ModelReference) -> bool | None:
    """Return whether the weights are equal, or None if that cannot be told. It downloads none."""
    first_files, second_files = map(_find_local_weights, (first, second))
    first_samples, second_samples = map(_sample_tensors, (first_files, second_files))
    # A tied output layer is in some copies of a model and not in others.
    if names := first_samples.keys() & second_samples.keys():
        return all(torch.equal(first_samples[name], second_samples[name]) for name in names)
    first_digest = files_digest(first_files) if first_files else _fetch_weights_digest(first)
    second_digest = files_digest(second_files) if second_files else _fetch_weights_digest(second)
    return first_digest == second_digest if first_digest and second_digest else None


def _find_local_weights(model: ModelReference) -> list[Path]:
    """Return the weight files in the model's directory, if it is unchanged, or in the Hub cache."""
    directory = Path(model.name)
    if not directory.is_dir():
        try:
            cached = snapshot_download(
                model.name,
                revision=model.revision,
                allow_patterns="*.safetensors",
                local_files_only=True,
            )
        except OSError, ValueError:
            return []
        directory = Path(cached)
    elif model.revision not in (None, folder_digest(directory)):
        return []
    names = _select_weight_files(path.name for path in directory.iterdir())
    return [directory / name for name in names]


def _sample_tensors(paths: list[Path]) -> dict[str, torch.Tensor]:
    """Return each tensor's first rows, as bfloat16 so that a copy saved in float32 is equal."""
    samples = {}
    for path in paths:
        with suppress(SafetensorError), safe_open(path, "pt") as file:
            for name in file.keys():  # noqa: SIM118 (it is not a mapping)
                tensor = file.get_slice(name)
                if tensor.get_shape():
                    samples[name] = tensor[:SAMPLED_ROW_COUNT].to(torch.bfloat16)
    return samples


def _fetch_weights_digest(model: ModelReference) -> str | None:
    """Return what `files_digest` would give for the weight files, from the Hub's metadata."""
    if Path(model.name).is_dir():
        return None
    try:
        info = HfApi().model_info(model.name, revision=model.revision, files_metadata=True)
    except OSError, ValueError, httpx2.HTTPError:
        return None
    hashes = {file.rfilename: file.lfs.sha256 for file in info.siblings or () if file.lfs}
    names = _select_weight_files(name for name in hashes if "/" not in name)
    return digest({name: hashes[name] for name in names}) if names else None


def _select_weight_files(file_names: Iterable[str]) -> list[str]:
    candidates = [name for name in file_names if name.startswith(("model", "pytorch_model"))]
    for suffix in WEIGHT_SUFFIXES:
        if selected := [name for name in candidates if name.endswith(suffix)]:
            return selected
    return []
