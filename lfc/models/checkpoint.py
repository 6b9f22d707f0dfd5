"""A model's files, pinned so that a run cannot mix two versions of them."""

from pathlib import Path
from typing import Any, Literal

import transformers
from msgspec import structs
from transformers.utils.hub import cached_file, extract_commit_hash

from kgload.errors import LfcError
from kgload.loading import loading
from lfc.models.digest import folder_digest
from lfc.models.prompt import CausalPrompter
from lfc.models.task import Task
from lfc.models.template import Prompt
from lfc.models.tokenizer import Tokenizer
from lfc.settings import ModelSettings

Kind = Literal["causal", "seq2seq", "classifier"]
AUTO_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "classifier": "AutoModelForSequenceClassification",
}
WINDOW_NAMES = ("max_position_embeddings", "max_seq_len", "seq_length")


class Checkpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name = str(settings.model)
        with loading(self.name, settings.revision, settings.trust_remote_code) as options:
            config = cached_file(self.name, "config.json", revision=settings.revision)
            self.commit = None if Path(self.name).is_dir() else extract_commit_hash(config, None)
            self.options: dict[str, Any] = options | {"revision": self.commit}
            self.config: Any = transformers.AutoConfig.from_pretrained(self.name, **self.options)
        if settings.revision and not self.commit:
            raise LfcError(f"{self.name} is a folder, which has no --revision.")
        self.tokenizer = Tokenizer.load(self.name, **self.options)

    @property
    def revision(self) -> str:
        return self.commit or folder_digest(Path(self.name))

    @property
    def kind(self) -> Kind:
        names = self.config.architectures or []
        if any(name.endswith("ForSequenceClassification") for name in names):
            return "classifier"
        return "seq2seq" if self.config.is_encoder_decoder else "causal"

    def frame(self, task: Task) -> str:
        """All that the model reads, with `{prompt}` where the task's template goes."""
        if self.kind != "causal":
            return "{context}\n\n{statement}" if self.kind == "classifier" else "{prompt}"
        bare = Task(structs.replace(task.template, without_context="{statement}"), task.decoding)
        (ids,) = CausalPrompter(self.tokenizer, bare).encode([Prompt("", "{prompt}")])
        return str(self.tokenizer.inner.decode(ids.tolist()))

    @property
    def auto_class(self) -> Any:
        return getattr(transformers, AUTO_CLASSES[self.kind])

    @property
    def window(self) -> int | None:
        """None for a model with no limit, such as T5 with its relative positions."""
        config = self.config.get_text_config()
        limits = [getattr(config, name, None) for name in WINDOW_NAMES]
        window: int | None = next(filter(None, limits), None)
        if window and self.kind == "classifier":  # RoBERTa cannot use its first two positions.
            return min(window, int(self.tokenizer.inner.model_max_length))
        return window
