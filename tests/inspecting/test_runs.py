import csv
import json
import shutil
import zipfile

import polars as pl
import pytest

import lfc
from lfc.results.answers import Answers
from lfc.results.runs import RunFolder
from tests.backends.imitation import Imitation
from tests.helpers import (
    cases_of,
    command,
    erring,
    graph_of,
    hostile_triples,
    output,
    refusal,
    saved_run,
    serving,
)

CASES = cases_of(graph_of(hostile_triples()), cases=30, split="all")
SMALL = "--cases", 3, "--context-tokens", 100


@pytest.fixture
def run():
    return saved_run(CASES, erring(0, 0.3))


def test_list_show_and_remove(run, home):
    later = saved_run(CASES, erring(0, 0), adapter="tuned")
    assert [row["run"] for row in output("lfc", "runs")] == [later, run]
    assert output("lfc", "runs", "list") == lfc.runs()
    assert "m + tuned" in command("lfc", "runs").stdout
    assert output("lfc", "runs", "show", run[-6:])["run"] == run
    (notes := RunFolder(later).path / "notes.txt").write_text("mine")
    assert "no run 'typo'" in refusal("lfc", "runs", "remove", "typo", run)
    assert (
        f"Removed {saved_run(CASES, erring(0, 0))}"
        in command("lfc", "runs", "remove", lfc.load().id, "typo").output
    )
    assert output("lfc", "runs", "remove", run, later) == {run: ["local"], later: ["local"]}
    assert [path for path in home.glob("runs/**/*") if path.is_file()] == [notes]
    assert "no run" in refusal("lfc", "runs", "remove", run)
    assert "by its id" in refusal("lfc", "runs", "remove", "..")


def test_a_damaged_run_is_named_and_hides_no_other(run):
    other = saved_run(CASES, erring(1, 0.3))
    (RunFolder(other).path / "run.json").write_text("{")
    listed = command("lfc", "runs")
    assert run in listed.stdout and f"{other}/run.json is damaged" in listed.stderr
    assert output("lfc", "runs", "remove", other) == {other: ["local"]}


def test_a_run_moves_to_another_home_as_an_archive_or_a_folder(run, tmp_path, monkeypatch):
    lfc.repair(run)
    before, folder = lfc.load(run).answers(repaired=True), RunFolder(run).path
    output("lfc", "runs", "export", "-o", tmp_path / "run.zip")
    for n, source in enumerate([tmp_path / "run.zip", folder]):
        monkeypatch.setenv("LFC_HOME", str(tmp_path / f"home {n}"))
        own = saved_run(CASES, erring(1, 0))
        for _ in range(2):
            assert lfc.load(source).answers(repaired=True).equals(before)
        assert [row["run"] for row in lfc.runs()] == [own, run]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("answers.jsonl", lambda text: text[:-200], "damaged"),
        ("answers.jsonl", lambda text: text.split("\n", 1)[1], "do not match"),
        ("answers.jsonl", lambda text: text.replace("[0.9,", "[", 1), "do not match"),
        ("answers.jsonl", lambda text: text.replace("0.9", "9", 1), "<= 1"),
        ("run.json", lambda text: text.replace('"id": "', '"id": "../'), "damaged"),
        ("run.json", lambda text: text.replace('"ended": "', '"ended": "x'), "damaged"),
        ("run.json", lambda text: text.replace('"format": 1', '"format": 9'), "Upgrade"),
        ("suite.jsonl", None, "has no suite.jsonl"),
    ],
)
def test_a_bad_copy_is_refused_and_nothing_is_taken_in(run, tmp_path, name, change, cause):
    path = shutil.move(RunFolder(run).path, tmp_path / "copy") / name
    path.write_text(change(path.read_text())) if change else path.unlink()
    assert cause in refusal("lfc", "runs", "show", path.parent)
    assert lfc.runs() == []


def test_an_archive_writes_nowhere_else(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        for path in RunFolder(run).path.iterdir():
            archive.write(path, f"../../../{path.name}")
        archive.writestr("../../../escaped", "")
    lfc.remove_run(run)
    assert lfc.load(tmp_path / "run.zip").id == run
    assert [path.parent.name for path in tmp_path.rglob("run.json")] == [run]
    assert not list(tmp_path.rglob("escaped"))
    assert ".zip file that can be read" in refusal("lfc", "report", RunFolder(run).suite)


def test_exports_are_exact_but_for_what_a_spreadsheet_would_run(tmp_path):
    def replies(case, _):
        count = len(case.questions)
        return Answers([None] * count, [], ["\t=cmd|' /C calc'!A0"] * count)

    answers = lfc.load(saved_run(CASES, None, replies)).answers()
    for ending in "csv", "jsonl", "parquet":
        output("lfc", "runs", "export", "-o", tmp_path / f"answers.{ending}")
    assert pl.read_parquet(tmp_path / "answers.parquet").equals(answers)
    assert list(map(json.loads, (tmp_path / "answers.jsonl").open())) == answers.to_dicts()
    rows = list(csv.DictReader((tmp_path / "answers.csv").open(newline="")))
    marked = [f"'{text}" if text[0] == "=" else text for text in answers["text"]]
    assert [row["text"] for row in rows] == marked != answers["text"].to_list()
    assert {row["reply"][:3] for row in rows} == {"'\t="}
    output("lfc", "runs", "export", "--table", "failures", "-o", tmp_path / "failures.csv")
    assert set(pl.read_csv(tmp_path / "failures.csv")["outcome"]) == {"unreadable"}
    copy = shutil.copytree(lfc.load().folder.path, tmp_path / "copy")
    error = refusal("lfc", "runs", "export", copy, "-o", copy / "answers.jsonl")
    assert "is not overwritten" in error


def test_a_run_records_how_to_make_it_again(tiny_model):
    output("lfc", "run", "--model", tiny_model, "--seed", 7, *SMALL)
    record, text = lfc.load().record, command("lfc", "runs", "show").stdout
    version = output("kgload", "info", "example")["version"]
    assert {"python", "lfc", "torch", "transformers"} <= record.libraries.keys()
    for part in record.model.revision, version, "Answer Yes or No", "seed            7", "torch 2":
        assert part in text


class Echo(Imitation):
    def respond(self, body):
        status, response = super().respond(body)
        response["choices"][0]["message"]["content"] += f" {self.keys} hunter2-in-query preview"
        return status, response


def test_no_secret_reaches_a_run_a_report_or_a_log(tmp_path, monkeypatch):
    monkeypatch.setenv("LFC_API_KEY", "hunter2-of-the-api")
    with serving(Echo(logprobs="null").handler()) as address:
        url = (
            address.replace("//", "//me:hunter2-login@")
            + "/hunter2-of-the-api/v1?k=hunter2-in-query&v=preview"
        )
        results = [command("lfc", "run", "--url", url, "--model", "m", *SMALL)]
    for words in (
        ("report", "-o", tmp_path / "r.html"),
        ("runs", "show"),
        ("runs", "show", "--json"),
    ):
        results.append(command("lfc", *words))
    monkeypatch.setenv("NEO4J_URI", "bolt://127.0.0.1:1")
    monkeypatch.setenv("NEO4J_BROWSER", "http://me:hunter2-browser@127.0.0.1/")
    results.append(command("lfc", "annotate"))
    assert [result.exit_code for result in results] == [0, 0, 0, 0, 1]
    assert lfc.load().answers()["reply"][0].endswith(" ... preview")
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in text for text in written + [r.output.encode() for r in results])
