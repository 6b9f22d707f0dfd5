"""Entities' types, and the hierarchy of relations."""

import pytest

from kgload.errors import LfcError
from lfc.retrieval.hierarchy import Hierarchy
from tests.helpers import HOSTILE, output, stored_cases, tables_of, write_table

ROWS = [("ann", "wrote", "emma"), ("ann", "edited", "ulysses"), ("bo", "born in", "cork")]


@pytest.fixture
def graph(tmp_path):
    return write_table(tmp_path / "g.csv", ROWS)


@pytest.mark.parametrize(
    "content",
    [
        "id,type\nann,person\nann,author\ncork,city\n",
        "\ufeffClass;Entity\r\ncity;cork\r\n\r\nperson;ann\r\nauthor;ann\r\nauthor;ann",
        "ann\tperson\nann\tauthor\ncork\tcity\nzed\tperson\n",
    ],
)
def test_types_as_people_save_them(graph, tmp_path, content):
    (types := tmp_path / "kinds.txt").write_bytes(content.encode())
    entities = tables_of(graph, types=types).entities.drop_nulls().select("id", "types")
    assert entities.rows() == [("ann", ["author", "person"]), ("cork", ["city"])]


@pytest.mark.parametrize("kind", ["types", "hierarchy"])
def test_a_file_about_another_graph_is_refused(graph, tmp_path, kind):
    other = write_table(tmp_path / "other.csv", [("x", "y")], ["id", "category"])
    with pytest.raises(LfcError, match=r"other\.csv is in the graph"):
        tables_of(graph, **{kind: other})


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_an_export_carries_them_and_a_later_one_does_not(graph, tmp_path, ending):
    def version(*words):
        return output("kgload", "import", *words, "--name", "g", "--store", "local")["version"]

    types = write_table(tmp_path / "t.csv", [("ann", text) for text in HOSTILE], ["id", "type"])
    parents = [("wrote", "made"), ("edited", "made"), ("made", HOSTILE[0])]
    hierarchy = write_table(tmp_path / "h.csv", parents, ["relation", "parent"])
    out, versions = tmp_path / f"out{ending}", set()
    for words in ["--types", types, "--hierarchy", hierarchy], ["--types", types], []:
        versions.add(imported := version(graph, *words, "--replace"))
        output("kgload", "export", "g", "-o", out)
        assert version(out) == imported
    assert len(versions) == 3


def test_a_random_twin_has_the_type_of_the_true_object(tmp_path):
    rows = [(f"person{n}", "likes", f"{'city' if n % 2 else 'book'}{n % 20}") for n in range(200)]
    graph = write_table(tmp_path / "g.csv", rows)

    def kinds_match():
        output("kgload", "import", graph, "--store", "local")
        settings = {"families": ["simple"], "negatives": "random", "split": "all", "cases": 40}
        cases = stored_cases("local", "g", **settings)
        return {case.atoms[0].object[:4] == case.atoms[1].object[:4] for case in cases}

    assert kinds_match() == {True, False}
    write_table(tmp_path / "g.types.csv", {(o, o[:4]) for _, _, o in rows}, ["id", "type"])
    assert kinds_match() == {True}


def test_relations_are_nearer_the_more_ancestors_they_share():
    ids = ["mother", "father", "spouse", "capital", "/a/b", "/a/c"]
    pairs = [("mother", "parent"), ("father", "parent"), ("parent", "kin"), ("spouse", "kin")]
    hierarchy = Hierarchy(ids, [*pairs, ("kin", "parent of kin"), ("parent of kin", "kin")])
    mother, father, spouse, capital, *_ = hierarchy.remoteness(0)
    assert mother < father < spouse < capital
    assert hierarchy.remoteness(4)[5] < hierarchy.remoteness(4)[0]


def test_the_hierarchy_decides_what_a_short_context_holds(tmp_path):
    rows = [(f"s{n}", f"r{r}", f"o{(n + r) % 30}") for n in range(30) for r in range(20)]
    write_table(tmp_path / "g.hierarchy.csv", [("r0", "x"), ("r7", "x")], ["relation", "parent"])
    output("kgload", "import", write_table(tmp_path / "g.csv", rows), "--store", "local")
    settings = {"families": ["simple"], "negatives": "random", "split": "all", "hops": 1}
    cases = stored_cases("local", "g", relation=["r0"], context_tokens=12, cases=10, **settings)
    assert {line.split(" | ")[1] for case in cases for line in case.context} == {"r0", "r7"}
