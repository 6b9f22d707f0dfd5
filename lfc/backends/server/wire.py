"""What every attempt at a request goes through, the library's own retries included."""

import threading
import time
from contextlib import suppress
from typing import Any

import httpx2
import msgspec
import openai

from kgload.errors import LfcError
from lfc.backends.server.completion import usage_of
from lfc.backends.server.meter import Meter
from lfc.models.identity import Usage
from lfc.settings import ModelSettings

PLAIN_HEADERS = {"accept", "content-length", "content-type", "host", "user-agent"}


class Wire(openai.DefaultHttpxClient):
    def __init__(self, settings: ModelSettings, own_headers: dict[str, str] | None) -> None:
        """With `own_headers`, none is sent that the library takes from OpenAI's variables."""
        super().__init__(follow_redirects=False)
        self.meter, self.stopped = Meter(settings.token_cap), threading.Event()
        self._own_headers, self._turns, self._next_turn = own_headers, threading.Lock(), 0.0
        self._gap = 60 / (settings.requests_per_minute or float("inf"))

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self._own_headers is not None:
            plain = {name: text for name, text in request.headers.items() if name in PLAIN_HEADERS}
            request.headers = httpx2.Headers(plain | self._own_headers)
        if not request.url.path.endswith("completions"):
            return self._send_in_turn(request, options)
        reserved = self.meter.reserve(msgspec.json.decode(request.content))
        used = None
        try:
            response = self._send_in_turn(request, options)
            if response.is_client_error:
                used = Usage()
            elif response.is_success:
                with suppress(msgspec.DecodeError, AttributeError, TypeError):
                    used = usage_of(msgspec.json.decode(response.read()))
            return response
        except LfcError, httpx2.ConnectError:
            used = Usage()
            raise
        finally:
            self.meter.settle(reserved, used)

    def _send_in_turn(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        with self._turns:
            turn = max(self._next_turn, time.monotonic())
            self._next_turn = turn + self._gap
        if self.stopped.wait(turn - time.monotonic()):
            raise LfcError("The run has stopped.")
        return super().send(request, **options)
