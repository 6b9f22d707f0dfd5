"""What an earlier release stored still opens. The files in tests/stored are never regenerated."""

import json
import shutil

import pytest
from msgspec.structs import replace

import lfc
from kgload.library import open_store
from kgload.vectors.embed import searchable
from lfc.results.metrics import measure
from lfc.suite.file import read_suite
from tests.helpers import ROOT, output, refusal

STORED = ROOT / "tests/stored/1"


@pytest.fixture(autouse=True)
def earlier_home(home):
    shutil.copytree(STORED / "home", home)


def test_a_graph_and_its_vectors(tmp_path):
    output("kgload", "export", "rivers", "-o", tmp_path / "out.jsonl")
    rows = [list(json.loads(line).values()) for line in (tmp_path / "out.jsonl").open()]
    assert rows == sorted(line.split(",") for line in (STORED / "rivers.csv").read_text().split())
    assert output("kgload", "import", STORED / "rivers.csv", "--store", "local")["changed"] == []
    with open_store("local") as store:
        index, encoder = searchable(store.open("rivers"))
    assert index.nearest(encoder.encode(["Seine Paris"]), 1) == [["Seine | passes | Paris"]]


def test_a_run_and_its_suite():
    result = lfc.load()
    # The stored run has no count of answers read from text.
    mass = pytest.approx(result.metrics.answer_mass)
    found = replace(measure(result.folder.answered()), from_text=None)
    assert found == replace(result.metrics, answer_mass=mass)
    assert list(read_suite(STORED / "suite.parquet")) == list(read_suite(result.folder.suite))
    assert len(result.answers(repaired=True)) == result.metrics.questions


def test_a_training_record(tmp_path):
    folder = shutil.copytree(STORED / "adapter", tmp_path / "adapter")
    lfc.curves([folder], tmp_path / "curves.svg")
    assert "de-morgan" in (tmp_path / "curves.svg").read_text()
    path = folder / "training.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    assert "Upgrade lfc" in refusal("lfc", "curves", folder, "-o", tmp_path / "curves.svg")


def test_a_run_in_a_report(tmp_path):
    lfc.report(tmp_path / "report.html")
    assert "Seine | passes | " in (tmp_path / "report.html").read_text()


def test_a_graph_of_format_2_and_a_closure(tmp_path, monkeypatch):
    stored = shutil.copytree(STORED.parent / "0.5.0", tmp_path / "stored")
    monkeypatch.setenv("LFC_HOME", str(stored / "home"))
    before = (stored / "closure/closure.json").read_bytes()
    output("lfc", "edit", stored / "edits.csv", "-o", stored / "closure", "--no-train")
    assert (stored / "closure/closure.json").read_bytes() == before


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("imports.json", "lfc run"),
        ("graphs/index.json", "kgload list"),
        ("vectors/*/index.json", "kgload embed rivers"),
        ("runs/*/run.json", "lfc repair"),
    ],
)
def test_what_a_later_release_stored_is_refused(home, pattern, words):
    (path,) = home.glob(pattern)
    path.write_text(json.dumps(json.loads(path.read_text())).replace('"format": 1', '"format": 99'))
    assert "Upgrade lfc" in refusal(*words.split())
