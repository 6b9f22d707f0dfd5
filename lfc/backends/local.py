"""What the back ends that load a checkpoint share: they work on tokens."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version

from kgload.errors import LfcError
from lfc.backends.base import Backend, Batch, Replies, seed_of
from lfc.models.checkpoint import Checkpoint
from lfc.models.identity import Identity
from lfc.models.prompt import PROMPTERS, Prompter, require_window
from lfc.models.task import Decoding, Reply, Task
from lfc.models.template import Prompt
from lfc.models.trie import Ids
from lfc.settings import ModelSettings

type IsDone = Callable[[list[int]], bool]


class LocalBackend(Backend):
    def __init__(self, settings: ModelSettings, checkpoint: Checkpoint) -> None:
        self.settings, self.checkpoint, self.adapter = settings, checkpoint, None
        self.window = checkpoint.window
        if settings.adapter:
            from lfc.models.adapter import Adapter

            self.adapter = Adapter(settings.adapter)
            self.adapter.require_fit(checkpoint)

    def _identity(self, device: str, dtype: object, engine: str) -> Identity:
        return Identity(
            name=self.checkpoint.name,
            revision=self.checkpoint.revision,
            device=device,
            dtype=str(dtype).removeprefix("torch."),
            backend=self.settings.chosen_backend,
            engine=f"lfc {version('lfc')}, {engine}",
            quantization=self.settings.quantization,
            adapter=self.adapter.name if self.adapter else None,
            adapter_digest=self.adapter.digest if self.adapter else None,
        )

    @abstractmethod
    def weigh(self, prompts: list[Ids], prompter: Prompter) -> list[list[float]]:
        """For each prompt, the log probabilities of the two answer tokens."""

    @abstractmethod
    def write(
        self,
        prompts: list[Ids],
        prompter: Prompter,
        decoding: Decoding,
        seeds: list[int],
        is_done: IsDone,
    ) -> list[list[int]]:
        """The tokens of each reply. It need not go on once `is_done`."""

    def prompter(self, task: Task) -> Prompter:
        return PROMPTERS[self.checkpoint.kind](self.checkpoint.tokenizer, task)

    def frame(self, task: Task) -> str:
        return self.checkpoint.frame(task)

    def require_room(self, task: Task, prompts: Sequence[Prompt]) -> None:
        self._require_window(task, self.prompter(task).encode(prompts))

    def ask(self, task: Task, batches: Iterable[Batch]) -> Iterator[Replies]:
        prompter = self.prompter(task)
        for batch in batches:
            prompts = prompter.encode(list(batch.values()))
            self._require_window(task, prompts)
            if task.decoding:
                replies = self._written(task, prompts, prompter, list(map(seed_of, batch)))
            else:
                replies = [Reply.weighed(yes, no) for yes, no in self.weigh(prompts, prompter)]
            yield dict(zip(batch, replies, strict=True))

    def _written(
        self, task: Task, prompts: list[Ids], prompter: Prompter, seeds: list[int]
    ) -> list[Reply]:
        assert task.decoding
        decode = self.checkpoint.tokenizer.decode
        if min(map(len, prompts)) == 0:
            raise LfcError("A prompt is empty, which leaves the model nothing to continue.")
        written = self.write(
            prompts,
            prompter,
            task.decoding,
            seeds,
            lambda ids: task.end_of(decode(ids)) is not None,
        )
        return [task.reply_of(decode(ids)) for ids in written]

    def _require_window(self, task: Task, prompts: list[Ids]) -> None:
        known = getattr(self.checkpoint.config.get_text_config(), "vocab_size", math.inf)
        if max(ids.max(initial=0) for ids in prompts) >= known:
            raise LfcError(f"The tokenizer of {self.checkpoint.name} has tokens that it lacks.")
        require_window(max(map(len, prompts)) + task.reply_tokens, self.window)
