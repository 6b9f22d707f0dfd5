"""The interface of every way to run a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from importlib.util import find_spec
from typing import TYPE_CHECKING

from kgload.errors import LfcError
from lfc.models.identity import Identity, Usage
from lfc.models.task import Reply, Task
from lfc.models.template import Prompt

if TYPE_CHECKING:
    from lfc.results.result import Result

type Batch = dict[bytes, Prompt]  # By a digest of the prompt and its task.
type Replies = dict[bytes, Reply]


class TokenCapError(LfcError):
    """A run stopped at its cap. `result` is the run of the cases that were answered, if any."""

    result: Result | None = None


class Backend(ABC):
    """Making one is cheap. A model loads when it is first asked, which a cache may never do."""

    identity: Identity
    batch_characters: int  # The text that keeps it busy, counting each context once.
    usage: Usage | None = None

    @abstractmethod
    def require_room(self, task: Task, prompts: Sequence[Prompt]) -> None:
        """Fail early. `ask` also refuses any prompt that is too long."""

    @abstractmethod
    def ask(self, task: Task, batches: Iterable[Batch]) -> Iterator[Replies]:
        """Each prompt's reply, as soon as it is known and in any order."""

    def frame(self, task: Task) -> str:
        """All that it is given, with `{prompt}` where the task's template goes."""
        return "{prompt}"

    @abstractmethod
    def close(self) -> None: ...


def seed_of(key: bytes) -> int:
    """Each prompt has its own, so that a sample does not depend on its batch or its worker."""
    return int.from_bytes(key[:4]) >> 1


def versions(*packages: str) -> str:
    return ", ".join(f"{package} {metadata.version(package)}" for package in packages)


def require_extra(module: str, extra: str, option: str) -> None:
    if not find_spec(module):
        raise LfcError(f"{option} needs {module}. Install lfc with its extra '{extra}'.")
