"""A damaged state file is named with a remedy that works, and intact data is never deleted."""

import re
import shlex
import shutil

import pytest

import lfc
from kgload.errors import LfcError
from kgload.library import open_store
from kgload.vectors.embed import searchable
from tests.helpers import ROOT, command, exported, output, random_triples, refusal, write_table

STORED = ROOT / "tests/stored/0.6.0"
TRIPLES = random_triples(0)
TABLES = ["entities", "relations", "triples", "hierarchy"]
DAMAGES = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: b"\xff\0" * 20,
}


@pytest.fixture(params=DAMAGES)
def damage(request):
    return lambda path: path.write_bytes(DAMAGES[request.param](path.read_bytes()))


@pytest.fixture
def released_home(home):
    return shutil.copytree(STORED / "home", home)


@pytest.fixture
def source(tmp_path):
    path = write_table(tmp_path / "my graph.csv", TRIPLES)
    output("kgload", "import", path, "--name", "g", "--store", "local")
    return path


def run_remedy(message, *arguments):
    """Run the first command that `message` quotes."""
    result = command(*shlex.split(re.search("`(.*?)`", message)[1]), *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def get_export_error(name, tmp_path):
    return refusal("kgload", "export", name, "-o", tmp_path / "out.jsonl")


@pytest.mark.parametrize("table", TABLES)
def test_damaged_table_is_repaired_by_an_import(home, source, tmp_path, damage, table):
    (path,) = home.glob(f"graphs/*/{table}.parquet")
    damage(path)
    error = get_export_error("g", tmp_path)
    assert str(path) in error
    assert run_remedy(error, "--store", "local").startswith("Imported into local")
    assert exported("local") == TRIPLES


def test_flipped_bit_and_missing_file_are_detected(home, source, tmp_path):
    (path,) = home.glob("graphs/*/triples.parquet")
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    assert f"{path} is damaged" in get_export_error("g", tmp_path)
    shutil.rmtree(path.parent)
    run_remedy(get_export_error("g", tmp_path), "--store", "local")
    assert exported("local") == TRIPLES


@pytest.mark.parametrize("table", TABLES)
def test_damaged_released_graph_is_repaired_by_an_import(released_home, tmp_path, damage, table):
    expected = exported("local", "cities")
    (path,) = released_home.glob(f"graphs/KG_cities_*/{table}.parquet")
    damage(path)
    assert str(path) in get_export_error("cities", tmp_path)
    report = output("kgload", "import", STORED / "files/cities.csv", "--store", "local")
    assert report["changed"] == ["local"]
    assert exported("local", "cities") == expected


def test_damaged_graph_with_changes_is_replaced_only_on_request(home, source, tmp_path):
    output("kgload", "add", "g", write_table(tmp_path / "new.csv", [("x", "y", "z")]))
    (path,) = home.glob("graphs/*/hierarchy.parquet")
    path.unlink()
    error = get_export_error("g", tmp_path)
    assert "--replace" in error
    assert "has changes" in refusal("kgload", "import", source, "--name", "g", "--store", "local")
    run_remedy(error, "--store", "local", "--replace")
    assert exported("local") == TRIPLES


def test_damaged_index_is_rebuilt_with_every_graph(home, source, tmp_path, damage):
    output("kgload", "add", "g", write_table(tmp_path / "new.csv", [("x", "y", "z")]))
    expected = output("kgload", "list")
    index = home / "graphs/index.json"
    damage(index)
    for arguments in ["list"], ["drop", "g"], ["import", "example", "--store", "local"]:
        error = refusal("kgload", *arguments)
        assert str(index) in error and "Delete it" in error
    index.unlink()
    output("kgload", "import", "example", "--store", "local")
    assert output("kgload", "list")[1:] == expected
    assert sorted(exported("local")) == sorted([*TRIPLES, ("x", "y", "z")])


@pytest.mark.parametrize("release", ["1", "0.5.0", "0.6.0"])
def test_index_of_an_earlier_release_is_rebuilt(home, release):
    shutil.copytree(STORED.parent / release / "home", home)

    def describe_graphs():
        keys = "name", "format", "entities", "relations", "triples", "vacant", "typed", "label"
        return [
            ([info[key] for key in keys], exported("local", info["name"]))
            for info in output("kgload", "list")
        ]

    expected = describe_graphs()
    (home / "graphs/index.json").unlink()
    assert describe_graphs() == expected
    output("lfc", "build", "--cases=1", "--split=all", "--families=simple", "-o", home / "s.jsonl")


def test_rebuilt_index_keeps_both_copies_of_one_name(home, source):
    (directory,) = home.glob("graphs/KG_*")
    older = shutil.copytree(directory, home / "older")
    write_table(source, TRIPLES[:5])
    output("kgload", "import", source, "--name", "g", "--store", "local")
    older.rename(directory)
    (home / "graphs/index.json").unlink()
    assert [info["triples"] for info in output("kgload", "list")] == [5, len(TRIPLES)]
    assert exported("local") == TRIPLES[:5]


def test_damaged_import_log_is_named_before_anything_changes(home, source, tmp_path, damage):
    damage(home / "imports.json")
    for arguments in ["kgload", "drop", "g"], ["lfc", "build", "-o", tmp_path / "suite.jsonl"]:
        error = refusal(*arguments)
        assert str(home / "imports.json") in error and "Delete it" in error
    (home / "imports.json").unlink()
    assert output("lfc", "build", "--cases", 1, "-o", tmp_path / "suite.jsonl")["cases"] == 1
    assert exported("local") == TRIPLES


def test_damage_to_redundant_records_loses_nothing(home, source, tmp_path, damage):
    output("kgload", "export", "g", "-o", tmp_path / "out.jsonl")
    for pattern in "graphs/*/info.json", "graphs/sources/g", "graphs/exports/*":
        (path,) = home.glob(pattern)
        damage(path)
    (home / "graphs/index.json").unlink()
    assert output("kgload", "export", "g", "-o", tmp_path / "out.jsonl")["triples"] == len(TRIPLES)


def test_cleanup_deletes_only_what_an_import_left(home, source):
    (directory,) = home.glob("graphs/KG_*")
    kept = [directory.with_suffix(".bak"), home / "scratch/my-experiment"]
    abandoned = [home / "graphs/KG_g_0123abcd", home / "scratch/0123456789abcdef"]
    for path in kept + abandoned:
        shutil.copytree(directory, path)
    output("kgload", "import", "example", "--store", "local")
    assert [path.exists() for path in kept + abandoned] == [True, True, False, False]


def search_rivers():
    with open_store("local") as store:
        index, encoder = searchable(store.open("rivers"))
    return index.nearest(encoder.encode(["Danube Vienna", "Seine Rouen"]), 1)


def test_damaged_vector_index_is_repaired_from_its_intact_parts(released_home):
    expected = [["Danube | passes | Vienna"], ["Seine | passes | Rouen"]]
    (directory,) = released_home.glob("vectors/*/")

    def repair(path):
        with pytest.raises(LfcError, match=re.escape(f"{path} is damaged")) as error:
            search_rivers()
        if "Delete it" in str(error.value):
            path.unlink()
        summary = run_remedy(str(error.value))
        assert search_rivers() == expected
        return int(re.search(r"embedded (\d+)", summary)[1])

    smaller_part, larger_part = sorted(directory.glob("*.parquet"), key=lambda p: p.stat().st_size)
    smaller_part.write_bytes(smaller_part.read_bytes()[:100])
    assert repair(smaller_part) == 2
    (directory / "index.json").write_text("")
    assert repair(directory / "index.json") == 0
    larger_part.unlink()
    assert repair(directory) == 3


def test_unrecorded_vectors_are_not_mixed_with_those_of_another_model(released_home, tiny_model):
    (record,) = released_home.glob("vectors/*/index.json")
    record.unlink()
    assert "from another model" in refusal("kgload", "embed", "rivers", "--model", tiny_model)
    assert output("kgload", "embed", "rivers")["embedded"] == 0


def test_graph_with_a_damaged_vector_index_can_be_dropped(released_home, damage):
    (record,) = released_home.glob("vectors/*/index.json")
    damage(record)
    assert output("kgload", "drop", "rivers")["dropped"] == ["local"]
    assert not record.parent.exists()


@pytest.mark.parametrize("name", ["run.json", "answers.jsonl", "suite.jsonl"])
def test_damaged_run_is_named_and_can_be_restored(released_home, tmp_path, damage, name):
    (path,) = released_home.glob(f"runs/*/{name}")
    damage(path)
    for arguments in ["repair"], ["runs", "export", "-o", tmp_path / "run.zip"]:
        error = refusal("lfc", *arguments)
        assert error.startswith(f"{path} is damaged")
    run_remedy(re.search("`lfc runs remove.*", error)[0])
    assert len(lfc.load(STORED / "files/run.zip").answers()) == 48


def test_suite_that_ends_after_a_whole_line_is_named(released_home):
    (path,) = released_home.glob("runs/*/suite.jsonl")
    path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    assert f"{path} is damaged (it has 1 of the 3 cases" in refusal("lfc", "repair")


def test_damaged_repair_is_repeated(released_home, damage):
    (path,) = released_home.glob("runs/*/repaired.jsonl")
    damage(path)
    with pytest.raises(LfcError, match=re.escape(f"{path} is damaged")) as error:
        lfc.load().answers(repaired=True)
    run_remedy(str(error.value))
    assert len(lfc.load().answers(repaired=True)) == 48
