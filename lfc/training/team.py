"""The processes that train together, as `accelerate launch` or `torchrun` started them."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import distributed, nn

from kgload.errors import LfcError, require
from lfc.backends.transformers.hardware import choose_device

# The others wait while the first saves a model, or runs the harness.
PATIENCE = timedelta(hours=12)


class Team:
    """Each process has the whole model, and gradients are averaged."""

    def __init__(self, device: str | None) -> None:
        self.size, self.place, self.device = 1, 0, choose_device(device)
        self._accelerator: Any = None
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return
        require({"With several processes, --device must be cpu or cuda": ":" not in (device or "")})
        self._accelerator = accelerator = Accelerator(
            cpu=self.device.type != "cuda",
            mixed_precision="no",
            device_placement=False,
            kwargs_handlers=[
                InitProcessGroupKwargs(timeout=PATIENCE),
                # An expert that no token went to has no gradient.
                DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False),
            ],
        )
        if not accelerator.distributed_type.startswith("MULTI_"):
            raise LfcError("Launch without FSDP, DeepSpeed or Megatron: lfc does not shard models.")
        self.size, self.place = accelerator.num_processes, accelerator.process_index
        self.device = torch.empty(0, device=accelerator.device).device
        # Objects travel between the hosts' memories: a checkpoint would not fit beside a model.
        self._hosts: Any = distributed.new_group(backend="gloo", timeout=PATIENCE)

    @property
    def leads(self) -> bool:
        return self.place == 0

    def joined(self, module: nn.Module) -> Any:
        return self._accelerator.prepare_model(module) if self._accelerator else module

    def gathered[Value](self, values: list[Value]) -> list[Value]:
        everyones = [values] * self.size
        if self._accelerator:
            distributed.all_gather_object(everyones, values, self._hosts)
        return [value for some in everyones for value in some]

    def from_leader[Value](self, find: Callable[[], Value]) -> Value:
        """Only the first process needs to see the output folder."""
        found: list[Any] = [find() if self.leads else None]
        if self._accelerator:
            distributed.broadcast_object_list(found, 0, self._hosts)
        value: Value = found[0]
        return value

    def part(self) -> None:
        """Only after success. After a failure it would wait for those that the launcher stops."""
        if self._accelerator:
            self._accelerator.end_training()
