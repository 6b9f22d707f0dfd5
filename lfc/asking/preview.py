"""What a run would ask, with no model loaded and nothing sent."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct

from lfc.asking.cases import prompts_of
from lfc.backends.choose import counting_tokenizer, open_backend
from lfc.backends.local import LocalBackend
from lfc.backends.server.dialect import ANSWER_TOKENS, text_of
from lfc.models.prompt import CausalPrompter, Prompter, require_window
from lfc.models.task import Task
from lfc.settings import ModelSettings
from lfc.suite.case import Case


class Preview(Struct):
    tokenizer: str
    estimated: bool  # A server may count otherwise.
    samples: list[str] = []
    cases: int = 0
    questions: int = 0
    prompt_tokens: int = 0
    longest_prompt: int = 0
    most_reply_tokens: int = 0


def preview(cases: Iterable[Case], settings: ModelSettings, task: Task) -> Preview:
    served = settings.chosen_backend == "openai"
    if served:
        tokenizer, window = counting_tokenizer(settings), None
        prompter: Prompter = CausalPrompter(tokenizer, task)
    else:
        # The workers' device need not be on this machine.
        here = replace(settings, workers=None, device=None) if settings.workers else settings
        backend = open_backend(here)
        assert isinstance(backend, LocalBackend)
        tokenizer, window = backend.checkpoint.tokenizer, backend.window
        prompter = backend.prompter(task)
    found = Preview(tokenizer.name, estimated=served)
    for case in cases:
        prompts = prompts_of(case)
        encoded = prompter.encode(prompts)
        if not found.samples:
            for n in dict.fromkeys([0, len(prompts) - 1]):
                read = str(tokenizer.inner.decode(encoded[n].tolist()))
                found.samples.append(text_of(task, prompts[n]) if served else read)
        found.cases += 1
        found.questions += len(prompts)
        found.prompt_tokens += sum(map(len, encoded))
        found.longest_prompt = max(found.longest_prompt, *map(len, encoded))
    require_window(found.longest_prompt + task.reply_tokens, window)
    found.most_reply_tokens = found.questions * (task.reply_tokens or ANSWER_TOKENS * served)
    return found


def preview_text(found: Preview) -> str:
    samples = (f"----- Sample prompt {n} -----\n{text}" for n, text in enumerate(found.samples, 1))
    caveat = " The server may count otherwise, adds any thinking, and gets a few trial requests."
    return (
        "\n\n".join(samples) + f"\n\n-----\n{found.cases:,} cases, {found.questions:,} questions\n"
        f"Prompts: {found.prompt_tokens:,} tokens, the longest {found.longest_prompt:,}\n"
        f"Replies: at most {found.most_reply_tokens:,} tokens\n"
        f"Counted by the tokenizer of {found.tokenizer}, with cached answers included."
        f"{caveat * found.estimated}\nNothing was asked."
    )
