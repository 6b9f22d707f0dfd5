"""The cache, resuming and dry runs."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import lfc
from lfc.backends.transformers.backend import TransformersBackend
from lfc.models.digest import folder_digest
from lfc.results.runs import DRAFT, new_run
from tests.helpers import command, output, random_model, refusal
from tests.scoring import save_adapter, settings_of

SUITE = lfc.SuiteSettings(cases=2, context_tokens=100)


def asked(model, suite=SUITE):
    return lfc.run(suite, model).record.asked


def test_a_second_run_asks_nothing_and_loads_no_model(tiny_model, monkeypatch):
    first = lfc.run(SUITE, settings_of(tiny_model))
    assert asked(settings_of(tiny_model), replace(SUITE, cases=3)) == 16
    monkeypatch.delattr(TransformersBackend, "model")
    second = lfc.run(SUITE, settings_of(tiny_model))
    assert (first.record.asked, second.record.asked) == (32, 0)
    assert second.answers().equals(first.answers())


def test_whatever_can_change_an_answer_is_asked_anew(tiny_model, tmp_path):
    folder, lora = shutil.copytree(tiny_model, tmp_path / "model"), tmp_path / "lora"
    usual = settings_of(str(folder))
    save_adapter(random_model("llama"), lora)
    assert asked(usual) == 32
    assert asked(replace(usual, model=tiny_model)) == 0
    for change in {"dtype": "bfloat16"}, {"prompt": "2-shot"}, {"quantization": "8bit"}:
        assert asked(replace(usual, **change)) == 32
    assert asked(replace(usual, adapter=lora)) == 32
    assert asked(replace(usual, adapter=shutil.copytree(lora, tmp_path / "renamed"))) == 0
    save_adapter(random_model("llama"), lora, seed=1)
    assert asked(replace(usual, adapter=lora)) == 32
    random_model("llama", initializer_range=0.2).save_pretrained(folder)
    assert asked(usual) == 32


def test_decoding_settings_are_part_of_the_key(tiny_model):
    decodings = [lfc.Decoding(most_tokens=2), lfc.Decoding(most_tokens=3)]
    decodings += [lfc.Decoding(most_tokens=3, temperature=1, seed=seed) for seed in (0, 1)]
    assert len({lfc.generate(["Hi"], settings_of(tiny_model), d)[0] for d in decodings}) == 4


def test_large_weights_rewritten_with_their_old_date_are_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr("lfc.models.digest.LARGE", 1)
    path, digests = tmp_path / "model.safetensors", []
    for content in b"one", b"two", b"one":
        time.sleep(0.02)
        path.write_bytes(content)
        os.utime(path, (0, 0))
        digests.append(folder_digest(tmp_path))
    assert digests[0] == digests[2] != digests[1]


@pytest.mark.parametrize("length", [0, 32])
def test_truncated_hash_is_computed_again(tmp_path, home, monkeypatch, length):
    monkeypatch.setattr("lfc.models.digest.LARGE", 1)
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    expected = folder_digest(tmp_path)
    (path,) = home.glob("cache/hashes/*")
    path.write_text(path.read_text()[:length])
    assert folder_digest(tmp_path) == expected


def test_no_cache_neither_reads_nor_writes(tiny_model, home):
    uncached = settings_of(tiny_model, cache=False)
    assert asked(uncached) == 32
    assert not (home / "cache/answers").exists()
    assert (asked(settings_of(tiny_model)), asked(uncached)) == (32, 32)


def test_a_prompt_that_recurs_is_asked_once(tiny_model, tmp_path):
    lfc.build(path := tmp_path / "suite.jsonl", SUITE)
    path.write_text(path.read_text() * 9)
    result = lfc.run(path, settings_of(tiny_model))
    assert (result.metrics.questions, result.record.asked) == (9 * 32, 32)


KILLED_IN_THE_THIRD_BATCH = """
import os, signal, sys
from lfc.backends.transformers.backend import TransformersBackend as Backend
from lfc.cli import main
weigh, calls = Backend.weigh, []
def dying(self, prompts, prompter):
    calls.append(len(prompts))
    if len(calls) == 3:
        print(sum(calls[:2]), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return weigh(self, prompts, prompter)
Backend.weigh = dying
main()
"""


def test_a_killed_run_resumes_and_asks_nothing_twice(tiny_model, home):
    words = ["run", "--model", tiny_model, "--cases", "14"]
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_THE_THIRD_BATCH, *words], stdout=-1)
    assert killed.returncode == -signal.SIGKILL
    (lock,) = home.glob(f"runs/*/{DRAFT}")
    os.utime(lock, (0, 0))
    resumed, whole = output("lfc", *words), output("lfc", *words, "--no-cache")
    assert 0 < resumed["asked"] == whole["asked"] - int(killed.stdout) < whole["asked"]
    assert lfc.load(resumed["run"]).answers().equals(lfc.load(whole["run"]).answers())
    assert not lock.parent.exists()


def test_a_long_run_and_an_older_releases_folder_are_left_alone(home):
    (older := home / "runs/interrupted").mkdir(parents=True)
    with new_run() as running:
        os.utime(running.path / DRAFT, (0, 0))
        with new_run():
            assert running.path.exists()
    assert older.exists()


def test_a_damaged_cache_is_named(tiny_model, home):
    asked(settings_of(tiny_model))
    (path,) = home.glob("cache/answers/*.sqlite")
    path.write_bytes(b"x" * 5000)
    with pytest.raises(lfc.LfcError, match=path.name):
        asked(settings_of(tiny_model))


def test_a_dry_run_counts_what_a_run_reads_and_needs_no_weights(
    tiny_model, saved, tmp_path, home, monkeypatch
):
    words = "lfc", "run", "--cases", 2, "--prompt", "cot", "--model"
    bare = shutil.copytree(tiny_model, tmp_path / "bare", ignore=lambda *_: ["model.safetensors"])
    preview = output(*words, bare, "--dry-run")
    assert preview["samples"][0].endswith("assistant\nReasoning:")
    assert preview["samples"][0] in command(*words, bare, "--dry-run").stdout
    assert not list(home.glob("runs/*"))
    read = []
    monkeypatch.setattr(
        TransformersBackend, "write", lambda _, ids, *__: read.extend(ids) or [[]] * len(ids)
    )
    output(*words, tiny_model)
    assert (preview["questions"], preview["prompt_tokens"]) == (len(read), sum(map(len, read)))
    assert preview["most_reply_tokens"] == 32 * 128
    assert "reads at most 64" in refusal(
        *words, saved(random_model("gpt2", n_positions=64)), "--dry-run"
    )
