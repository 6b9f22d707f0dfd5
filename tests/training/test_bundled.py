"""The adapter that ships, in plain peft and transformers."""

import pytest
import torch
from peft import AutoPeftModelForCausalLM

from lfc.models.adapter import Adapter
from lfc.training.record import read_record
from tests.scoring import JUDGING, chat_ids, prompts


@pytest.fixture
def folder():
    return Adapter("bundled").folder


def test_it_writes_yes_or_no_and_stops(folder, tokenizer):
    model = AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    replies = []
    for prompt in prompts():
        ids = torch.tensor([chat_ids(tokenizer, JUDGING.template.fill(prompt))])
        written = model.generate(input_ids=ids, max_new_tokens=6, do_sample=False)
        replies.append(tokenizer.decode(written[0, ids.shape[1] :].tolist()))
    assert replies == ["Yes", "No", "Yes", "No", "Yes"]


def test_it_is_small_and_of_fb15ks_train_split(folder):
    assert sum(path.stat().st_size for path in folder.iterdir()) < 12e6
    origins = read_record(folder).setup["origins"]
    assert {(origin["graph"], origin["split"]) for origin in origins} == {("fb15k", "train")}
