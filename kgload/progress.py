"""Progress and notes. They go to standard error, which leaves standard output for results."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 10

type Advance = Callable[[float], None]


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int) -> Iterator[Advance]:
    """A bar on a terminal; elsewhere, such as in a log, a line now and then."""
    console = Console(stderr=True)
    columns = TextColumn(title, markup=False), BarColumn(), TaskProgressColumn()
    if console.is_terminal:
        with Progress(*columns, TimeRemainingColumn(), console=console) as bar:
            task = bar.add_task(title, total=total)
            yield lambda steps: bar.advance(task, steps)
        return

    done, reported = 0.0, time.monotonic()

    def advance(steps: float) -> None:
        nonlocal done, reported
        done += steps
        if time.monotonic() - reported >= SECONDS_BETWEEN_LINES:
            reported = time.monotonic()
            note(f"{title}: {done / max(total, 1):.0%}")

    note(f"{title}...")
    yield advance


def shown[Item](items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    with progress(title, total) as advance:
        for item in items:
            yield item
            advance(1)
