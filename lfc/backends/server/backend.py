"""Models behind a server that speaks OpenAI's API."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from threading import Lock

from kgload.errors import LfcError
from kgload.progress import note
from lfc.backends.base import Backend, Batch, Replies, seed_of
from lfc.backends.server.client import Client, RefusedError
from lfc.backends.server.completion import Completion
from lfc.backends.server.crowd import at_once
from lfc.backends.server.dialect import THINKING_TOKENS, Dialect, text_of
from lfc.backends.server.fingerprint import revision_of
from lfc.models.identity import Identity
from lfc.models.task import Decoding, Reply, Task
from lfc.models.template import Prompt, load_template
from lfc.settings import DEFAULT_CONCURRENCY, ModelSettings

CANARY = Prompt("Ada | keeps | bees\nBo | rows | daily", "NOT (Ada | keeps | goats)")
BYTES_THAT_ANY_READS = 1024
FILTERED = ("content_filter", "content_policy", "invalid_prompt")


class ServerBackend(Backend):
    batch_characters = 10_000

    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._client = settings, Client(settings)
        self.usage, address = self._client.wire.meter.usage, self._client.address
        self._cut_from, self._probing = 0.0, Lock()  # A prompt of fewer tokens was read whole.
        revision = settings.revision
        if settings.cache and not revision:
            revision = revision_of(address, settings.model, self._canary)
        self.identity = Identity(
            name=settings.model,
            revision=revision,
            device="server",
            dtype="unknown",
            backend="openai",
            engine=address,
        )

    @cached_property
    def _dialect(self) -> Dialect:
        return Dialect(self._settings.model, self._client.is_vllm())

    @cached_property
    def _canary(self) -> Completion:
        """One short question shows what the server takes, and whether the model thinks first."""
        task = Task.judging(load_template("plain"))
        canary = self._complete(task, CANARY, guess=True)
        if canary.thought and not self._dialect.is_vllm:
            self._dialect.asks_not_to_think = True
            canary = self._complete(task, CANARY, guess=True)
        if canary.thought:
            self._allow_thinking()
        return canary

    def require_room(self, task: Task, prompts: Sequence[Prompt]) -> None:
        """Some servers cut a long prompt without a word. Then a longer one counts no more."""
        longest = max(prompts, key=lambda prompt: len(text_of(task, prompt).encode()))
        short = self._canary.usage
        if not short or len(text_of(task, longest).encode()) < BYTES_THAT_ANY_READS:
            return
        # They differ from the start, since some servers do not count a beginning that they know.
        part = "context" if longest.context else "statement"
        padded = (
            longest._replace(**{part: pad + getattr(longest, part)})
            for pad in ("? " * 4, "! " * 12)
        )
        probe = Task(task.template, Decoding(most_tokens=1))
        one, other = (self._complete(probe, prompt).usage for prompt in padded)
        if not (one and other and short.prompt_tokens < one.prompt_tokens):
            self._cut_from = math.inf  # Its counts show nothing.
        elif other.prompt_tokens <= one.prompt_tokens:
            raise LfcError(
                f"The server cuts prompts to {other.prompt_tokens:,} tokens. Give it a longer "
                "window, or lower --context-tokens."
            )
        else:
            self._cut_from = max(self._cut_from, other.prompt_tokens)

    def ask(self, task: Task, batches: Iterable[Batch]) -> Iterator[Replies]:
        self._find_answer_ids(task)
        pairs = (pair for batch in batches for pair in batch.items())
        most = self._settings.concurrency or DEFAULT_CONCURRENCY

        def answer(pair: tuple[bytes, Prompt]) -> tuple[bytes, Reply]:
            key, prompt = pair
            return key, self._reply(task, prompt, seed_of(key))

        return map(dict, at_once(answer, pairs, most, self._client.wire.stopped.set))

    def close(self) -> None:
        self._client.wire.stopped.set()
        self._client.wire.close()

    def _reply(self, task: Task, prompt: Prompt, seed: int) -> Reply:
        had_room_to_think = self._dialect.thinks
        try:
            completion = self._complete(task, prompt, seed)
        except RefusedError as refusal:
            if any(words in refusal.reason for words in FILTERED):
                return Reply(None, text="")
            raise LfcError(f"{refusal} It was asked about: {prompt.statement:.200}") from None
        if completion.thought and not had_room_to_think:
            self._allow_thinking()
            return self._reply(task, prompt, seed)
        with self._probing:
            if completion.usage and completion.usage.prompt_tokens >= self._cut_from:
                self.require_room(task, [prompt])
        return self._dialect.reply(task, completion)

    def _allow_thinking(self) -> None:
        if not self._dialect.thinks:
            self._dialect.thinks = True
            note(f"The model thinks before it replies, and gets {THINKING_TOKENS:,} tokens for it.")

    def _find_answer_ids(self, task: Task) -> None:
        """vLLM tells the answer words' tokens, and then weighs them however unlikely they are."""
        dialect, words = self._dialect, (task.template.yes, task.template.no)
        dialect.answer_ids = None
        if self._canary.first_token and dialect.is_vllm and not task.decoding:
            with suppress(RefusedError):  # A proxy may pass on nothing but /v1.
                yes, no = (self._client.tokens(dialect.input(task, CANARY, w)) for w in words)
                differing = ([a, b] for a, b in zip(yes, no, strict=False) if a != b)
                dialect.answer_ids = next(differing, None)

    def _complete(
        self, task: Task, prompt: Prompt, seed: int = 0, guess: bool = False
    ) -> Completion:
        while True:
            body = self._dialect.request(task, prompt, seed)
            try:
                return self._client.complete(body)
            except RefusedError as refusal:
                if not self._dialect.give_up(body, refusal.reason, guess):
                    raise
