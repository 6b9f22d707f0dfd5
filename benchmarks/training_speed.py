"""Supervised answers a second, beside TRL's SFTTrainer: same model, adapter and examples.

uv pip install --group benchmarks
python benchmarks/training_speed.py [ROUNDS]
"""

import sys
import time
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import torch
from datasets import Dataset
from harness import command, report, scratch_home, seconds
from transformers import AutoModelForCausalLM, TrainerCallback
from trl import SFTConfig, SFTTrainer

import lfc
from kgload.library import open_graph, open_store
from lfc.models.checkpoint import Checkpoint
from lfc.models.template import Prompt, load_template
from lfc.training.layout import lora_config
from lfc.training.lessons import Lesson, Teacher
from lfc.training.loop import Learner
from lfc.training.material import from_graph
from lfc.training.recipes import recipe_of
from lfc.training.student import Student
from lfc.training.team import Team

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 3
TEMPLATE, SETTINGS = load_template("plain"), lfc.TrainSettings(batch_cases=1, valid_cases=1)
RECIPE, CHECKPOINT, TEAM = recipe_of(SETTINGS), Checkpoint(lfc.ModelSettings()), Team(None)
# The peer gets whichever is fastest in a trial.
PEER_BATCHES = 1, 4


class Clock(TrainerCallback):
    """Times the steps alone, without TRL's tokenising and setting up."""

    taken = 0.0

    def on_step_begin(self, *_, **__):
        self.start = time.perf_counter()

    def on_step_end(self, *_, **__):
        self.taken += time.perf_counter() - self.start


def whole_lessons(tokens: int) -> list[Lesson]:
    """The default recipe's last questions, over contexts that are not shortened."""
    with open_store("local") as store:
        suite = lfc.SuiteSettings(cases=4 * ROUNDS, context_tokens=tokens)
        material = from_graph(open_graph(store, "fb15k"), suite, SETTINGS, CHECKPOINT.tokenizer)
    with patch("lfc.training.lessons.can_shorten", return_value=False):
        return [Teacher(RECIPE).lesson(case, 1, Random(0)) for case in material.train[::4]]


def peer_seconds(lesson: Lesson, batch: int, dtype: torch.dtype, folder: str) -> float:
    rows = [
        {
            "prompt": [{"role": "user", "content": TEMPLATE.fill(Prompt(lesson.context, text))}],
            "completion": [{"role": "assistant", "content": TEMPLATE.yes if yes else TEMPLATE.no}],
        }
        for text, yes in lesson.answers.items()
    ]
    settings = SFTConfig(
        folder,
        per_device_train_batch_size=batch,
        num_train_epochs=1,
        max_length=None,
        gradient_checkpointing=False,
        bf16=dtype == torch.bfloat16,
        use_cpu=TEAM.device.type == "cpu",
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
    )
    SFTTrainer(
        AutoModelForCausalLM.from_pretrained(CHECKPOINT.name, dtype=dtype),
        settings,
        train_dataset=Dataset.from_list(rows),
        peft_config=lora_config(CHECKPOINT, RECIPE),
        callbacks=[clock := Clock()],
    ).train()
    return clock.taken


with scratch_home() as home:
    command("kgload import fb15k --store local")
    student = Student(CHECKPOINT, TEMPLATE, SETTINGS, RECIPE, TEAM.device, None)
    for tokens in 200, 1000:
        lessons = whole_lessons(tokens)
        course = SimpleNamespace(
            recipe=RECIPE,
            seed=0,
            lessons=lambda step, _, lessons=lessons: [lessons[step]],
            learning_rate=lambda *_: 1e-4,
        )
        learner = Learner(student, course, TEAM)
        learner.learn(0, 0)
        trial = lessons[0]._replace(answers=dict(list(lessons[0].answers.items())[:4]))
        batch = min(PEER_BATCHES, key=lambda n: peer_seconds(trial, n, student.dtype, str(home)))
        ours, peers = [], []
        for number, lesson in enumerate(lessons):
            ours.append(len(lesson.answers) / seconds(learner.learn, number, number))
            peers.append(
                len(lesson.answers) / peer_seconds(lesson, batch, student.dtype, str(home))
            )
        print(f"{tokens} tokens, answers a case: {[len(lesson.answers) for lesson in lessons]}")
        report("  lfc", ours, "answers/s")
        report(f"  TRL, {batch} a batch", peers, "answers/s")
        report("  ratio", [one / other for one, other in zip(ours, peers, strict=True)], "times")
