"""Random draws that do no more work than their consumer asks for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random

from lfc.logic.grammar import below

LARGEST_ROUND = 256


def shuffled[Item](items: Sequence[Item], rng: Random) -> Iterator[Item]:
    """Fisher and Yates's shuffle, a step at a time, with memory only for the steps taken."""
    moved: dict[int, int] = {}
    for last in reversed(range(len(items))):
        place = below(last + 1, rng)
        yield items[moved.get(place, place)]
        moved[place] = moved.pop(last, last)


def first_accepted[Item](
    streams: Sequence[Iterator[Item]], accept: Callable[[list[tuple[int, Item]]], list[bool]]
) -> list[Item | None]:
    """Each stream's first item that passes. `accept` judges many, with their streams' numbers,
    so that a store is asked once a round and not once an item.
    """
    found: dict[int, Item] = {}
    waiting, size = list(range(len(streams))), 1
    while offers := [(n, item) for n in waiting for item in islice(streams[n], size)]:
        for (number, item), accepted in zip(offers, accept(offers), strict=True):
            if accepted:
                found.setdefault(number, item)
        waiting = [number for number in waiting if number not in found]
        size = min(2 * size, LARGEST_ROUND)
    return [found.get(number) for number in range(len(streams))]
