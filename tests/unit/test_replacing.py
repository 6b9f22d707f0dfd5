"""An import replaces a graph without `--replace` only if its source can restore all of it."""

import shutil

import pytest

from kgload.errors import LfcError
from kgload.library import import_graph
from tests.helpers import ROOT, exported, output, refusal, write_table

HR = [("ann", "manages", "bob")]
SALES = [("acme", "buys", "bolts")]
ADDED = [("bob", "manages", "cat")]
STORED = ROOT / "tests/stored/0.6.0"


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for directory, triples in ("hr", HR), ("sales", SALES):
        (tmp_path / directory).mkdir()
        write_table(tmp_path / directory / "train.csv", triples)
    write_table(tmp_path / "added.csv", ADDED)


def import_locally(*arguments):
    return output("kgload", "import", *arguments, "--store", "local")


def get_import_error(*arguments):
    return refusal("kgload", "import", *arguments, "--store", "local")


def test_another_source_needs_replace(tmp_path):
    import_locally("hr/train.csv")
    error = get_import_error("sales/train.csv")
    assert str(tmp_path / "hr/train.csv") in error and "--replace" in error
    with pytest.raises(LfcError, match="--replace"):
        import_graph("sales/train.csv", stores=["local"])
    assert exported("local", "train") == HR
    assert import_locally("sales/train.csv", "--replace")["changed"] == ["local"]
    assert exported("local", "train") == SALES
    assert "sales" in get_import_error("hr/train.csv")


def test_same_relative_path_in_another_directory_is_another_source(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path / "hr")
    import_locally("train.csv")
    monkeypatch.chdir(tmp_path / "sales")
    assert "--replace" in get_import_error("train.csv")


def test_file_named_like_a_catalogue_graph_is_another_source(tmp_path):
    import_locally(write_table(tmp_path / "example.csv", HR))
    assert "--replace" in get_import_error("example")
    import_locally("example", "--replace")
    assert import_locally("example")["changed"] == []
    assert import_locally("example", "--sample", 100)["triples"] == 100


def test_edited_source_is_imported_by_any_path_to_it(tmp_path):
    import_locally("hr/train.csv")
    write_table(tmp_path / "hr/train.csv", HR + ADDED)
    (tmp_path / "link").symlink_to("hr")
    assert import_locally("link/train.csv")["changed"] == ["local"]
    assert exported("local", "train") == HR + ADDED


@pytest.mark.parametrize("verb", ["add", "remove"])
def test_changes_need_replace(tmp_path, verb):
    triples = HR if verb == "add" else HR + ADDED
    import_locally(write_table(tmp_path / "g.csv", triples))
    output("kgload", verb, "g", "added.csv")
    changed = exported("local")
    assert "has changes" in get_import_error("g.csv")
    assert exported("local") == changed != triples
    import_locally("g.csv", "--replace")
    assert exported("local") == triples


def test_identical_copy_does_not_become_the_source(tmp_path):
    import_locally("hr/train.csv")
    shutil.copyfile("hr/train.csv", "sales/train.csv")
    assert import_locally("sales/train.csv")["changed"] == []
    write_table(tmp_path / "sales/train.csv", SALES)
    assert "--replace" in get_import_error("sales/train.csv")


def test_moved_file_becomes_the_source(tmp_path):
    import_locally("hr/train.csv")
    (tmp_path / "hr").rename("people")
    assert import_locally("people/train.csv")["changed"] == []
    write_table(tmp_path / "people/train.csv", ADDED)
    assert import_locally("people/train.csv")["changed"] == ["local"]


def test_released_graph_is_protected_until_its_source_is_known(home, tmp_path):
    shutil.copytree(STORED / "home", home)
    files = shutil.copytree(STORED / "files", tmp_path / "files")
    assert "no record of its source" in get_import_error(files / "rivers.csv")
    assert ("Danube", "passes", "Vienna") in exported("local", "rivers")

    assert import_locally(files / "cities.csv")["changed"] == []
    with (files / "cities.csv").open("a") as file:
        file.write("Nice,country,FR\n")
    assert import_locally(files / "cities.csv")["triples"] == 25
