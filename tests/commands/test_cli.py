import json
import shutil
import subprocess
import sys

import pytest

from tests.helpers import command, output, random_triples, refusal, write_table


@pytest.mark.parametrize("package", ["kgload", "lfc"])
def test_help_imports_nothing_heavy(package):
    code = f"import sys, {package}.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in modules
    assert not {"numpy", "polars", "torch", "transformers", "neo4j", "rich"} & set(modules)


@pytest.mark.slow
def test_a_run_with_no_server_and_no_import_asks_the_real_model(home):
    result = command("lfc", "run", "--cases", 2, "--context-tokens", 150, "--json")
    run = json.loads(result.stdout)
    assert "Asking the model" in result.stderr
    assert run["questions"] == 32
    assert {name: family["n"] for name, family in run["families"].items()} == {
        "simple": 4,
        "not": 8,
        "and": 8,
        "or": 8,
    }
    assert run["origins"][0]["graph"] == "example"
    assert 100 < run["context_tokens"]["longest"] <= 150
    assert (home / "runs" / run["run"] / "run.json").exists()
    assert not (home / "neo4j").exists()
    assert (run["model"]["adapter"], run["tuned"]["model"]["adapter"]) == (None, "bundled")
    assert all(run["tuned"]["families"][name]["accuracy"] > 0.8 for name in run["families"])
    assert run["families"]["simple"]["accuracy"] < 0.8
    assert output("lfc", "repair")["run"] == run["run"]
    text = command("lfc", "run", "--cases", 2, "--context-tokens", 150).stdout
    assert "before and after fine-tuning" in text


def test_a_suite_file_scores_like_its_store_and_needs_none(tmp_path, tiny_model, monkeypatch):
    options = "--model", tiny_model, "--cases", 3, "--families", "and, simple", "--seed", 5
    direct = output("lfc", "run", *options)
    output("lfc", "build", *options, "-o", tmp_path / "suite.jsonl")
    monkeypatch.setenv("LFC_HOME", str(tmp_path / "elsewhere"))
    from_file = output("lfc", "run", "--suite", tmp_path / "suite.jsonl", "--model", tiny_model)
    assert from_file["families"] == direct["families"]
    assert list(direct["families"]) == ["simple", "and"]
    assert output("kgload", "list") == []


def test_the_table_and_an_example_of_each_failure(tiny_model):
    text = command("lfc", "run", "--model", tiny_model, "--cases", 2).stdout
    assert "consistency" in text
    assert "NOT (" in text


def test_the_default_graph_is_the_last_import(tmp_path):
    def default():
        output("lfc", "build", "--cases", 1, "-o", tmp_path / "suite.jsonl")
        return json.loads((tmp_path / "suite.jsonl").read_text())["origin"]["graph"]

    for name in "My graph", "b", "My graph":
        file = write_table(tmp_path / f"{name}.csv", random_triples(0))
        output("kgload", "import", file, "--store", "local")
    assert default() == "My-graph"
    output("kgload", "drop", "My-graph")
    assert default() == "b"
    output("kgload", "drop", "b")
    assert default() == "example"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lfc run --graph absent", "no graph 'absent'"),
        ("lfc run --families and,xor", "no family 'xor'"),
        ("lfc run --families ,", "Choose from simple"),
        ("lfc run --model ./absent/model", "Cannot load the model './absent/model'"),
        ("lfc run --model .", "Cannot load the model '.'"),
        ("lfc run --prompt absent", "no prompt 'absent'"),
        ("lfc run --facts absent.csv", "Cannot read absent.csv"),
        ("lfc run --facts a.csv --relation r", "one way"),
        ("lfc build --dataset nell-lfc -o out", "no graph 'nell'"),
        ("lfc build --dataset nell-lfc --families and -o out", "--families has no effect"),
        ("lfc check capital(France)", "column 15"),
        ("kgload import graph.jsonl", "not a file, a folder"),
        ("kgload import example --columns a,b", "--columns takes"),
        ("kgload import example --encoding hex", "no encoding"),
        ("kgload import wikikg90mv2", "--sample 10000000"),
        ("lfc run --hops 4", "--hops must be 1 to 3"),
        ("lfc run --cases 0", "--cases must be"),
        ("lfc run --context-tokens 9999999", "--context-tokens must be"),
        ("lfc run --context-tokens 3", "Raise --context-tokens"),
        ("lfc run --device abacus", "no device 'abacus'"),
        ("lfc run --token-cap 5", "--token-cap is for --backend openai"),
        ("lfc run --backend vllm --device cpu", "--device is for --backend transformers"),
        ("lfc run --workers 0", "--workers must be above 0"),
        ("lfc run --url localhost:8000", "--url must be an address"),
        ("lfc run --adapter ./absent/lora", "a peft adapter"),
        ("lfc run --suite absent.jsonl", "absent.jsonl"),
        ("lfc run --suite absent.jsonl --seed 1", "give --seed to `lfc build`"),
        ("lfc build -o absent/suite.jsonl", "create the folder"),
        ("kgload import fb15", "one of example, fb15k"),
        ("kgload import example --name ../up", "cannot name a graph"),
        ("kgload import example --names absent.tsv --store local", "Cannot read absent.tsv"),
        ("kgload export absent -o out.jsonl", "no graph 'absent'"),
    ],
)
def test_mistakes_get_one_message_and_leave_no_run(words, message, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(*words.split())
    assert not list(home.glob("runs/*"))


def test_a_damaged_model(tmp_path, tiny_model):
    weights = shutil.copytree(tiny_model, tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    assert "Cannot load the model" in refusal("lfc", "run", "--model", weights.parent, "--cases", 1)


def test_a_graph_too_small_keeps_the_earlier_suite(tmp_path):
    suite = tmp_path / "suite.jsonl"
    output("lfc", "build", "--cases", 1, "-o", suite)
    earlier = suite.read_text()
    one = write_table(tmp_path / "one.csv", [("a", "r", "b")])
    output("kgload", "import", one, "--store", "local")
    assert "use --families simple,not" in refusal("lfc", "build", "--split", "all", "-o", suite)
    assert suite.read_text() == earlier
    rules = write_table(tmp_path / "rules.csv", [("asymmetric", "r")], ["rule", "relation"])
    output("kgload", "rules", "one", rules, "--store", "local")
    result = command("lfc", "build", "--split", "all", "--families", "not", "-o", suite)
    assert "only 1 of the 20 cases" in result.stderr
