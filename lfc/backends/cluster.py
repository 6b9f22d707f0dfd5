"""Several GPUs or machines: Ray Data hands the batches to workers that each hold the model."""

import logging
import os
import pickle
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

from msgspec import structs

from kgload.errors import LfcError
from lfc.backends.base import Backend, Batch, Replies
from lfc.backends.choose import open_backend
from lfc.models.identity import Identity
from lfc.models.task import Task
from lfc.models.template import Prompt
from lfc.settings import ModelSettings

# Ray is handed this many batches at once, so that memory does not grow with the suite.
BATCHES_A_ROUND = 2000
RESTARTS = 5
# Unless the user has set them. Ray runs the code of whoever can connect to it.
LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


class Cluster(Backend):
    def __init__(self, settings: ModelSettings) -> None:
        joins = bool(os.environ.get("RAY_ADDRESS"))
        for name, value in {} if joins else LOCAL_ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        import ray

        self._workers, self._started = settings.workers or 1, not ray.is_initialized()
        if self._started:
            local = {
                "address": "local",
                "include_dashboard": False,
                "_node_ip_address": "127.0.0.1",
            }
            options: dict[str, Any] = {} if joins else local
            try:
                ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise LfcError(f"Cannot start or join Ray. Check RAY_ADDRESS. ({error})") from error
        self._settings = replace(
            settings,
            workers=None,
            model=_anywhere(settings.model),
            adapter=settings.adapter and _anywhere(str(settings.adapter)),
        )
        try:
            self._share = _share_of_a_worker(ray.nodes(), settings)  # type: ignore[no-untyped-call]
            identity, self.batch_characters = self._on_a_worker(_describe)
        except BaseException:
            self.close()
            raise
        self.identity = structs.replace(identity, name=settings.model)

    def require_room(self, task: Task, prompts: Sequence[Prompt]) -> None:
        self._on_a_worker(lambda backend: backend.require_room(task, prompts))

    def frame(self, task: Task) -> str:
        from lfc.models.checkpoint import Checkpoint

        return Checkpoint(self._settings).frame(task)

    def ask(self, task: Task, batches: Iterable[Batch]) -> Iterator[Replies]:
        import ray.data

        for some in batched(map(pickle.dumps, batches), BATCHES_A_ROUND * self._workers):
            rows = ray.data.from_items(list(some), override_num_blocks=len(some))
            rows.context.enable_progress_bars = rows.context.print_on_execution_start = False
            logging.getLogger("ray.data").setLevel(logging.CRITICAL)
            with warnings.catch_warnings(action="ignore"):  # That Ray 2.64 drops the two limits.
                answered = rows.map(
                    Worker,
                    fn_constructor_args=(self._settings, task, self.identity),
                    compute=ray.data.ActorPoolStrategy(size=min(self._workers, len(some))),
                    max_restarts=RESTARTS,
                    max_task_retries=RESTARTS,
                    **self._share,
                )
            with _reporting():
                for row in answered.iter_batches(batch_size=None, prefetch_batches=0):
                    yield from (_unless_failed(pickle.loads(item)) for item in row["item"])

    def close(self) -> None:
        import ray

        if self._started:
            ray.shutdown()

    def _on_a_worker(self, work: Any) -> Any:
        """This machine may lack the workers' device."""
        import ray

        settings = self._settings

        def run() -> object:
            try:
                return work(open_backend(settings))
            except LfcError as error:
                return error

        with _reporting():
            return _unless_failed(ray.get(ray.remote(run).options(**self._share).remote()))


class Worker:
    def __init__(self, settings: ModelSettings, task: Task, identity: Identity) -> None:
        self._settings, self._task, self._identity = settings, task, identity
        self._backend: Backend | None = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        """An error goes back as a value, or Ray would bury its message."""
        try:
            return {"item": pickle.dumps(self._ask(pickle.loads(row["item"])))}
        except Exception as error:
            said = str(error) if isinstance(error, LfcError) else f"A worker failed: {error!r}"
            return {"item": pickle.dumps(LfcError(said))}

    def _ask(self, batch: Batch) -> Replies:
        self._backend = self._backend or open_backend(self._settings)
        if self._backend.identity.key != self._identity.key:
            raise LfcError(
                "The workers differ, and so would their answers. "
                f"One has {self._backend.identity} and another {self._identity}."
            )
        (replies,) = self._backend.ask(self._task, [batch])
        return replies


@contextmanager
def _reporting() -> Iterator[None]:
    import ray

    try:
        yield
    except ray.exceptions.RayError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise LfcError(f"A worker failed. What was answered is kept. ({cause})") from error


def _describe(backend: Backend) -> tuple[Identity, int]:
    return backend.identity, backend.batch_characters


def _unless_failed(result: Any) -> Any:
    if isinstance(result, LfcError):
        raise result
    return result


def _anywhere(name: str) -> str:
    """A worker has another working folder."""
    return str(Path(name).absolute()) if Path(name).is_dir() else name


def _share_of_a_worker(nodes: list[dict[str, Any]], settings: ModelSettings) -> dict[str, Any]:
    """Its GPUs or, with none, as many cores as each can have. Ray would wait for ever for more."""
    workers, machines = settings.workers or 1, [n["Resources"] for n in nodes if n["Alive"]]
    cpus, gpus = ([int(machine.get(kind, 0)) for machine in machines] for kind in ("CPU", "GPU"))
    if any(gpus) and settings.device != "cpu":
        each = settings.tensor_parallel or 1
        room, share = sum(n // each for n in gpus), {"num_gpus": each, "num_cpus": 1}
    else:
        fitting = (c for c in range(1, max(cpus) + 1) if sum(n // c for n in cpus) >= workers)
        room, share = sum(cpus), {"num_cpus": max(fitting, default=1)}
    if room < workers:
        raise LfcError(f"The cluster has room for {room} workers. Lower --workers.")
    return share
