from collections.abc import Callable, Iterable, Mapping


class BatchCache[Key, Value]:
    """Fetches all missing keys in one call. It starts afresh when its weight passes `limit`."""

    def __init__(
        self,
        fetch: Callable[[list[Key]], Iterable[tuple[Key, Value]]],
        limit: int,
        weight: Callable[[Value], int] = lambda _: 1,
    ) -> None:
        self._fetch, self._limit, self._weight = fetch, limit, weight
        self._values: dict[Key, Value] = {}
        self._held = 0

    def __call__(self, keys: Iterable[Key]) -> Mapping[Key, Value]:
        """A mapping that has at least these keys, and keeps them."""
        if self._held > self._limit:
            self._values, self._held = {}, 0
        if missing := list(set(keys).difference(self._values)):
            for key, value in self._fetch(missing):
                self._values[key] = value
                self._held += self._weight(value)
        return self._values

    def get(self, key: Key) -> Value:
        value = self._values.get(key)
        return self([key])[key] if value is None else value
