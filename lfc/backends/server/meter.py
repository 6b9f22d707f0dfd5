"""Counting the tokens that a run has used, so that it never passes its cap."""

import threading
from typing import Any

import msgspec

from lfc.backends.base import TokenCapError
from lfc.models.identity import Usage

TEMPLATE_TOKENS = 100  # For what a chat template adds.


class Meter:
    """A request reserves the most that it can cost, until the server says what it did cost."""

    def __init__(self, cap: int | None) -> None:
        self.usage, self._cap = Usage(), cap or float("inf")
        self._committed = self._under_way = 0
        self._in_turn, self._settled = threading.Lock(), threading.Condition()

    def reserve(self, body: dict[str, Any]) -> int:
        """It waits for other requests, if what they leave over may be enough."""
        text = msgspec.json.encode(body.get("messages") or body["prompt"])
        reply: int = body.get("max_tokens") or body["max_completion_tokens"]
        most = len(text) + TEMPLATE_TOKENS + reply  # No token is shorter than a byte.
        with self._in_turn, self._settled:
            while self._committed + most > self._cap:
                if not self._under_way:
                    raise TokenCapError(
                        f"The next request could pass the cap of {self._cap:,} tokens, of which "
                        f"{self._committed:,} are used."
                    )
                self._settled.wait()
            self._committed += most
            self._under_way += 1
        return most

    def settle(self, reserved: int, used: Usage | None) -> None:
        """Where the cost is unknown, all that was reserved counts against the cap."""
        with self._settled:
            self._under_way -= 1
            self.usage.requests += used.requests if used else 1
            if used:
                self.usage.prompt_tokens += used.prompt_tokens
                self.usage.reply_tokens += used.reply_tokens
                self._committed += used.tokens - reserved
            self._settled.notify_all()
