from collections import Counter
from random import Random

import pytest
import torch

import lfc
from lfc.asking.asker import replies_to
from lfc.backends.transformers.writing import Draft, Writer
from lfc.models.task import Task
from lfc.models.template import Template, load_template
from tests.helpers import random_model
from tests.scoring import CONTEXT, STATEMENTS, plain_reply, prompts, settings_of

TEXTS = [CONTEXT * 3 + statement for statement in STATEMENTS] + ["Hello"]


@pytest.mark.parametrize("step", [20, 4096])
@pytest.mark.parametrize(
    ("model_type", "changes"),
    [("llama", {}), ("mistral", {"sliding_window": 16}), ("gpt2", {}), ("bloom", {})],
)
def test_replies_are_plain_greedy_ones(saved, tokenizer, monkeypatch, model_type, changes, step):
    monkeypatch.setattr("lfc.backends.transformers.memory.CPU_TOKENS", step)
    model = random_model(model_type, **changes)
    model.generation_config.update(do_sample=True, repetition_penalty=9.0)
    found = lfc.generate(TEXTS, settings_of(saved(model)), lfc.Decoding(most_tokens=6))
    assert found == [plain_reply(model, tokenizer, text, 6) for text in TEXTS]


@pytest.mark.parametrize("model_type", ["llama", "bloom"])
def test_a_sample_depends_on_its_prompt_and_seed_alone(saved, model_type):
    model = settings_of(saved(random_model(model_type)), cache=False)

    def sample(texts, seed):
        return lfc.generate(texts, model, lfc.Decoding(most_tokens=4, temperature=0.2, seed=seed))

    together = sample(TEXTS, 1)
    assert sample(TEXTS[1:2], 1) == together[1:2]
    assert sample(TEXTS, 2) != together


def test_samples_follow_the_temperature_and_the_nucleus():
    drafts = [Draft(Random(seed)) for seed in range(4000)]
    logits = torch.tensor([0.1, 0.5, 0.15, 0.25]).log().repeat(4000, 1) * 2
    writer = Writer(lfc.Decoding(temperature=2, top_p=0.7), set(), bool)
    counts = Counter(writer.extend(drafts, logits))
    assert counts.keys() == {1, 3}
    assert counts[1] / 4000 == pytest.approx(2 / 3, abs=0.03)


def test_a_reply_with_no_answer_is_unreadable(tiny_model):
    task = Task.judging(Template("{context} {statement}", reasoning_tokens=4))
    replies = replies_to(prompts(), settings_of(tiny_model), task)
    assert all(reply.probability is None and reply.text for reply in replies)


@pytest.mark.slow
def test_the_real_model_reasons_and_stops_at_its_answer():
    (reply,) = replies_to(prompts()[:1], lfc.ModelSettings(), Task.judging(load_template("cot")))
    assert reply.text.rstrip(". \n").endswith("Answer: " + ("Yes" if reply.probability else "No"))


def test_the_real_model_continues_a_start_up_to_a_stop():
    decoding = lfc.Decoding(start="The capital of France is", stop=(".", ","))
    assert lfc.generate(["What is the capital of France?"], decoding=decoding) == [" Paris"]
    assert lfc.generate([]) == []
    with pytest.raises(lfc.LfcError, match="must be a list"):
        lfc.generate("Hello")
    with pytest.raises(lfc.LfcError, match="top_p"):
        lfc.Decoding(top_p=0)
