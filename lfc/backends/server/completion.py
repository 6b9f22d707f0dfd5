"""A server's response, from either of its two endpoints."""

from dataclasses import dataclass
from typing import Any, Self

from lfc.models.identity import Usage


@dataclass(frozen=True)
class Completion:
    text: str  # Without any thinking.
    thought: bool
    first_token: dict[str, float]  # The log probabilities that were sent, if any.
    usage: Usage | None
    model: str

    @classmethod
    def of(cls, response: Any) -> Self:
        choice = response["choices"][0]
        message = choice.get("message") or {"content": choice["text"]}
        whole = message.get("content") or ""
        if isinstance(whole, list):
            whole = "".join(part.get("text", "") for part in whole)
        _, closed, text = whole.rpartition("</think>")
        unfinished = text.lstrip().startswith("<think>")
        details = (response.get("usage") or {}).get("completion_tokens_details") or {}
        hidden = message.get("reasoning") or message.get("reasoning_content")
        thought = bool(closed or unfinished or hidden or details.get("reasoning_tokens"))
        first = {} if thought else _first_token(choice.get("logprobs") or {})
        model = str(response.get("model"))
        return cls("" if unfinished else text, thought, first, usage_of(response), model)


def usage_of(response: Any) -> Usage | None:
    used = response.get("usage") or {}
    if not (sent := used.get("prompt_tokens")):
        return None
    # Some count thinking in the total alone.
    written = max(used.get("completion_tokens") or 0, (used.get("total_tokens") or 0) - sent)
    return Usage(1, sent, written)


def _first_token(logprobs: dict[str, Any]) -> dict[str, float]:
    if chat := logprobs.get("content"):
        pairs = [(top["token"], top["logprob"]) for top in chat[0].get("top_logprobs") or []]
    else:
        pairs = list(((logprobs.get("top_logprobs") or [None])[0] or {}).items())
    known = sorted((logprob, token) for token, logprob in pairs if logprob is not None)
    return {token: logprob for logprob, token in known}  # Of two that read alike, the likelier.
