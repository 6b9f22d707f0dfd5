"""Models run by vLLM, started from this process."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, get_args

import torch

from kgload.errors import LfcError
from lfc.backends.base import versions
from lfc.backends.local import IsDone, LocalBackend
from lfc.backends.transformers.hardware import fastest_dtype
from lfc.models.checkpoint import Checkpoint
from lfc.models.prompt import Prompter, require_window
from lfc.models.task import Decoding
from lfc.models.trie import Ids
from lfc.settings import ModelSettings

# Unless the user has set them.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    # Its workers trust whoever connects to them, and all are on this machine.
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_CPU_KVCACHE_SPACE": "4",  # GB. By default it takes most of the memory.
}
CPU_CHARACTERS, GPU_CHARACTERS = 30_000, 400_000
CPU_BLOCK = 32  # Prompts share whole blocks only, and this is the smallest that a CPU takes.


class VllmBackend(LocalBackend):
    def __init__(self, settings: ModelSettings, checkpoint: Checkpoint) -> None:
        if checkpoint.kind != "causal":
            raise LfcError(f"{settings.model} is not a causal model. Use --backend transformers.")
        super().__init__(settings, checkpoint)
        for name, value in ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        # Asking torch would start CUDA in this process, which then cannot fork workers.
        from vllm import __version__, platforms

        platform = platforms.current_platform
        self._on_cpu = platform.device_type == "cpu"
        fastest = (
            fastest_dtype(torch.device("cpu")) if self._on_cpu else platform.supported_dtypes[0]
        )
        engine = f"vllm {__version__}, {versions('torch', 'transformers')}"
        parts = f", {settings.tensor_parallel} parts" * ((settings.tensor_parallel or 1) > 1)
        self.identity = self._identity(
            platform.device_type + parts, settings.dtype or fastest, engine
        )
        self.batch_characters = CPU_CHARACTERS if self._on_cpu else GPU_CHARACTERS

    @cached_property
    def llm(self) -> Any:
        from vllm import LLM
        from vllm.config.lora import MaxLoRARanks

        options: dict[str, object] = {}
        if self._on_cpu:
            options |= {"block_size": CPU_BLOCK, "enforce_eager": True}
        if self.adapter:
            needed = max([self.adapter.config.r, *self.adapter.config.rank_pattern.values()])
            rank = min((r for r in get_args(MaxLoRARanks) if r >= needed), default=needed)
            options |= {"enable_lora": True, "max_lora_rank": rank}
        with _reporting(), _output_to_stderr():
            return LLM(
                self.checkpoint.name,
                **self.checkpoint.options,
                dtype=self.identity.dtype,
                tensor_parallel_size=self.settings.tensor_parallel or 1,
                enable_prefix_caching=True,
                max_model_len=-1,  # The model's own, or as much of it as memory holds.
                generation_config="vllm",
                use_tqdm_on_load=False,
                **options,
            )

    def weigh(self, prompts: list[Ids], prompter: Prompter) -> list[list[float]]:
        ids = prompter.answer_ids
        asked = {"max_tokens": 1, "temperature": 0, "logprob_token_ids": ids, "detokenize": False}
        outputs = self._generate(prompts, [asked] * len(prompts))
        return [[output.logprobs[0][id].logprob for id in ids] for output in outputs]

    def write(
        self,
        prompts: list[Ids],
        prompter: Prompter,
        decoding: Decoding,
        seeds: list[int],
        is_done: IsDone,
    ) -> list[list[int]]:
        asked = {
            "max_tokens": decoding.most_tokens,
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "stop": decoding.early_stops,
        }
        outputs = self._generate(prompts, [asked | {"seed": seed} for seed in seeds])
        return [list(output.token_ids) for output in outputs]

    def close(self) -> None:
        if llm := vars(self).pop("llm", None):
            llm.llm_engine.engine_core.shutdown()

    def _generate(self, prompts: list[Ids], asked: list[dict[str, Any]]) -> list[Any]:
        from vllm import SamplingParams
        from vllm.lora.request import LoRARequest

        llm, adapter = self.llm, self.adapter
        longest = max(map(len, prompts)) + asked[0]["max_tokens"]
        require_window(longest, llm.model_config.max_model_len)
        with _reporting():
            results = llm.generate(
                [{"prompt_token_ids": ids.tolist()} for ids in prompts],
                [SamplingParams(**some) for some in asked],
                # Cached prefixes are told apart by the adapter's name.
                lora_request=adapter and LoRARequest(adapter.digest, 1, str(adapter.folder)),
                use_tqdm=False,
            )
        return [result.outputs[0] for result in results]


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise LfcError(f"vLLM cannot run the model: {error}") from error


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """For native code too, and for good in the processes that start meanwhile."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
