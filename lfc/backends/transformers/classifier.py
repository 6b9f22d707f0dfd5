"""A model that classifies a context and a statement, such as one trained for entailment."""

from collections.abc import Iterable, Iterator
from functools import partial

import torch
from msgspec import structs

from kgload.errors import LfcError
from lfc.backends.base import Batch, Replies
from lfc.backends.transformers.backend import TransformersBackend
from lfc.backends.transformers.plain import of_one_length
from lfc.models.checkpoint import Checkpoint
from lfc.models.prompt import PairPrompter, require_window
from lfc.models.task import OVERFLOW, Reply, Task
from lfc.models.template import load_template
from lfc.settings import ModelSettings

SUPPORTING = {"consistent", "entailed", "entailment", "supported", "supports", "true", "yes"}


class ClassifierBackend(TransformersBackend):
    def __init__(self, settings: ModelSettings, checkpoint: Checkpoint) -> None:
        super().__init__(settings, checkpoint)
        labels: dict[int, str] = checkpoint.config.id2label
        wanted = {settings.label.lower()} if settings.label else SUPPORTING
        found = [number for number, label in labels.items() if label.lower() in wanted]
        if len(found) != 1:
            raise LfcError(
                f"{checkpoint.name} is a classifier. Say with --label which of its labels means "
                f"that a statement is true: {', '.join(labels.values())}."
            )
        self._label = found[0]
        self.identity = structs.replace(self.identity, label=labels[self._label])

    def prompter(self, task: Task) -> PairPrompter:
        if task.decoding:
            raise LfcError(f"{self.checkpoint.name} is a classifier, and cannot write text.")
        if task.template != load_template("plain"):
            raise LfcError(f"{self.checkpoint.name} is a classifier, and takes no --prompt.")
        return PairPrompter(self.checkpoint.tokenizer, task)

    def ask(self, task: Task, batches: Iterable[Batch]) -> Iterator[Replies]:
        prompter = self.prompter(task)
        for batch in batches:
            pairs = prompter.pairs(list(batch.values()))
            require_window(max(map(len, pairs["input_ids"])), self.window)
            found = self.step.fitted(partial(self._classify, pairs))
            yield dict(zip(batch, map(Reply, found), strict=True))

    @torch.inference_mode()
    def _classify(self, pairs: dict[str, list[list[int]]], tokens: int) -> list[float]:
        model, found = self.model, torch.empty(len(pairs["input_ids"]))
        # A decoder finds its last token by the padding, and without one takes a single prompt.
        for numbers in of_one_length(
            pairs["input_ids"], tokens * (model.config.pad_token_id is not None)
        ):
            inputs = {
                name: torch.tensor([rows[n] for n in numbers], device=model.device)
                for name, rows in pairs.items()
            }
            logits = model(**inputs).logits.float().cpu()
            shares = logits.softmax(-1) if logits.shape[1] > 1 else logits.sigmoid()
            found[numbers] = shares[:, self._label]
        if found.isnan().any():
            raise LfcError(OVERFLOW)
        return found.tolist()
