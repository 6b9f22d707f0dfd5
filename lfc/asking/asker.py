"""Asking a back end for what the cache lacks."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, groupby

from kgload.progress import Advance, progress
from lfc.asking.cache import Cache, get_cache_path, open_cache
from lfc.asking.resume import resumable_run
from lfc.backends.base import Backend, Batch
from lfc.backends.choose import open_backend
from lfc.models.digest import digest
from lfc.models.task import Reply, Task
from lfc.models.template import Prompt
from lfc.settings import ModelSettings

TEMPLATE_CHARACTERS = 20  # What closes each prompt.
ASKING = "Asking the model"


class Asker:
    def __init__(self, backend: Backend, task: Task, cache: Cache, title: str = ASKING) -> None:
        self.backend, self._task, self._cache, self._title = backend, task, cache, title
        self._task_digest = digest(task)
        self._awaited: set[bytes] = set()
        self.asked = 0

    def ask(
        self, groups: Iterable[Sequence[Prompt]], total: int, longest: Sequence[Prompt]
    ) -> None:
        """Each reply is stored as it comes. A group, such as a case, stays in one batch."""
        identity = self.backend.identity
        where = identity.engine if self.backend.usage else f"{identity.device}, {identity.dtype}"
        with progress(f"{self._title} ({where})", total) as advance:
            batches = self._lacking(groups, advance)
            if first := next(batches, None):
                self.backend.require_room(self._task, longest)
                for replies in self.backend.ask(self._task, chain([first], batches)):
                    self._cache.put(replies)
                    self._awaited -= replies.keys()
                    self.asked += len(replies)
                    advance(len(replies))

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """Of those that have been answered."""
        keys = self._keys(prompts)
        found = self._cache.get(keys)
        replies = (found[key] for key in keys if key in found)
        # The cached verdict of a text is that of the release that stored it.
        return [
            reply if reply.text is None else self._task.parse_text(reply.text) for reply in replies
        ]

    def _lacking(self, groups: Iterable[Sequence[Prompt]], advance: Advance) -> Iterator[Batch]:
        """A batch ends by its own content alone, so a run that resumes makes the same ones."""
        batch: Batch = {}
        size = 0
        for group in groups:
            keyed = dict(zip(self._keys(group), group, strict=True))
            known = self._cache.get(list(keyed))
            new = {k: p for k, p in keyed.items() if k not in known and k not in self._awaited}
            advance(len(group) - len(new))
            self._awaited.update(new)
            batch |= new
            size += sum(map(len, {prompt.context for prompt in new.values()}))
            size += sum(len(prompt.statement) + TEMPLATE_CHARACTERS for prompt in new.values())
            if size >= self.backend.batch_characters:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _keys(self, prompts: Sequence[Prompt]) -> list[bytes]:
        keys = []
        for context, alike in groupby(prompts, lambda prompt: prompt.context):
            shared = digest(self._task_digest, context)
            keys += [hashlib.sha256((shared + p.statement).encode()).digest()[:16] for p in alike]
        return keys


@contextmanager
def asking(settings: ModelSettings, task: Task) -> Iterator[Asker]:
    with closing(Consultant(settings)) as consultant:
        yield consultant.asker(task)


class Consultant:
    """One model for many tasks. It is opened when first asked, and stays loaded until closed."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._stack = settings, ExitStack()
        self._opened: tuple[Backend, Cache] | None = None

    def asker(self, task: Task, title: str = ASKING) -> Asker:
        if not self._opened:
            backend = self._stack.enter_context(closing(open_backend(self._settings)))
            cache_path = get_cache_path(self._settings, backend.identity)
            self._opened = backend, self._stack.enter_context(open_cache(cache_path))
        return Asker(self._opened[0], task, self._opened[1], title)

    def replies(self, prompts: Sequence[Prompt], task: Task, title: str = ASKING) -> list[Reply]:
        """For as many prompts as memory holds."""
        if not prompts:
            return []
        runs = groupby(prompts, lambda prompt: prompt.context or prompt)
        longest = max(prompts, key=lambda prompt: sum(map(len, prompt)))
        asker = self.asker(task, title)
        asker.ask((list(alike) for _, alike in runs), len(prompts), [longest])
        return asker.replies(prompts)

    def texts(self, statements: Iterable[str], task: Task, title: str = ASKING) -> list[str]:
        prompts = [Prompt("", statement) for statement in statements]
        return [(reply.text or "").strip() for reply in self.replies(prompts, task, title)]

    def close(self) -> None:
        self._opened = None
        self._stack.close()


def replies_to(prompts: Sequence[Prompt], settings: ModelSettings, task: Task) -> list[Reply]:
    with resumable_run(prompts, task), closing(Consultant(settings)) as consultant:
        return consultant.replies(prompts, task)
