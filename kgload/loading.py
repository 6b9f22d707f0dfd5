"""Fetching a model's parts through transformers, quietly and with errors that say what to do."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError

from kgload.errors import LfcError

# On some CPUs it warns, as it is imported, of an optional kernel that it did not fetch.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)


@contextmanager
def loading(
    model: str,
    revision: str | None = None,
    trust_remote_code: bool = False,
    kind: str = "a language model",
) -> Iterator[dict[str, Any]]:
    """Gives the options for `from_pretrained`."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if sys.stderr.isatty():  # Downloads are worth a bar, but not in a log.
        enable_progress_bars()
    try:
        yield {"revision": revision, "trust_remote_code": trust_remote_code}
    except (OSError, ValueError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise LfcError(
                f"The model '{model}' comes with code of its own, which is run only if asked for. "
                "If you trust it, give `lfc` the option --trust-remote-code."
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise LfcError(
            f"Cannot load the model '{model}'. Give the folder or the Hugging Face id of {kind}; "
            f"for a gated one, run `hf auth login` first. ({cause})"
        ) from error
