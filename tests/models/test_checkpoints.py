"""Kinds of model, and ways to load one."""

import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import lfc
from lfc.asking.asker import replies_to
from lfc.backends.choose import open_backend
from lfc.models.task import Task
from lfc.models.template import Prompt, load_template
from tests.helpers import output, random_model, refusal, serving
from tests.scoring import plain_scores, prompts, save_adapter, scores, settings_of

T5 = "google/flan-t5-small"
RUN = "lfc", "run", "--cases", 1, "--context-tokens", 100, "--model"


@pytest.mark.parametrize(("prompt", "ids"), [("plain", [2163, 465]), ("minicheck", [209, 3])])
def test_a_sequence_to_sequence_checker(prompt, ids):
    task = Task.judging(load_template(prompt))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    tokenizer, expected = transformers.AutoTokenizer.from_pretrained(T5), []
    for one in prompts():
        inputs = tokenizer(task.template.fill(one), return_tensors="pt")
        logits = model(**inputs, decoder_input_ids=torch.tensor([[0]])).logits
        expected.append(logits[0, 0, ids].softmax(0)[0].item())
    found = replies_to(prompts(), settings_of(T5), task)
    assert [reply.probability for reply in found] == pytest.approx(expected, abs=1e-4)


def test_t5_writes():
    asked = ["Translate to German: The house is small.", "Translate to German: The cat is black."]
    replies = lfc.generate(asked, settings_of(T5))
    assert ("Haus" in replies[0], "schwarz" in replies[1]) == (True, True)


def test_gpt2_has_no_chat_template():
    gpt2 = settings_of("distilbert/distilgpt2")
    assert lfc.generate(["1, 2, 3, 4, 5,"], gpt2, lfc.Decoding(most_tokens=3)) == [" 6, 7"]


def test_a_classifier(saved):
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "max_position_embeddings": 200}
    labels = {0: "contradiction", 1: "neutral", 2: "ENTAILMENT"}
    config = transformers.BertConfig(**sizes, id2label=labels, initializer_range=0.3)
    model = transformers.BertForSequenceClassification(config).eval()
    folder = saved(model, tokenizer)
    pairs = (tokenizer(*prompt, return_tensors="pt") for prompt in prompts())
    expected = torch.cat([model(**pair).logits.softmax(-1) for pair in pairs]).T.tolist()
    assert scores(folder) == pytest.approx(expected[2], abs=1e-5)
    assert scores(folder, label="neutral") == pytest.approx(expected[1], abs=1e-5)
    assert output(*RUN, folder)["model"]["label"] == "ENTAILMENT"
    assert "neutral, ENTAILMENT" in refusal(*RUN, folder, "--label", "true")
    assert "cannot write" in refusal(*RUN, folder, "--prompt", "cot")
    assert "takes no --prompt" in refusal(*RUN, folder, "--prompt", "2-shot", "--dry-run")
    with pytest.raises(lfc.LfcError, match="reads at most 200"):
        scores(folder, [Prompt("word " * 200, "a")])


@pytest.mark.parametrize(("bits", "layer"), [("4bit", "Linear4bit"), ("8bit", "Linear8bitLt")])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_quantised_weights_with_an_adapter(saved, tokenizer, tmp_path, bits, layer, dtype):
    model = random_model("llama", hidden_size=64, head_dim=16, initializer_range=0.05)
    folder, bare = saved(model), plain_scores(model, tokenizer)
    tuned = plain_scores(save_adapter(model, tmp_path / "lora"), tokenizer)
    assert tuned != pytest.approx(bare, abs=0.07)
    settings = {"quantization": bits, "dtype": dtype}
    assert scores(folder, **settings) == pytest.approx(bare, abs=0.035)
    assert scores(folder, adapter=tmp_path / "lora", **settings) == pytest.approx(tuned, abs=0.035)
    loaded = open_backend(settings_of(folder, adapter=tmp_path / "lora", **settings)).model
    assert {layer, "ModuleDict"} <= {type(module).__name__ for module in loaded.modules()}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dora": True},
        {"target_modules": ["q_proj", "lm_head"]},
        {"target_modules": ["q_proj", "embed_tokens"]},
        {"modules_to_save": ["lm_head"]},
    ],
)
@pytest.mark.parametrize(("dtype", "within"), [("float32", 1e-4), ("bfloat16", 0.03)])
def test_an_adapter_scores_as_in_peft(saved, tokenizer, tmp_path, options, dtype, within):
    folder = saved(model := random_model("llama", initializer_range=0.1, tie_word_embeddings=True))
    expected = plain_scores(save_adapter(model, tmp_path / "lora", **options), tokenizer)
    assert scores(folder, adapter=tmp_path / "lora", dtype=dtype) == pytest.approx(
        expected, abs=within
    )


def test_an_adapter_that_does_not_fit_is_an_error(tiny_model, tmp_path):
    others = [("phi", "dense", {}), ("llama", "q_proj", {"hidden_size": 64})]
    others += [("llama", "q_proj", {"num_hidden_layers": layers}) for layers in (1, 3)]
    for model_type, module, changes in others:
        save_adapter(random_model(model_type, **changes), tmp_path, target_modules=[module])
        assert "does not fit" in refusal(*RUN, tiny_model, "--adapter", tmp_path)
    save_adapter(random_model("llama"), tmp_path)
    path = tmp_path / "adapter_model.safetensors"
    save_file({f"_orig_mod.{name}": w.clone() for name, w in load_file(path).items()}, path)
    assert "does not fit" in refusal(*RUN, tiny_model, "--adapter", tmp_path)
    path.write_bytes(b"cut")
    assert "Cannot load" in refusal(*RUN, tiny_model, "--adapter", tmp_path)
    assert "adapter_config.json" in refusal(*RUN, tiny_model, "--adapter", tiny_model)


def test_remote_code_runs_only_when_asked_for(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "m"))
    folder, trace = shutil.copytree(tiny_model, tmp_path / "own"), tmp_path / "ran"
    (folder / "own.py").write_text(
        f"import transformers\nopen({str(trace)!r}, 'w').close()\n"
        "class Config(transformers.LlamaConfig):\n    model_type = 'own'\n"
        "class Model(transformers.LlamaForCausalLM):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    config |= {"model_type": "own", "auto_map": classes}
    (folder / "config.json").write_text(json.dumps(config))
    assert "--trust-remote-code" in refusal(*RUN, folder)
    assert not trace.exists()
    found = scores(str(folder), trust_remote_code=True)
    assert found == pytest.approx(scores(tiny_model), abs=1e-4)
    assert trace.exists()


@pytest.mark.slow
def test_a_gated_model_loads_with_the_users_token(tiny_model, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            file = Path(tiny_model) / self.path.rpartition("/")[2]
            status, code, body = 404, "EntryNotFound", b""
            if self.path.startswith("/api/models/a/gated") and "/tree/" not in self.path:
                status, code, body = (
                    200,
                    "",
                    json.dumps({"id": "a/gated", "sha": "c" * 40}).encode(),
                )
            elif self.headers["Authorization"] != "Bearer hf_granted":
                status, code = 401, "GatedRepo"
            elif "/resolve/" in self.path and file.is_file():
                status, code, body = 200, "", file.read_bytes()
            self.send_response(status)
            headers = {"X-Error-Code": code, "X-Repo-Commit": "c" * 40, "ETag": f"{hash(body):x}"}
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET  # noqa: N815

    with serving(Hub) as url:
        words = [Path(sys.executable).with_name("lfc"), *map(str, RUN[1:]), "a/gated", "--json"]
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub = others | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hub")}
        refused, granted = (
            subprocess.run(words, env=hub | token, capture_output=True, text=True)
            for token in ({}, {"HF_TOKEN": "hf_granted"})
        )
    assert "hf auth login" in refused.stderr
    assert granted.returncode == 0, granted.stderr
    assert json.loads(granted.stdout)["model"]["revision"] == "c" * 40


def test_options_that_do_not_suit_the_model(tiny_model):
    assert "is for classifiers" in refusal(*RUN, tiny_model, "--label", "true")
    assert "no --revision" in refusal(*RUN, tiny_model, "--revision", "v2")


def test_a_tokenizer_that_does_not_suit_its_model(saved, tiny_model, tmp_path):
    assert "tokens that it lacks" in refusal(*RUN, saved(random_model("llama", vocab_size=99)))
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "chat_template.jinja").write_text("{{ messages[0].content }}")
    assert "cannot start a reply" in refusal(*RUN, folder)
