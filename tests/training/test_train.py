"""`lfc train`, from the command to the files that other programs load."""

import json
import signal
import socket
import subprocess
import sys

import pytest
import torch
import yaml
from filelock import FileLock
from peft import AutoPeftModelForCausalLM
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

import lfc
from lfc.training.curves import curves_of
from lfc.training.record import read_record
from tests.helpers import HOSTILE, command, output, random_model, refusal, write_table
from tests.scoring import plain_scores, scores

SMALL = "--cases", 8, "--valid-cases", 2, "--context-tokens", 150, "--families", "simple,and"
KILLED_AT_A_STEP = """
import os, signal
from lfc.cli import main
from lfc.training.loop import Learner
learn = Learner.learn
def dying(self, step, taken):
    if step == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return learn(self, step, taken)
Learner.learn = dying
main()
"""


@pytest.fixture
def base_command(tiny_model):
    return "lfc", "train", "--model", tiny_model, "--dtype", "float32", *SMALL


@pytest.fixture
def train(base_command):
    return *base_command, "--evaluations", 1


def weights_in(folder):
    tensors = load_file(folder / "adapter_model.safetensors")
    return torch.cat([tensors[name].flatten() for name in sorted(tensors)])


def test_the_adapter_is_pefts_and_merges(base_command, train, tiny_model, tokenizer, tmp_path):
    folder = tmp_path / "my $adapter"
    trained = output(*base_command, "-o", folder, "--evaluations", 3, "--epochs", 2)
    totals = [
        sum(sum(family.values()) for family in evaluation["valid"]["families"].values())
        for evaluation in trained["evaluations"][1:]
    ]
    assert len(totals) == 3
    assert totals[trained["evaluations"].index(trained["chosen"]) - 1] == max(totals)
    assert {origin["split"] for origin in trained["setup"]["origins"]} == {"train"}
    assert {path.name for path in folder.iterdir()} == {
        *("adapter_config.json", "adapter_model.safetensors"),
        *("README.md", "training.json", "curves.png"),
    }
    card = (folder / "README.md").read_text()
    assert yaml.safe_load(card.split("---\n")[1])["library_name"] == "peft"
    assert f"{trained['chosen']['valid']['families']['and']['accuracy']:.3f}" in card

    expected = plain_scores(AutoPeftModelForCausalLM.from_pretrained(folder).eval(), tokenizer)
    assert scores(tiny_model, adapter=folder) == pytest.approx(expected, abs=1e-4)
    assert scores(tiny_model) != pytest.approx(expected, abs=1e-3)

    again = command(*train, "-o", folder, "--epochs", 2, "--merge")
    assert "finished already" in again.stderr
    assert f"--adapter '{folder}'" in again.stdout
    merged = AutoModelForCausalLM.from_pretrained(folder / "merged")
    assert plain_scores(merged, tokenizer) == pytest.approx(expected, abs=1e-4)
    assert scores(str(folder / "merged")) == pytest.approx(expected, abs=1e-4)
    assert "value of: epochs" in refusal(*train, "-o", folder)


def test_it_goes_on_from_an_adapter(train, tmp_path):
    first = output(*train, "-o", tmp_path / "one", "--learning-rate", 0.02)
    again = *train, "--adapter", tmp_path / "one", "-o", tmp_path / "two"
    before, after = output(*again)["evaluations"]
    assert before["valid"]["loss"] == pytest.approx(first["chosen"]["valid"]["loss"], abs=1e-4)
    assert after["valid"]["loss"] != pytest.approx(before["valid"]["loss"], abs=1e-4)
    assert "value of: start" in refusal(*train, "-o", tmp_path / "two")
    assert "--rank 16" in refusal(*again, "--rank", 8)
    assert "--recipe" in refusal(*again, "--recipe", "paper")


def test_the_best_checkpoint_is_exported_though_a_later_one_is_worse(
    base_command, tmp_path, monkeypatch
):
    from lfc.results.metrics import Baseline
    from lfc.training import loop
    from lfc.training.record import Scores

    rates, seen = iter([(1, 1), (0.9, 0.2), (0.6, 0.7), (0.2, 0.9)]), []

    def scores_on(cases, student, team):
        seen.append(torch.cat([w.detach().flatten() for _, w in sorted(student.weights.items())]))
        return Scores(1, 1.0, {"simple": Baseline(*next(rates))})

    monkeypatch.setattr(loop, "scores_on", scores_on)
    output(*base_command, "-o", tmp_path / "out", "--evaluations", 3)
    assert [weights_in(tmp_path / "out").equal(one) for one in seen] == [False, False, True, False]


def test_a_killed_run_resumes_to_the_same_weights(train, home, tmp_path):
    """By the paper's recipe, which has dropout."""
    words = *train, "--recipe", "paper", "--epochs", 1, "--learning-rate", 0.01
    dying = [sys.executable, "-c", KILLED_AT_A_STEP, *map(str, words[1:]), "--save-seconds", "1e-9"]
    assert subprocess.run(dying).returncode == -signal.SIGKILL
    (folder,) = home.glob("adapters/*")
    assert not (folder / "adapter_config.json").exists()
    assert "Resuming at step 5 of 8" in command(*words).stderr
    output(*words, "-o", tmp_path / "whole")
    resumed, whole = weights_in(folder), weights_in(tmp_path / "whole")
    torch.testing.assert_close(resumed, whole, atol=2e-4, rtol=0)  # A step moves one by 0.01.


@pytest.mark.slow
def test_two_processes_learn_as_one_with_both_batches(train, tmp_path):
    words = *train, "--recipe", "paper", "--epochs", 1, "--method", "full", "--learning-rate", 1e-3
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += ["--master-addr", "127.0.0.1", "--master-port", str(free_port()), "-m"]
    arguments = map(str, [*words, "--device", "cpu", "-o", tmp_path / "two", "--json"])
    two = json.loads(subprocess.check_output([*launch, *arguments], timeout=120))
    one = output(*words, "--batch-cases", 2, "-o", tmp_path / "one")
    assert (two["setup"]["processes"], two["steps"]) == (2, 4)
    before, after = (evaluation["valid"]["loss"] for evaluation in two["evaluations"])
    assert before - 0.1 > after == pytest.approx(one["chosen"]["valid"]["loss"], abs=1e-3)
    assert scores(str(tmp_path / "two")) == pytest.approx(scores(str(tmp_path / "one")), abs=1e-3)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.slow
def test_qlora_from_a_suite_with_a_time_limit_and_a_sweep_plot(saved, tmp_path):
    model = saved(random_model("llama", hidden_size=64, head_dim=16))
    suites = {split: tmp_path / f"{split}.parquet" for split in ("train", "valid", "test")}
    for split, path in suites.items():
        lfc.build(path, lfc.SuiteSettings(split=split, cases=2, context_tokens=100))
    words = "lfc", "train", "--model", model, "--suite", suites["train"], "--evaluations", 1
    for split in "train", "test":
        assert "must not choose" in refusal(*words, "--valid", suites[split])
    words += "--valid", suites["valid"], "--watch", suites["test"], "--method", "qlora"
    folders = [tmp_path / "long", tmp_path / "short"]
    long = output(*words, "-o", folders[0], "--epochs", 6)
    short = output(*words, "-o", folders[1], "--epochs", 1000, "--minutes", 1e-6)
    assert long["chosen"]["valid"]["loss"] < long["evaluations"][0]["valid"]["loss"]
    assert (short["done"]["step"], short["done"]["cases"]) == (1000, 2)
    assert "value of: minutes" in refusal(*words, "-o", folders[1], "--epochs", 1000)

    assert command("lfc", "curves", *folders, "-o", tmp_path / "sweep.svg").exit_code == 0
    assert "test.parquet: consistency" in (tmp_path / "sweep.svg").read_text()
    curves = curves_of({folder.name: read_record(folder) for folder in folders})
    assert curves["validation: loss"]["long"][-1] == (6, long["chosen"]["valid"]["loss"])
    assert list(curves["validation: accuracy"]) == ["long", "short"]
    assert "endings" in refusal("lfc", "curves", folders[0], "-o", tmp_path / "plot.txt")
    assert "no training.json" in refusal("lfc", "curves", tmp_path, "-o", tmp_path / "plot.png")


def test_claims_and_a_harness_task_at_each_epoch(tiny_model, tmp_path):
    rows = [(f"{text} is {n}.", n % 2 == 0, f"{text} is 0.") for n, text in enumerate(HOSTILE)]
    claims = write_table(tmp_path / "claims.csv", rows, ["claim", "label", "evidence"])
    sums = [json.dumps({"sum": f"{n} + 1 =", "result": str(n + 1)}) for n in range(3)]
    (tmp_path / "sums.jsonl").write_text("\n".join(sums))
    task = {
        "task": "sums",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": str(tmp_path / "sums.jsonl"), "cache_dir": str(tmp_path)},
        "test_split": "train",
        "output_type": "loglikelihood",
        "doc_to_text": "sum",
        "doc_to_target": " {{result}}",
        "metric_list": [{"metric": "perplexity"}],
    }
    (tmp_path / "sums.yaml").write_text(yaml.safe_dump(task))
    words = "lfc", "train", "--model", tiny_model, "--claims", claims, "--epochs", 2
    trained = output(*words, "--evaluations", 1, "--tasks", "sums", "--task-folder", tmp_path)
    assert list(trained["chosen"]["valid"]["families"]) == ["claim"]
    found = [evaluation["tasks"]["sums perplexity"] for evaluation in trained["evaluations"]]
    assert len(set(found)) == 3


def test_a_folder_that_is_not_ours_is_left_alone(train, tmp_path):
    (kept := tmp_path / "README.md").write_text("Mine")
    assert "holds other files" in refusal(*train, "-o", tmp_path)
    (tmp_path / "training.json").write_text("[]")
    assert "no record of `lfc train`" in refusal(*train, "-o", tmp_path)
    assert kept.read_text() == "Mine"
    (work := tmp_path / "busy/lfc-checkpoint").mkdir(parents=True)
    with FileLock(work / "lock"):
        assert "Another process" in refusal(*train, "-o", work.parent)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--epochs 0", "--epochs must be above 0"),
        ("--learning-rate nan", "--learning-rate must be above 0"),
        ("--families xor", "no family 'xor'"),
        ("--method full --merge", "are for adapters"),
        ("--method full --adapter bundled", "merged --model"),
        ("--task-limit 3", "go with --tasks"),
        ("--prompt cot", "an answer at once"),
        ("--retriever none", "no context"),
        ("--device auto", "accelerate launch"),
        ("--suite a.jsonl --graph g", "give --graph to `lfc build`"),
        ("--graph absent", "no graph 'absent'"),
    ],
)
def test_refusals(words, cause):
    assert cause in refusal("lfc", "train", *words.split())
