"""The Python API, and the commands that are thin over it."""

import datasets
import polars as pl
import pytest

import lfc
from lfc.suite.datasets import splits_of
from lfc.suite.file import read_suite
from tests.helpers import command, erring, output, refusal, saved_run


def test_build_run_and_results_as_frames(tmp_path, tiny_model):
    settings = lfc.SuiteSettings(families=["simple", "de-morgan"], cases=4, context_tokens=100)
    assert lfc.build(tmp_path / "suite.parquet", settings) == 4
    result = lfc.run(tmp_path / "suite.parquet", lfc.ModelSettings(model=tiny_model))
    families, answers, checks = result.families(), result.answers(), result.checks()
    assert families["family"].to_list() == ["simple", "de-morgan"]
    assert {"accuracy_low", "always_yes_consistency"} < set(families.columns)
    simple = answers.filter(family="simple")
    assert (simple["answer"] == simple["label"]).mean() == families["accuracy"][0]
    assert checks.filter(family="de-morgan")["consistent"].mean() == families["consistency"][1]
    assert lfc.load(result.id).metrics == lfc.load().metrics == result.metrics
    with pytest.raises(lfc.LfcError, match="must be a list"):
        lfc.SuiteSettings(relation="capital")


def test_repair_reports_beside_the_raw_answers_and_keeps_them(tmp_path, tiny_model):
    assert "no finished run" in refusal("lfc", "repair")
    # The random answers of `tiny_model` would be left unchanged.
    suite_path = tmp_path / "suite.jsonl"
    lfc.build(suite_path, lfc.SuiteSettings(cases=10, context_tokens=100), model=tiny_model)
    run = output("lfc", "runs", "show", saved_run(list(read_suite(suite_path)), erring(0, 0.1)))
    raw = lfc.load().answers()
    report = output("lfc", "repair", run["run"])
    assert report["raw"]["families"] == run["families"]
    assert {family["consistency"] for family in report["repaired"]["families"].values()} == {1}
    changed = lfc.load().answers(repaired=True)["answer"] != raw["answer"]
    assert changed.sum() == report["changed"] > 0
    assert lfc.load().answers().equals(raw)
    assert "consistency  repaired" in command("lfc", "repair").stdout
    assert run["run"] in refusal("lfc", "repair", "../absent")


def test_check_with_the_real_model():
    formula = "capital(France, Paris) and not borders(country:FR, Japan)"
    found = output("lfc", "check", formula, "--context-tokens", 200)
    capital, border = found["atoms"]
    assert (found["truth"], capital["truth"], border["truth"]) == (True, True, False)
    assert found["verdict"] == (found["probability"] > 0.5)
    assert found["consistent"] == (
        found["verdict"] == (capital["verdict"] and not border["verdict"])
        and found["verdict"] != found["negation"]["verdict"]
    )
    assert found["evidence"][0] == "France | capital | Paris"
    assert "France | borders | Spain" in found["evidence"]


def test_check_of_one_fact_in_words(tiny_model):
    text = command("lfc", "check", "time_zone(Lisbon, Europe/Lisbon)", "--model", tiny_model).stdout
    assert "true   Lisbon | time zone | Europe/Lisbon" in text
    assert "false  NOT (Lisbon | time zone | Europe/Lisbon)" in text


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_data_set_loads_in_hugging_face_and_is_reproducible(tmp_path, format):
    words = "lfc", "build", "--dataset", "freebase-lfc", "--graph", "example", "--cases", 5
    for folder in "one", "two":
        output(*words, "--format", format, "-o", tmp_path / folder)
    for path in (tmp_path / "one").iterdir():
        assert path.read_bytes() == (tmp_path / "two" / path.name).read_bytes()
    loaded = datasets.load_dataset(str(tmp_path / "one"), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 5, "validation": 5, "test": 5}
    first = next(read_suite(tmp_path / f"one/test.{format}"))
    assert loaded["test"][0]["context"] == first.context
    assert loaded["test"][0]["questions"][0]["label"] is True


def test_the_data_sets_have_the_papers_sizes():
    def shape(name, **settings):
        return [
            (s.graph, s.split, s.cases, len(s.families))
            for s in splits_of(name, lfc.SuiteSettings(**settings))
        ]

    assert shape("freebase-lfc") == [
        ("fb15k", "train", 1000, 3),
        ("fb15k", "valid", 5000, 6),
        ("fb15k", "test", 5000, 6),
    ]
    assert shape("nell-lfc") == [("nell", "valid", 5000, 6), ("nell", "test", 5000, 6)]
    assert shape("wiki-lfc", graph="w") == [("w", split, 5000, 1) for split in ("valid", "test")]
    assert "--graph" in refusal("lfc", "build", "--dataset", "wiki-lfc", "-o", "out")


def test_parquet_and_json_lines_hold_the_same_cases_even_with_no_context(tmp_path):
    settings = lfc.SuiteSettings(cases=600, retriever="none")
    paths = [tmp_path / "suite.jsonl", tmp_path / "suite.parquet"]
    for path in paths:
        lfc.build(path, settings)
    assert list(read_suite(paths[0])) == list(read_suite(paths[1]))
    assert pl.read_parquet_schema(paths[1])["context"] == pl.List(pl.String)
    paths[1].write_bytes(paths[1].read_bytes()[:-100])
    assert "not a Parquet file" in refusal("lfc", "run", "--suite", paths[1])


def test_claims_run_with_no_graph(tmp_path, tiny_model):
    (tmp_path / "claims.csv").write_text(
        "claim,label,evidence\nOtters swim.,true,Otters can swim.\n"
    )
    words = "lfc", "run", "--claims", tmp_path / "claims.csv", "--model", tiny_model
    assert output(*words)["families"]["claim"]["n"] == 1
    assert output("kgload", "list") == []
    assert "none to annotate" in refusal(*words, "--store", "neo4j")
    assert "--families has no effect" in refusal(*words, "--families", "and")
