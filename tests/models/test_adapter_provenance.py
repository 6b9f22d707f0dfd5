"""An adapter is applied to the model, and under the prompt, that it was trained with."""

import hashlib
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import HfApi
from transformers import AutoModelForCausalLM

import lfc
from lfc.models.adapter import Adapter
from lfc.models.checkpoint import Checkpoint
from lfc.models.template import load_template
from lfc.settings import DEFAULT_MODEL
from tests.helpers import command, output, random_model, refusal, write_table
from tests.scoring import save_adapter

PROMPT_FILE = 'template = "Custom facts: {context} Custom claim: {statement}"'
SMALL = "--cases", 1, "--context-tokens", 100
SHORT_TRAINING = "--cases", 2, "--context-tokens", 100, "--valid-cases", 1, "--evaluations", 1
CHECK = "lfc", "check", "capital(France, Paris)", "--context-tokens", 100


@pytest.fixture(scope="module")
def adapter(tiny_model, tmp_path_factory):
    """Trained with a prompt file that no longer exists."""
    directory = tmp_path_factory.mktemp("trained")
    (prompt := directory / "prompt.toml").write_text(PROMPT_FILE)
    options = "--model", tiny_model, "--prompt", prompt, "--families", "simple", "--merge"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFC_HOME", str(directory / "home"))
        output("lfc", "train", *options, *SHORT_TRAINING, "-o", directory / "adapter")
    prompt.unlink()
    return directory / "adapter"


@pytest.fixture(scope="module")
def sibling_model(saved):
    """Has the shapes of `tiny_model`, and differs from it in one tensor."""
    model = random_model("llama")
    with torch.no_grad():
        model.model.layers[1].self_attn.v_proj.weight.add_(0.01)
    return saved(model)


def validate_adapter(adapter, model):
    Adapter(adapter).require_fit(Checkpoint(lfc.ModelSettings(model=model)))


def test_other_base_model_is_rejected_unless_allowed(adapter, sibling_model, tiny_model):
    options = "--model", sibling_model, "--adapter", adapter
    for arguments in [
        ("lfc", "run", *SMALL),
        ("lfc", "run", *SMALL, "--dry-run"),
        ("lfc", "train", *SHORT_TRAINING),
        ("lfc", "closure", "--no-train"),
        CHECK,
    ]:
        message = refusal(*arguments, *options)
        assert f"was trained on {tiny_model}" in message
        assert "has other weights" in message
    assert output("lfc", "run", *SMALL, *options, "--allow-other-base")["model"]["adapter"]


def test_copied_or_resaved_base_model_is_accepted(adapter, tiny_model, saved, tmp_path):
    validate_adapter(adapter, shutil.copytree(tiny_model, tmp_path / "copy"))
    validate_adapter(adapter, saved(random_model("llama").to(torch.bfloat16)))


def test_base_directory_whose_weights_were_replaced_is_rejected(adapter, sibling_model, tmp_path):
    copy = shutil.copytree(adapter, tmp_path / "adapter")
    record = json.loads((copy / "training.json").read_text())
    record["setup"]["model"] = sibling_model
    (copy / "training.json").write_text(json.dumps(record))
    with pytest.raises(lfc.LfcError, match="cannot be shown to have the same weights"):
        validate_adapter(copy, sibling_model)


def test_hub_base_model_is_recognized_in_a_directory(saved):
    model = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL)
    validate_adapter("bundled", saved(model))
    with torch.no_grad():
        model.model.layers[20].mlp.up_proj.weight.mul_(1.1)
    with pytest.raises(lfc.LfcError, match="has other weights"):
        validate_adapter("bundled", saved(model))


def test_uncached_hub_base_model_is_compared_by_file_hash(
    tiny_model, sibling_model, tmp_path, monkeypatch
):
    save_adapter(random_model("llama"), tmp_path)
    config = json.loads((config_path := tmp_path / "adapter_config.json").read_text())
    config_path.write_text(json.dumps(config | {"base_model_name_or_path": "example/base"}))
    sha256 = hashlib.sha256(Path(tiny_model, "model.safetensors").read_bytes()).hexdigest()
    file = SimpleNamespace(rfilename="model.safetensors", lfs=SimpleNamespace(sha256=sha256))
    monkeypatch.setattr(HfApi, "model_info", lambda *_, **__: SimpleNamespace(siblings=[file]))
    validate_adapter(tmp_path, tiny_model)
    with pytest.raises(lfc.LfcError, match=r"trained on example/base.* has other weights"):
        validate_adapter(tmp_path, sibling_model)


def test_trained_prompt_is_the_default_for_scoring(adapter, tiny_model):
    options = "--model", tiny_model, "--adapter", adapter
    for model_options in options, ("--model", adapter / "merged"):
        run = output("lfc", "run", *SMALL, *model_options)
        assert run["model"]["prompt"]["template"].startswith("Custom facts")
    assert "Custom facts" in output("lfc", "run", *SMALL, *options, "--dry-run")["samples"][0]
    verdict = output(*CHECK, *options)
    assert verdict == output(*CHECK, *options, "--prompt", adapter / "training.json")
    assert verdict != output(*CHECK, *options, "--prompt", "plain")


def test_chosen_prompt_overrides_the_trained_one(adapter, tiny_model):
    suite = lfc.SuiteSettings(cases=1, context_tokens=100)
    default = lfc.run(suite, lfc.ModelSettings(model=tiny_model, adapter=adapter))
    chosen = lfc.run(suite, lfc.ModelSettings(model=tiny_model, adapter=adapter, prompt="plain"))
    assert default.record.model.prompt.template.startswith("Custom facts")
    assert chosen.record.model.prompt == load_template("plain")
    options = "--model", tiny_model, "--adapter", adapter, "--prompt", "plain"
    assert "although the model was trained with" in command(*CHECK, *options).stderr


def test_trained_prompt_is_the_default_for_further_training(adapter, tiny_model, tmp_path):
    edits = write_table(tmp_path / "edits.csv", [("France", "capital", "Lyon")])
    (seeds := tmp_path / "seeds.txt").write_text("Otters swim.\n")
    options = "--model", tiny_model, "--adapter", adapter, "--epochs", 1
    for name, *arguments in [
        ("train", *SHORT_TRAINING),
        ("edit", edits, "--probes", 0, "--hops", 1),
        ("closure", seeds, "--hops", 0, "--recipe", "quick"),
    ]:
        output("lfc", name, *arguments, *options, "-o", tmp_path / name)
        (record,) = (tmp_path / name).rglob("training.json")
        assert load_template(record).template.startswith("Custom facts")
