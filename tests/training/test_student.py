"""Training on a trie against transformers and peft, a prompt at a time."""

import pytest
import torch
from peft import get_peft_model
from torch.nn.functional import cross_entropy, softplus

from lfc.models.checkpoint import Checkpoint
from lfc.models.template import Prompt
from lfc.settings import TrainSettings
from lfc.training.examples import Example
from lfc.training.lessons import Lesson
from lfc.training.optimizer import MOMENTUM, StackedMuon
from lfc.training.recipes import recipe_of
from lfc.training.student import Student
from tests.helpers import random_model
from tests.scoring import CONTEXT, JUDGING, STATEMENTS, chat_ids, prompts, settings_of

ANSWERS = dict(zip(STATEMENTS, [True, False, True, False, True], strict=True))
LESSONS = [Lesson(CONTEXT * 3, ANSWERS), Lesson("a | b | c", {"a | b | d": False})]
DROPOUTS = "attn_pdrop", "embd_pdrop", "resid_pdrop"
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def student_of(folder, dtype="float32", device="cpu", **chosen):
    settings, checkpoint = TrainSettings(**chosen), Checkpoint(settings_of(folder))
    place = torch.empty(0, device=device).device
    student = Student(checkpoint, JUDGING.template, settings, recipe_of(settings), place, dtype)
    for name, weight in student.weights.items():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.02)
    assert student.training == student.model.training
    return student.train()


def plain_loss(model, tokenizer):
    total = 0
    for context, answers in LESSONS:
        last = {yes: statement for statement, yes in answers.items()}
        for statement, yes in answers.items():
            ids = chat_ids(tokenizer, JUDGING.template.fill(Prompt(context, statement)))
            reply = ["Yes" if yes else "No", "<|im_end|>"][: 2 if statement == last[yes] else 1]
            reply = tokenizer.inner.convert_tokens_to_ids(reply)
            labels = torch.tensor([[-100] * len(ids) + reply])
            total += len(reply) * model(torch.tensor([ids + reply]), labels=labels).loss
    return total / sum(len(answers) for _, answers in LESSONS)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("kind", "dtype", "chosen"),
    [
        ("llama", "float32", {}),
        ("llama", "bfloat16", {}),
        ("llama", "bfloat16", {"low_memory": True}),
        ("llama", "bfloat16", {"method": "full"}),
        ("qwen3", "bfloat16", {}),
        ("mistral", "float32", {"method": "full", "low_memory": True}),
        ("gpt2", "float32", {}),
        ("bloom", "float32", {}),
    ],
)
def test_loss_and_gradients(saved, tokenizer, kind, dtype, chosen, device):
    changes = {"mistral": {"sliding_window": 24}, "gpt2": dict.fromkeys(DROPOUTS, 0)}.get(kind, {})
    model = random_model(kind, initializer_range=0.1, **changes)
    student = student_of(saved(model), dtype, device, **chosen)
    if hasattr(student.tuned, "peft_config"):
        model = get_peft_model(model, student.tuned.peft_config["default"])
    weights = {f"tuned.{n}": w for n, w in model.named_parameters() if w.requires_grad}
    assert weights.keys() == student.weights.keys()
    for name, weight in student.weights.items():
        weights[name].data = weight.detach().cpu().clone()

    found, expected = student(LESSONS), plain_loss(model, tokenizer)
    found.backward()
    expected.backward()
    tolerance = 1e-4 if dtype == "float32" else 0.04
    assert found.item() == pytest.approx(expected.item(), abs=tolerance)
    ours, theirs = (
        torch.cat([some[name].grad.flatten().cpu() for name in weights])
        for some in (student.weights, weights)
    )
    assert (ours - theirs).norm() < tolerance * theirs.norm()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_qlora_learns_though_it_was_evaluated_first(saved, dtype, device):
    folder = saved(random_model("llama", hidden_size=64, head_dim=16))
    student = student_of(folder, dtype, device, method="qlora")
    kinds = {m.weight.quant_type for m in student.modules() if type(m).__name__ == "Linear4bit"}
    assert kinds == {"nf4"}
    with torch.no_grad():
        student.eval().replies(prompts())
    optimizer, losses = StackedMuon(student.weights.values(), {"lr": 0.01, "weight_decay": 0}), []
    for _ in range(8):
        losses.append(student.train()(LESSONS))
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    assert losses[-1] < 0.7 * losses[0]


def test_stacked_muon_is_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(4, 30), (4, 30), (20, 4)]]
    ours, theirs = ([torch.nn.Parameter(w.clone()) for w in start] for _ in range(2))
    options = {"momentum": MOMENTUM, "weight_decay": 0.1, "adjust_lr_fn": "match_rms_adamw"}
    optimizers = (
        StackedMuon(ours, {"lr": 0.1, "weight_decay": 0.1}),
        torch.optim.Muon(theirs, 0.1, **options),
    )
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for before, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * (other - before).norm()  # torch's uses bfloat16.


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_the_loss_of_examples_is_that_of_their_replies(saved, tokenizer, kind, device):
    student = student_of(saved(random_model(kind)), device=device)
    rival = Example("Where is Paris?", "In Peru")
    examples = [Example("Where is Paris?", "In France", rival=rival), Example("Who?", "Ana Ruiz")]

    def losses(example):
        ids = chat_ids(tokenizer, example.prompt)
        reply = tokenizer.inner.encode(example.reply + "<|im_end|>")
        student.model.set_attn_implementation(student.plain_attention)
        logits = student.model(torch.tensor([ids + reply], device=device)).logits[0].cpu()
        return cross_entropy(logits[len(ids) - 1 : -1], torch.tensor(reply), reduction="none")

    one, other, theirs = map(losses, [*examples, rival])
    expected = torch.cat([one, other]).mean() + softplus(one.mean() - theirs.mean())
    assert student(examples).item() == pytest.approx(expected.item(), rel=1e-4)
