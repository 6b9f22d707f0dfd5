"""Detects that a server changed its model while a run was interrupted."""

import math
from contextlib import suppress
from os.path import getmtime
from statistics import fmean

import msgspec

from kgload.files import home, replacing
from lfc.backends.server.completion import Completion
from lfc.models.digest import digest
from lfc.models.reply_parser import get_reply_parser

# One model's log probabilities move a little with whatever else its server is computing.
TOLERANCE = 0.15
COMPARED = 5


def revision_of(address: str, model: str, canary: Completion) -> str:
    """The name of the first model seen here that gave much this answer to the same prompt."""
    # Without log probabilities, only the verdict of the reply can differ.
    verdict = [] if canary.first_token else [get_reply_parser("Yes", "No").parse(canary.text)]
    folder = home() / "cache" / "servers" / digest(address, model, canary.model, *verdict)
    now, known = canary.first_token, sorted(folder.glob("[!.]*"), key=getmtime, reverse=True)
    for path in known:
        with suppress(msgspec.DecodeError):  # A damaged fingerprint matches no model.
            then = msgspec.json.decode(path.read_bytes(), type=dict[str, float])
            if max(_distance(now, then), _distance(then, now)) <= TOLERANCE:
                return path.name
    revision = digest(folder.name, now)
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / revision) as file:
        file.write(msgspec.json.encode(now))
    return revision


def _distance(one: dict[str, float], other: dict[str, float]) -> float:
    """The mean gap over the first's likeliest tokens. One that is not listed is at best last."""
    unlisted = min(other.values(), default=math.inf)
    likeliest = sorted(one, key=one.__getitem__)[-COMPARED:]
    return fmean([abs(one[token] - other.get(token, unlisted)) for token in likeliest] or [0])
