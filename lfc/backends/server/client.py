"""Requests to a server: its address, its key, and what its errors mean."""

import os
from dataclasses import replace
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import msgspec
import openai

from kgload.errors import LfcError
from lfc.backends.server.completion import Completion
from lfc.backends.server.wire import Wire
from lfc.models.digest import digest
from lfc.settings import ModelSettings

OPENAI = "https://api.openai.com/v1"
RETRIES = 8
PASSING = (429, 500, 502, 503, 504)
SHORTEST_SECRET = 6
SHORTEST_KEY = 16  # A shorter one may be a word, which a reply must keep.
ADVICE = {
    401: "Set LFC_API_KEY to its key.",
    404: "Check --model, and that --url is the base of its API, which often ends in /v1.",
    429: "Lower --concurrency, or set --requests-per-minute.",
}


class RefusedError(LfcError):
    """The server would take another request, but not this one."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason.lower()


class Client:
    def __init__(self, settings: ModelSettings) -> None:
        usual = os.environ.get("OPENAI_BASE_URL") or OPENAI
        url = _base(settings.url or usual)
        query = dict(parse_qsl(url.query))
        # A query may hold a key, or choose the model.
        shown = url._replace(
            netloc=url.netloc.rpartition("@")[2], query=url.query and digest(query)[:8]
        )
        # What is set for OpenAI goes only where its own client would send it.
        trusted = url == _base(usual)
        names = ["OPENAI_API_KEY"] * trusted + ["LFC_API_KEY"]
        key = next(filter(None, map(os.environ.get, names)), "").strip()
        if not (key.isascii() and key.isprintable()):
            raise LfcError("The API key has characters that no key has. Set it again.")
        password = url.password or ""
        secrets = key, password, unquote(password), *query.values()
        self._secrets = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]
        self._keys = [secret for secret in secrets if len(secret) >= SHORTEST_KEY]
        self.address = shown._replace(path=_without(self._keys, shown.path)).geturl()
        own_headers = {"authorization": f"Bearer {key}"} if key else {}
        self.wire = Wire(settings, None if trusted else own_headers)
        self._inner = openai.OpenAI(
            base_url=url._replace(query="").geturl(),
            default_query=query,
            api_key=key or "none",
            max_retries=RETRIES,
            http_client=self.wire,
        )

    def complete(self, body: dict[str, Any]) -> Completion:
        response = self._post("chat/completions" if "messages" in body else "completions", body)
        try:
            completion = Completion.of(response)
        except LookupError, TypeError, AttributeError:
            raise LfcError(f"{self.address} sent no completion: {self._shown(response)}") from None
        # A gateway may report a refused key as if the model had said so. Replies are stored.
        return replace(completion, text=_without(self._keys, completion.text))

    def tokens(self, body: dict[str, Any]) -> list[int]:
        """vLLM has this, outside /v1."""
        return list(self._post(str(self._inner.base_url.join("../tokenize")), body)["tokens"])

    def is_vllm(self) -> bool:
        """By its list of models. Not all servers have one."""
        for retries in 0, RETRIES:
            try:
                listed = self._inner.get("models", cast_to=bytes, options={"max_retries": retries})
                return bool(msgspec.json.decode(listed)["data"][0]["owned_by"] == "vllm")
            except msgspec.DecodeError, LookupError, TypeError:
                break
            except openai.APIError as error:
                if isinstance(error, openai.APIStatusError) and error.status_code not in PASSING:
                    break
                if retries:
                    raise self._explained(error) from None
        return False

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        try:
            return msgspec.json.decode(self._inner.post(path, cast_to=bytes, body=body))
        except openai.APIError as error:
            raise self._explained(error) from None
        except msgspec.DecodeError:
            raise LfcError(f"{self.address} did not answer in JSON. {ADVICE[404]}") from None

    def _explained(self, error: openai.APIError) -> LfcError:
        if not isinstance(error, openai.APIStatusError):
            cause = self._shown(error.__cause__ or error)
            return LfcError(
                f"Cannot reach {self.address}. Check --url, and that it runs. ({cause})"
            )
        reason, status = self._shown(error.body or error.message), error.status_code
        message = f"{self.address} answered {status}: {reason} {ADVICE.get(status, '')}".strip()
        return (
            RefusedError(message, reason) if status in (400, 403, 404, 422) else LfcError(message)
        )

    def _shown(self, said: object) -> str:
        return _without(self._secrets, str(said))[:500]


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, "...")
    return text


def _base(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise LfcError("--url must be an address such as http://localhost:8000/v1.") from None
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path or "/v1", fragment="")
