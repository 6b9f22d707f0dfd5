"""An export overwrites only what an earlier export wrote."""

import shutil
import stat

import polars as pl
import pytest

from kgload.tables import PARTS
from tests.helpers import ROOT, output, refusal, write_table

TRIPLES = [("a", "r", "b"), ("b", "r", "c")]


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "named.names.csv", [("a", "Ann")], ["id", "name"])
    for name in "named", "plain":
        path = write_table(tmp_path / f"{name}.csv", TRIPLES)
        output("kgload", "import", path, "--store", "local")


@pytest.fixture(params=[".jsonl", ".parquet"])
def path(tmp_path, request):
    return tmp_path / f"out{request.param}"


def write_user_table(path, rows, columns):
    table = pl.DataFrame(rows, list(columns), orient="row")
    (table.write_parquet if path.suffix == ".parquet" else table.write_ndjson)(path)
    return path.read_bytes()


def test_user_file_in_the_export_format_is_kept(path):
    content = write_user_table(path, [("x", "y", "z")], PARTS)
    assert f"{path} exists" in refusal("kgload", "export", "plain", "-o", path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("kind", ["names", "types"])
@pytest.mark.parametrize("graph", ["named", "plain"])
def test_user_sidecar_is_kept(path, kind, graph):
    output("kgload", "export", "named", "-o", path)
    sidecar = path.with_stem(f"out.{kind}")
    content = write_user_table(sidecar, [("b", "mine")], ["id", kind.removesuffix("s")])
    assert str(sidecar) in refusal("kgload", "export", graph, "-o", path)
    assert sidecar.read_bytes() == content


def test_earlier_export_is_replaced_with_its_sidecars(path, tmp_path):
    sidecar = path.with_stem("out.names")
    assert output("kgload", "export", "named", "-o", path)["files"] == [str(path), str(sidecar)]
    output("kgload", "add", "plain", write_table(tmp_path / "new.csv", [("c", "r", "d")]))
    assert output("kgload", "export", "plain", "-o", path)["files"] == [str(path)]
    assert not sidecar.exists()
    assert output("kgload", "import", path, "--store", "local")["triples"] == 3


def test_source_of_a_graph_is_kept_until_the_graph_is_dropped(path):
    output("kgload", "export", "named", "-o", path)
    output("kgload", "import", path, "--store", "local")
    for graph in "out", "plain":
        assert "source of the graph 'out'" in refusal("kgload", "export", graph, "-o", path)
    output("kgload", "drop", "out")
    output("kgload", "export", "plain", "-o", path)


def test_permissions_extend_to_new_sidecars(path):
    path.touch(mode=0o600)
    output("kgload", "export", "named", "-o", path)
    files = path, path.with_stem("out.names")
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600, 0o600]


def test_released_export_of_the_same_graph_is_recognized(tmp_path):
    files = shutil.copytree(ROOT / "tests/stored/0.6.0/files", tmp_path / "files")
    output("kgload", "import", files / "cities.csv", "--store", "local")
    assert len(output("kgload", "export", "cities", "-o", files / "export.jsonl")["files"]) == 4
