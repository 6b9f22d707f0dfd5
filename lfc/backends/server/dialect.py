"""What one server takes. Requests ask for all that helps, and give up what it refuses."""

import re
from dataclasses import dataclass, field
from typing import Any

from kgload.progress import note
from lfc.backends.server.completion import Completion
from lfc.models.task import Reply, Task
from lfc.models.template import Prompt, defused

ANSWER_TOKENS = 16  # For an answer that has to be read from text.
THINKING_TOKENS = 4096
MOST_STOPS, MANY_LOGPROBS, FEW_LOGPROBS = 4, 20, 5
# A server's own control tokens are unknown. These are those of the common families.
CONTROLS = re.compile(
    r"<[|\uff5c][^<>\s]{1,40}[|\uff5c]>|</?(s|think|[be]os|(start|end)_of_turn)>|\[/?INST\]"
)
# In the order in which they are given up.
OPTIONAL = (
    "chat_template_kwargs",
    "seed",
    "stop",
    "top_p",
    "top_logprobs",
    "logprobs",
    "temperature",
    "max_tokens",
)
NO_CHAT = ("chat template", "not a chat model")

type Body = dict[str, Any]


@dataclass
class Dialect:
    model: str
    is_vllm: bool
    chat: bool = True
    asks_not_to_think: bool = False
    thinks: bool = False
    refused: set[str] = field(default_factory=set)
    answer_ids: list[int] | None = None  # With them, Yes and No need not be among the likeliest.

    def request(self, task: Task, prompt: Prompt, seed: int) -> Body:
        decoding, body = task.decoding, self.input(task, prompt)
        most = decoding.most_tokens if decoding else ANSWER_TOKENS
        body["temperature"] = decoding.temperature if decoding else 0
        if decoding and decoding.temperature:
            body |= {"top_p": decoding.top_p, "seed": seed}
        if self.thinks:
            most += THINKING_TOKENS
        elif decoding and decoding.early_stops:
            body["stop"] = decoding.early_stops[:MOST_STOPS]
        elif not decoding and "logprobs" not in self.refused:
            few = "top_logprobs" in self.refused or not self.chat
            top = FEW_LOGPROBS if few else MANY_LOGPROBS
            body |= {"logprobs": True, "top_logprobs": top} if self.chat else {"logprobs": top}
            if self.answer_ids:
                body |= {"logprob_token_ids": self.answer_ids, "return_tokens_as_token_ids": True}
                most = 1
        body["max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"] = most
        dropped = self.refused - {"top_logprobs"}
        return {name: value for name, value in body.items() if name not in dropped}

    def input(self, task: Task, prompt: Prompt, start: str | None = None) -> Body:
        """The prompt, and the start of the reply."""
        text, body = text_of(task, prompt), dict[str, Any](model=self.model)
        if start is None:
            start = task.decoding.start if task.decoding else ""
        if not self.chat:
            cue = start if task.decoding else f"Answer: {start}".rstrip()
            return body | {"prompt": f"{text}\n{cue}" if cue else text}
        if self.is_vllm or self.asks_not_to_think:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if start and self.is_vllm:
            messages = [{"role": "user", "content": text}, {"role": "assistant", "content": start}]
            continued = {"continue_final_message": True, "add_generation_prompt": False}
            return body | continued | {"messages": messages}
        return body | {
            "messages": [{"role": "user", "content": f"{text}\n{start}" if start else text}]
        }

    def give_up(self, sent: Body, reason: str, guess: bool) -> bool:
        """Drop what a refusal names or, to `guess`, the next thing. False if nothing is left."""
        if "messages" in sent and any(words in reason for words in NO_CHAT):
            self.chat = False
            return True
        left = [name for name in OPTIONAL if name in sent]
        if sent.get("top_logprobs") == FEW_LOGPROBS:
            left.remove("top_logprobs")
        named = [name for name in left if name in reason]
        for name in (named or left * guess)[:1]:
            if name in ("temperature", "top_p", "seed") and name not in self.refused:
                note(f"The server takes no {name}, so its replies may differ from run to run.")
            self.refused.add(name)
            return True
        return False

    def reply(self, task: Task, completion: Completion) -> Reply:
        if not task.decoding:
            found = {token.strip(): p for token, p in completion.first_token.items()}
            words = [task.template.yes.strip(), task.template.no.strip()]
            if self.answer_ids:
                words = [f"token_id:{id}" for id in self.answer_ids]
            if all(word in found for word in words):
                return Reply.weighed(*(found[word] for word in words))
        return task.reply_of(completion.text)


def text_of(task: Task, prompt: Prompt) -> str:
    return task.template.fill(Prompt(*(defused(part, CONTROLS) for part in prompt)))
