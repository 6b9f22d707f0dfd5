"""Prompts, and what transformers itself makes of them, one at a time."""

import torch

from lfc.asking.asker import replies_to
from lfc.models.task import Task
from lfc.models.template import Prompt, load_template
from lfc.settings import ModelSettings

JUDGING = Task.judging(load_template("plain"))
CONTEXT = "Paris | country | France\nFrance | borders | Spain\nSpain | capital | Madrid"
STATEMENTS = [
    "Paris | country | France",
    "Paris | country | Spain",
    "NOT (Paris | country | Spain)",
    "(Paris | country | France) AND (Spain | capital | Paris)",
    "(Paris | country | France) OR (Spain | capital | Paris)",
]


def prompts(context=CONTEXT):
    return [Prompt(context, statement) for statement in STATEMENTS]


def settings_of(folder, **settings):
    return ModelSettings(model=folder, **{"dtype": "float32", "device": "cpu"} | settings)


def scores(folder, asked=None, **settings):
    replies = replies_to(asked or prompts(), settings_of(folder, **settings), JUDGING)
    return [reply.probability for reply in replies]


def chat_ids(tokenizer, text):
    chat = [{"role": "user", "content": text}]
    return tokenizer.inner.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]


@torch.inference_mode()
def plain_scores(model, tokenizer, asked=None):
    found, words = [], tokenizer.inner.convert_tokens_to_ids(["Yes", "No"])
    for prompt in asked or prompts():
        ids = torch.tensor([chat_ids(tokenizer, JUDGING.template.fill(prompt))])
        found.append(model(ids).logits[0, -1, words].float().softmax(0)[0].item())
    assert len(found) == 1 or max(found) - min(found) > 1e-3
    return found


@torch.inference_mode()
def plain_reply(model, tokenizer, text, tokens):
    ids = chat_ids(tokenizer, text)
    for _ in range(tokens):
        ids.append(model(torch.tensor([ids])).logits[0, -1].argmax().item())
    return tokenizer.decode(ids[-tokens:])


def save_adapter(model, folder, seed=0, **options):
    """A LoRA that changes the answers. Gives the model with it."""
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(seed)
    options = {"r": 4, "target_modules": "all-linear", "init_lora_weights": False} | options
    tuned = get_peft_model(model, LoraConfig(**options))
    tuned.save_pretrained(folder)
    return tuned.eval()
