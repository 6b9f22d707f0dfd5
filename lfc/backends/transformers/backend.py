"""Models run by transformers."""

from functools import cached_property
from random import Random
from typing import Any

import torch

from lfc.backends.base import require_extra, versions
from lfc.backends.local import IsDone, LocalBackend
from lfc.backends.transformers.hardware import choose_device, fastest_dtype
from lfc.backends.transformers.hooks import exact_logits
from lfc.backends.transformers.memory import StepSize, keep_freed_memory
from lfc.backends.transformers.plain import PlainEngine
from lfc.backends.transformers.shared import SharedEngine, can_share
from lfc.backends.transformers.tuning import tune
from lfc.backends.transformers.weights import load_model
from lfc.backends.transformers.writing import Draft, Writer
from lfc.models.checkpoint import Checkpoint
from lfc.models.prompt import Prompter
from lfc.models.task import Decoding
from lfc.models.trie import Ids
from lfc.settings import ModelSettings

CHARACTERS_A_TOKEN = 3


class TransformersBackend(LocalBackend):
    def __init__(self, settings: ModelSettings, checkpoint: Checkpoint) -> None:
        super().__init__(settings, checkpoint)
        spread = settings.device == "auto"
        device = choose_device(None if spread else settings.device)
        self._place = "auto" if spread else str(device)
        self._dtype = getattr(torch, settings.dtype) if settings.dtype else fastest_dtype(device)
        libraries = ["torch", "transformers"]
        if settings.quantization:
            require_extra("bitsandbytes", "quantize", "--quantization")
            libraries.append("bitsandbytes")
        self.identity = self._identity(
            device.type + ", auto" * spread, self._dtype, versions(*libraries)
        )
        self.step = StepSize(device)
        self.batch_characters = CHARACTERS_A_TOKEN * self.step.tokens

    @cached_property
    def model(self) -> Any:
        model = load_model(
            self.checkpoint, self._place, self._dtype, self.settings.quantization, self.adapter
        )
        self._plain_attention = model.config._attn_implementation
        if self.checkpoint.kind == "causal" and self._place != "auto":
            tune(model)
        keep_freed_memory()
        return model

    @torch.inference_mode()
    def weigh(self, prompts: list[Ids], prompter: Prompter) -> list[list[float]]:
        engine = self._engine(prompts, prompter, 0)

        def work(tokens: int) -> list[list[float]]:
            found = torch.empty(len(prompts), 2)
            for numbers, logits in engine.next_logits(prompts, tokens):
                totals = logits.float().logsumexp(-1, keepdim=True)
                found[numbers] = (logits[:, prompter.answer_ids] - totals).cpu()
            return found.tolist()

        with exact_logits(self.model, prompter.answer_ids):
            return self.step.fitted(work)

    @torch.inference_mode()
    def write(
        self,
        prompts: list[Ids],
        prompter: Prompter,
        decoding: Decoding,
        seeds: list[int],
        is_done: IsDone,
    ) -> list[list[int]]:
        engine = self._engine(prompts, prompter, decoding.most_tokens)
        ends = self.model.generation_config.eos_token_id
        ends = {
            self.checkpoint.tokenizer.inner.eos_token_id,
            *(ends if isinstance(ends, list) else [ends]),
        }

        def work(tokens: int) -> list[list[int]]:
            drafts = [Draft(Random(seed)) for seed in seeds]
            engine.write(prompts, drafts, Writer(decoding, ends, is_done), tokens)
            return [draft.tokens for draft in drafts]

        return self.step.fitted(work)

    def close(self) -> None:
        vars(self).pop("model", None)
        torch.cuda.empty_cache()

    def _engine(
        self, prompts: list[Ids], prompter: Prompter, reply: int
    ) -> SharedEngine | PlainEngine:
        if can_share(model := self.model, max(map(len, prompts)) + reply):
            return SharedEngine(model)
        start = prompter.reply_start if self.checkpoint.kind == "seq2seq" else None
        return PlainEngine(model, self._plain_attention, start)
