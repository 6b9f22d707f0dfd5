"""What both vector indexes offer. They hold lines by their text, and so outlive an import."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

import msgspec
import numpy as np
from numpy.typing import NDArray

from kgload.formats import stored_as

FORMAT = 1

type Keys = NDArray[np.int64]
type Vectors = NDArray[np.float32]  # Of length 1, so that a product is a cosine.


class VectorInfo(msgspec.Struct, frozen=True):
    format: int
    model: str
    dimensions: int
    version: str  # Of the graph that it matches, or empty while it is being filled.
    line_count: int | None = None  # Once it is filled. Release 0.6.0 did not record it.


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def keys_of(texts: Iterable[str]) -> Keys:
    return np.frombuffer(b"".join(map(digest, texts)), dtype="<i8")


class VectorIndex(ABC):
    def info(self) -> VectorInfo | None:
        if (fields := self._stored_info()) is None:
            return None
        return stored_as(VectorInfo, fields, FORMAT, "The vector index")

    def exists(self) -> bool:
        """Whether anything of it is stored, even if that cannot be read."""
        return self._stored_info() is not None

    def remove_damaged_vectors(self) -> None:  # noqa: B027
        """Make it lack the lines whose vectors cannot be read."""

    @abstractmethod
    def _stored_info(self) -> dict[str, object] | None: ...

    @abstractmethod
    def record(self, info: VectorInfo) -> None:
        """With a version, this also makes the index ready for search."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def keys(self) -> Keys: ...

    @abstractmethod
    def add(self, texts: Sequence[str], vectors: Vectors) -> None:
        """All of them or none."""

    @abstractmethod
    def remove(self, keys: Keys) -> None: ...

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def nearest(self, queries: Vectors, count: int) -> list[list[str]]:
        """The `count` lines nearest to each query, nearest first."""

    @abstractmethod
    def similarities(self, query: Vectors, texts: Sequence[str]) -> Vectors:
        """Of one query to lines that the index holds. Higher is nearer."""
