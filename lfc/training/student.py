"""The model being trained: its loss on lessons and examples, and its answers to cases."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import get_peft_model, load_peft_weights, set_peft_model_state_dict
from torch import Tensor, nn

from kgload.errors import LfcError
from lfc.backends.transformers.hardware import fastest_dtype
from lfc.backends.transformers.hooks import exact_logits
from lfc.backends.transformers.lora import streamline
from lfc.backends.transformers.memory import StepSize, keep_freed_memory
from lfc.backends.transformers.plain import PlainEngine
from lfc.backends.transformers.shared import SharedEngine, can_share
from lfc.backends.transformers.tuning import tune
from lfc.backends.transformers.weights import load_model
from lfc.models.adapter import Adapter
from lfc.models.checkpoint import Checkpoint
from lfc.models.prompt import CausalPrompter, require_window
from lfc.models.task import Reply, Task
from lfc.models.template import Prompt, Template
from lfc.models.trie import Ids, shared_length
from lfc.settings import Dtype, TrainSettings
from lfc.training.examples import Example
from lfc.training.layout import lora_config
from lfc.training.lessons import Lesson
from lfc.training.recipes import Recipe


class Student(nn.Module):
    def __init__(
        self,
        checkpoint: Checkpoint,
        template: Template,
        settings: TrainSettings,
        recipe: Recipe,
        device: torch.device,
        dtype: Dtype | None,
    ) -> None:
        super().__init__()
        self.checkpoint, self.device = checkpoint, device
        self.dtype = getattr(torch, dtype) if dtype else fastest_dtype(device)
        self._prompter = CausalPrompter(checkpoint.tokenizer, Task.judging(template))
        full, quantized = settings.method == "full", settings.method == "qlora"
        # Small updates to weights in half precision would be rounded away.
        stored = torch.float32 if full else self.dtype
        model = load_model(checkpoint, str(device), stored, "4bit" if quantized else None, None)
        self.plain_attention = model.config._attn_implementation
        for module in model.modules():
            # At its first evaluation, bitsandbytes would lay weights out for inference alone.
            if hasattr(module, "support_avx512bf16_for_cpu"):
                module.support_avx512bf16_for_cpu = False
        try:
            if settings.low_memory:
                model.activation_checkpointing_enable({"use_reentrant": False})
            self.tuned: Any = (
                model if full else get_peft_model(model, lora_config(checkpoint, recipe))
            )
        except ValueError as error:
            raise LfcError(f"{checkpoint.name} cannot be trained in this way: {error}") from error
        if not full:
            streamline(model)
            if not settings.tasks:  # The harness needs the model's own layers.
                tune(model, training=True)
        self._step = StepSize(device)
        self._mixed, self._low_memory = stored != self.dtype, settings.low_memory
        self.eval()
        keep_freed_memory()

    @property
    def model(self) -> Any:
        return self.tuned.get_base_model() if hasattr(self.tuned, "get_base_model") else self.tuned

    @property
    def weights(self) -> dict[str, nn.Parameter]:
        return {name: w for name, w in self.named_parameters() if w.requires_grad}

    def forward(self, lessons: Sequence[Any]) -> Tensor:
        return (self._judging if isinstance(lessons[0], Lesson) else self._reciting)(lessons)

    def _reciting(self, examples: Sequence[Example]) -> Tensor:
        """The mean loss of the replies' tokens, and of each reply's ranking above its rival."""
        rivals = {n: example.rival for n, example in enumerate(examples) if example.rival}
        spelled = list(map(self._spelled, [*examples, *rivals.values()]))
        wanted = np.concatenate([ids[start:] for ids, start in spelled])
        logits = self._reply_logits(spelled)
        losses = nn.functional.cross_entropy(
            logits, torch.from_numpy(wanted).to(logits.device), reduction="none"
        ).split_with_sizes([len(ids) - start for ids, start in spelled])
        loss = torch.cat(losses[: len(examples)]).mean()
        for number, theirs in zip(rivals, losses[len(examples) :], strict=True):
            loss = loss + nn.functional.softplus(losses[number].mean() - theirs.mean()) / len(
                rivals
            )
        return loss

    def _spelled(self, example: Example) -> tuple[Ids, int]:
        """Its tokens to the end of the turn, and where the reply starts."""
        tokenizer = self.checkpoint.tokenizer
        prompt, end = [tokenizer.defuse(example.prompt)], tokenizer.inner.eos_token_id
        (asked,) = tokenizer.dialogues(prompt, "", "")
        (ids,) = tokenizer.dialogues(prompt, tokenizer.defuse(example.reply), example.cue)
        return ids if end is None else np.append(ids, end), max(1, shared_length(asked, ids))

    def _reply_logits(self, spelled: list[tuple[Ids, int]]) -> Tensor:
        if can_share(self.model, max(len(ids) for ids, _ in spelled)):
            beginnings = [ids[:n] for ids, start in spelled for n in range(start, len(ids))]
            return self._logits(beginnings, sys.maxsize)
        engine = PlainEngine(self.model, self.plain_attention, None)
        with self._precision():
            return torch.cat([engine.all_logits(ids[:-1])[n - 1 :] for ids, n in spelled]).float()

    def _judging(self, lessons: Sequence[Lesson]) -> Tensor:
        """The mean loss of the answers. A lesson's last Yes and last No also teach to stop."""
        prompts, targets, endings = [], [], []
        for context, answers in lessons:
            encoded = self.encode([Prompt(context, statement) for statement in answers])
            replies = [self._prompter.replies[not yes] for yes in answers.values()]
            prompts += encoded
            targets += [reply[0] for reply in replies]
            last_of_each = {tuple(reply): ids for ids, reply in zip(encoded, replies, strict=True)}
            endings += [
                (np.append(ids, reply[:length]), reply[length])
                for reply, ids in last_of_each.items()
                for length in range(1, len(reply))
            ]
        logits = self._logits(prompts + [ids for ids, _ in endings], sys.maxsize)
        wanted = torch.tensor(targets + [token for _, token in endings], device=logits.device)
        return nn.functional.cross_entropy(logits, wanted, reduction="sum") / len(targets)

    def encode(self, prompts: list[Prompt]) -> list[Ids]:
        encoded = self._prompter.encode(prompts)
        longest = max(map(len, encoded)) + max(map(len, self._prompter.replies))
        require_window(longest, self.checkpoint.window)
        return encoded

    def replies(self, prompts: list[Prompt]) -> list[Reply]:
        encoded = self.encode(prompts)
        logits = self._step.fitted(lambda tokens: self._logits(encoded, tokens))
        pairs = logits.log_softmax(-1)[:, self._prompter.answer_ids].tolist()
        return [Reply.weighed(yes, no) for yes, no in pairs]

    @torch.no_grad()
    def take(self, weights: dict[str, Tensor]) -> None:
        for name, weight in self.weights.items():
            weight.copy_(weights[name])

    def start_from(self, adapter: Adapter) -> None:
        set_peft_model_state_dict(self.tuned, load_peft_weights(str(adapter.folder), "cpu"))

    def save(self, folder: Path) -> None:
        """An adapter is stored in the number type that it was applied in."""
        if self.tuned is self.model:
            self.model.save_pretrained(folder)
            self.checkpoint.tokenizer.inner.save_pretrained(folder)
        else:
            named = self.tuned.named_parameters()
            state = {name: w.detach().to(self.dtype) for name, w in named if w.requires_grad}
            self.tuned.save_pretrained(folder, state_dict=state, save_embedding_layers=False)

    def _logits(self, prompts: list[Ids], tokens: int) -> Tensor:
        """[prompts, vocabulary], as if each prompt had been run alone."""
        model = self.model
        engine: SharedEngine | PlainEngine = (
            SharedEngine(model, self._low_memory)
            if can_share(model, max(map(len, prompts)))
            else PlainEngine(model, self.plain_attention, None)
        )
        with self._precision(), exact_logits(model, self._prompter.answer_ids):
            numbers, logits = zip(*engine.next_logits(prompts, tokens), strict=True)
        return torch.cat(logits).float()[np.concatenate(numbers).argsort()]

    def _precision(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.dtype) if self._mixed else nullcontext()
