"""How much is computed at once."""

import ctypes
import platform
from collections.abc import Callable

import torch

from kgload.errors import LfcError
from kgload.progress import note

CPU_TOKENS, GPU_TOKENS, FEWEST_TOKENS = 4096, 16_384, 16


class StepSize:
    """Tokens in one pass through the model. Each time that memory runs out, it halves for good."""

    def __init__(self, device: torch.device) -> None:
        self.tokens = GPU_TOKENS if device.type == "cuda" else CPU_TOKENS

    def fitted[Result](self, work: Callable[[int], Result]) -> Result:
        while True:
            try:
                return work(self.tokens)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Only here, with the exception gone, are the failed pass's tensors free.
            torch.cuda.empty_cache()
            if self.tokens <= FEWEST_TOKENS:
                raise LfcError(
                    "There is too little memory for even one prompt. Lower --context-tokens, or "
                    "use a smaller or a quantised model."
                )
            self.tokens //= 2
            note(f"Memory ran out. Going on with {self.tokens:,} tokens at a time.")


def is_out_of_memory(error: Exception) -> bool:
    """The CPU and MPS have no class of error for it."""
    said = any(words in str(error) for words in ("out of memory", "allocate memory"))
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


def keep_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and faults the next one in."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 1 << 30)
