"""An output replaces only an earlier output of its kind."""

import os
import shutil
import stat
import zipfile

import polars as pl
import pytest
from matplotlib.figure import Figure

import lfc
from kgload.errors import LfcError
from kgload.files import replacing, validate_output_path
from lfc import output_kinds
from lfc.experiments.rows import Row, rows_table
from tests.helpers import ROOT

STORED = ROOT / "tests/stored/0.6.0"
KINDS = ["SUITE", "REPORT", "RUN_ARCHIVE", "RUN_TABLE", "RESULT_TABLE", "PLOT"]
TABLE_SUFFIXES = [".txt", ".md", ".csv", ".tex"]


def get_matching_kinds(path):
    return [name for name in KINDS if getattr(output_kinds, name).matches(path)]


def test_each_output_is_recognized_as_its_own_kind_only(home, tmp_path):
    shutil.copytree(STORED / "home", home)
    run = lfc.load()
    expected = {STORED / "files" / name: "SUITE" for name in ("suite.jsonl", "suite.parquet")}
    expected[STORED / "files/run.zip"] = "RUN_ARCHIVE"

    def add_output(name, kind):
        expected[tmp_path / name] = kind
        return tmp_path / name

    lfc.report(add_output("report.html", "REPORT"))
    lfc.export_run(add_output("run.zip", "RUN_ARCHIVE"))
    for table in "answers", "failures", "families":
        for suffix in ".csv", ".jsonl", ".parquet":
            lfc.export_run(add_output(table + suffix, "RUN_TABLE"), table=table)
    comparison = lfc.compare(run.id, run.id)
    rate = comparison.families["not"]["accuracy"].before
    tables = [
        comparison.table(),
        rows_table([Row("creak", "prompted", 5, {"accuracy": rate}, {})]),
        rows_table([Row("fb15k", "tuned", 5, {}, {"hours": 0.5}, family="not", table="3")]),
    ]
    for index, table in enumerate(tables):
        for suffix in TABLE_SUFFIXES:
            table.write(add_output(f"table-{index}{suffix}", "RESULT_TABLE"))
    for suffix in ".png", ".svg", ".pdf":
        lfc.curves([ROOT / "tests/stored/1/adapter"], add_output("curves" + suffix, "PLOT"))

    assert {path: get_matching_kinds(path) for path in expected} == {
        path: [kind] for path, kind in expected.items()
    }
    assert get_matching_kinds(run.folder.suite) == []


def test_user_files_are_not_recognized(tmp_path):
    table = pl.DataFrame({"family": ["Smith"], "task": ["wash"], "method": ["hand"], "n": [1]})
    table.write_csv(tmp_path / "table.csv")
    table.write_ndjson(tmp_path / "table.jsonl")
    table.write_parquet(tmp_path / "table.parquet")
    (tmp_path / "index.html").write_text("<!doctype html>\n<title>Home</title>")
    (tmp_path / "notes.md").write_text("| task | method | n | paper |\n\n## My conclusions\n")
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        for name in "run.json", "suite.jsonl", "thesis.tex":
            archive.writestr(name, "{}")
    for suffix in ".png", ".svg", ".pdf":
        Figure().savefig(tmp_path / f"figure{suffix}")
    for suffix in ".csv", ".jsonl", ".parquet", ".zip", ".png":
        (tmp_path / f"binary{suffix}").write_bytes(bytes(range(255, -1, -1)))
        (tmp_path / f"blank{suffix}").write_text("\n")
    assert [path.name for path in tmp_path.iterdir() if get_matching_kinds(path)] == []


def test_only_a_new_empty_or_recognized_file_is_accepted(tmp_path):
    path = tmp_path / "suite.jsonl"
    validate_output_path(path, output_kinds.SUITE)
    path.touch()
    validate_output_path(path, output_kinds.SUITE)
    shutil.copyfile(STORED / "files/suite.jsonl", path)
    validate_output_path(path, output_kinds.SUITE, [None, "not-a-file"])
    with pytest.raises(LfcError, match=r"suite\.jsonl exists and is not a report"):
        validate_output_path(path, output_kinds.REPORT)
    with pytest.raises(LfcError, match="not a regular file"):
        validate_output_path(tmp_path, output_kinds.SUITE)
    with pytest.raises(LfcError, match="create the folder"):
        validate_output_path(tmp_path / "missing/suite.jsonl", output_kinds.SUITE)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_input_is_rejected_under_another_name(tmp_path, link):
    path = shutil.copyfile(STORED / "files/suite.jsonl", tmp_path / "suite.jsonl")
    link(path, tmp_path / "alias.jsonl")
    with pytest.raises(LfcError, match="is an input"):
        validate_output_path(tmp_path / "alias.jsonl", output_kinds.SUITE, [path])


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_replacing_keeps_permissions_and_follows_a_symbolic_link(tmp_path, mode):
    target = tmp_path / "target"
    target.write_text("old")
    target.chmod(mode)
    link = tmp_path / "link"
    link.symlink_to("target")
    with replacing(link) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == mode
        file.write(b"new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == mode
