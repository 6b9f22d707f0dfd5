"""Local state and output files of release 0.6.0 open whole. They are never regenerated."""

import csv
import json
import shutil

import msgspec
import pytest

import lfc
from kgload.library import open_graph, open_store
from kgload.vectors.embed import searchable
from lfc.suite.file import read_suite
from tests.helpers import ROOT, cases_of, exported, output

STORED = ROOT / "tests/stored/0.6.0"
FILES = STORED / "files"
RUN_ID = "20270108-104022-51c62d"
RUN_DIRECTORY = STORED / "home/runs" / RUN_ID


@pytest.fixture(autouse=True)
def released_home(home):
    shutil.copytree(STORED / "home", home)


def read_rows(name):
    with (FILES / name).open(encoding="utf-8") as file:
        return {tuple(row) for row in list(csv.reader(file))[1:]}


def read_json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def assert_contains(actual, stored):
    """Every stored value is in `actual`, which may have more keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_contains(actual[key], value)
    elif isinstance(stored, list):
        for actual_item, stored_item in zip(actual, stored, strict=True):
            assert_contains(actual_item, stored_item)
    else:
        assert actual == stored


def test_graph_keeps_triples_names_types_and_hierarchy():
    assert set(exported("local", "cities")) == read_rows("cities.csv")
    with open_store("local") as store:
        graph = store.open("cities")
    entities = graph.names()
    assert set(entities.select("id", "name").rows()) >= read_rows("cities.names.csv")
    types = entities.select("id", "types").drop_nulls().explode("types")
    assert set(types.rows()) == read_rows("cities.types.csv")
    assert set(graph.hierarchy().rows()) == read_rows("cities.hierarchy.csv")
    assert len(cases_of(graph, cases=2, split="all", families=["simple"])) == 2


@pytest.mark.parametrize("source", ["cities.csv", "export.jsonl"])
def test_source_and_export_still_import_as_the_stored_version(source):
    report = output("kgload", "import", FILES / source, "--name", "cities", "--store", "local")
    assert report["changed"] == []


def test_changed_graph_keeps_its_changes_and_accepts_another():
    expected = read_rows("rivers.csv") | read_rows("rivers-added.csv")
    assert set(exported("local", "rivers")) == expected - read_rows("rivers-removed.csv")
    output("kgload", "add", "rivers", FILES / "rivers-removed.csv", "--store", "local")
    assert set(exported("local", "rivers")) == expected


def test_vector_index_has_every_line_of_the_changed_graph():
    lines = [" | ".join(triple) for triple in exported("local", "rivers")]
    with open_store("local") as store:
        index, encoder = searchable(store.open("rivers"))
    assert len(index.keys()) == len(lines)
    assert index.nearest(encoder.encode(lines), 1) == [[line] for line in lines]


def test_import_log_selects_the_default_graph():
    with open_store("local") as store:
        assert open_graph(store).info.name == "cities"


@pytest.mark.parametrize("name", ["suite.jsonl", "suite.parquet"])
def test_suite_keeps_every_field(name):
    cases = json.loads(msgspec.json.encode(list(read_suite(FILES / name))))
    assert_contains(cases, read_json_lines(FILES / "suite.jsonl"))


@pytest.mark.parametrize("from_archive", [False, True])
def test_run_keeps_its_record_answers_and_repair(home, tmp_path, from_archive):
    if from_archive:
        shutil.rmtree(home / "runs")
    result = lfc.load(FILES / "run.zip" if from_archive else RUN_ID)
    record = json.loads(msgspec.json.encode(result.record))
    assert_contains(record, json.loads((RUN_DIRECTORY / "run.json").read_bytes()))
    for name, repaired in ("answers.jsonl", False), ("repaired.jsonl", True):
        lines = read_json_lines(RUN_DIRECTORY / name)
        expected = [probability for line in lines for probability in line["probabilities"]]
        assert result.answers(repaired)["probability"].to_list() == expected
    assert output("lfc", "runs", "show", RUN_ID)["questions"] == 48
    assert output("lfc", "repair", RUN_ID)["run"] == RUN_ID
    lfc.report(tmp_path / "report.html", RUN_ID)
    assert "Paris | country | France" in (tmp_path / "report.html").read_text()


def test_edit_closure_resumes_with_its_claims(tmp_path):
    output_directory = shutil.copytree(FILES / "edit", tmp_path / "edit")
    stored = (output_directory / "closure.json").read_bytes()
    arguments = ["--rules", FILES / "rules.csv", "--no-train", "-o", output_directory]
    report = output("lfc", "edit", FILES / "edits.csv", *arguments)
    verdicts = {claim["text"]: claim["verdict"] for claim in report["claims"]}
    assert verdicts["Lyon | capital of | France"]
    assert not verdicts["France | capital | Paris"]
    assert (output_directory / "closure.json").read_bytes() == stored
