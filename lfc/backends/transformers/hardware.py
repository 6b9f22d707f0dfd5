"""Choosing where a model runs, and in which number type."""

import torch

from kgload.errors import LfcError


def choose_device(wanted: str | None = None) -> torch.device:
    if wanted is None:
        gpu = torch.cuda.is_available()
        wanted = "cuda" if gpu else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=wanted).device
    except (RuntimeError, AssertionError) as error:
        raise LfcError(
            f"This machine has no device '{wanted}'. Leave out --device to have one chosen."
        ) from error


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
    if device.type == "mps":
        return torch.float16
    # Without instructions for it, bfloat16 is several times slower than float32.
    return torch.bfloat16 if cpu_has("avx512_bf16") or cpu_has("amx_bf16") else torch.float32


def cpu_has(instructions: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(instructions))
