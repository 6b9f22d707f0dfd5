"""Many requests at once, with no reply lost that has been paid for."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Thread

from kgload.progress import note

SECONDS_TO_NOTICE = 0.1  # Once Polars is loaded, a Ctrl-C does not end a wait.


def at_once[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int, stop: Callable[[], None]
) -> Iterator[list[Result]]:
    """Results as they come. After a failure or a Ctrl-C, those under way still come first."""
    waiting, running = iter(items), set[Future[Result]]()
    failure: BaseException | None = None
    while True:
        try:
            while not failure and len(running) < most and (item := next(waiting, None)):
                running.add(_started(work, item))
            if not running:
                break
            done = wait(running, SECONDS_TO_NOTICE, FIRST_COMPLETED).done
        except KeyboardInterrupt as interrupt:
            if isinstance(failure, KeyboardInterrupt):
                raise
            note("Waiting for the requests under way. Press Ctrl-C again to give them up.")
            failure = interrupt
            stop()
            continue
        running -= done
        failure = failure or next(filter(None, map(Future.exception, done)), None)
        if results := [future.result() for future in done if not future.exception()]:
            yield results
    if failure:
        raise failure


def _started[Item, Result](work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Unlike a pool's threads, a daemon does not hold up the end of the process."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work(item))
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
