"""Prompts that share their beginnings, with each shared token kept once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

type Ids = NDArray[np.int64]

# A node is a token, its position in its prompts, and which prompts have it: with the prompts in
# sorted order, those from `first` to before `stop`.
NODE = np.dtype([(field, np.int64) for field in ("token", "position", "first", "stop")])
type Nodes = NDArray[np.void]


def shared_length(one: Ids, other: Ids) -> int:
    length = min(len(one), len(other))
    differs = one[:length] != other[:length]
    return int(differs.argmax()) if differs.any() else length


def distances(nodes: Nodes, others: Nodes) -> Ids:
    """[nodes, others]: how far back in a node's prompt each other one stands, or -1 if nowhere."""
    first, gaps = nodes["first"][:, None], nodes["position"][:, None] - others["position"]
    return np.where((others["first"] <= first) & (first < others["stop"]) & (gaps >= 0), gaps, -1)


def filled_up(nodes: Nodes, multiple: int) -> Nodes:
    """With spare nodes that are in no prompt, and see only each other."""
    spare = np.zeros(-len(nodes) % multiple, NODE)
    spare["first"] = -1
    return np.concatenate([nodes, spare])


@dataclass(frozen=True)
class Trie:
    nodes: Nodes  # Depth first, so each comes after all that it follows in its prompts.
    ends: Ids  # For each prompt as given, the number of its last node...
    ranks: Ids  # ...and its place in sorted order.

    @classmethod
    def of(cls, prompts: Sequence[Ids]) -> Self:
        order = sorted(range(len(prompts)), key=lambda n: prompts[n].tobytes())
        shared = [0, *(shared_length(prompts[a], prompts[b]) for a, b in pairwise(order))]
        nodes = np.empty(sum(map(len, prompts)) - sum(shared), NODE)
        path = np.empty(max(map(len, prompts)), np.int64)  # The nodes of the latest prompt.
        ends, ranks = np.empty((2, len(prompts)), np.int64)
        count = depth = 0
        for rank, (number, start) in enumerate(zip(order, shared, strict=True)):
            nodes["stop"][path[start:depth]] = rank
            depth = len(prompts[number])
            new = nodes[count : count + depth - start]
            new["token"], new["position"] = prompts[number][start:], np.arange(start, depth)
            new["first"], new["stop"] = rank, len(prompts)
            path[start:depth] = np.arange(count, count := count + len(new))
            ends[number], ranks[number] = path[depth - 1], rank
        return cls(nodes, ends, ranks)

    def after(self, prompts: Ids, tokens: Ids, step: int) -> Nodes:
        """Nodes that add a token to each of these prompts, which has `step` added already."""
        nodes = np.empty(len(prompts), NODE)
        nodes["token"] = tokens
        nodes["position"] = self.nodes["position"][self.ends[prompts]] + 1 + step
        nodes["first"], nodes["stop"] = self.ranks[prompts], self.ranks[prompts] + 1
        return nodes
