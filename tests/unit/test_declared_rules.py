"""Declared rules stay with a graph in the local store."""

import shutil

import pytest

from kgload.library import open_store
from kgload.rules.rule import Rule
from tests.helpers import ROOT, command, output, refusal, write_table

TRIPLES = [("ann", "married_to", "bob"), ("ann", "parent_of", "cat"), ("cat", "parent_of", "dan")]
RULE_COLUMNS = ["rule", "relation", "then", "gives", "confidence"]
SYMMETRIC = Rule("symmetric", "married_to").normalize()
INVERSE = Rule("inverse", "parent_of", "", "child_of", 0.9)
TURTLE = "@prefix : <http://e.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
OWL_SYMMETRIC = Rule("symmetric", "http://e.org/near").normalize()
OWL_TRANSITIVE = Rule("transitive", "http://e.org/in").normalize()


@pytest.fixture(autouse=True)
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [("symmetric", "married to", "", "", ""), ("inverse", "parent_of", "", "child_of", 0.9)]
    write_table(tmp_path / "rules.csv", rows, RULE_COLUMNS)
    return import_locally(write_table(tmp_path / "g.csv", TRIPLES))


def import_locally(*arguments):
    return output("kgload", "import", *arguments, "--store", "local")


def get_declared_rules(name="g"):
    with open_store("local") as store:
        return set(store.open(name).get_declared_rules())


def write_turtle(path, text):
    path.write_text(TURTLE + text)
    return path


def test_rules_are_declared_shown_and_cleared(graph):
    assert output("kgload", "rules", "g", "rules.csv")["changed"] == ["local"]
    assert output("kgload", "rules", "g", "rules.csv")["changed"] == []
    assert get_declared_rules() == {SYMMETRIC, INVERSE}
    info = output("kgload", "info", "g")
    assert info["version"] != graph["version"]
    assert [(rule["text"], rule["confidence"], rule["declared"]) for rule in info["rules"]] == [
        ("inverse: parent of gives child of", 0.9, True),
        ("symmetric: married to", 1, True),
    ]
    for verb in "info", "rules":
        assert "1.00  symmetric: married to" in command("kgload", verb, "g").stdout
    assert output("kgload", "rules", "g", "--clear")["rules"] == []
    assert output("kgload", "info", "g")["version"] == graph["version"]


def test_second_file_adds_and_overrides_unless_cleared(tmp_path):
    output("kgload", "rules", "g", "rules.csv")
    path = write_table(tmp_path / "off.csv", [("symmetric", "married_to", "", "", 0)], RULE_COLUMNS)
    report = output("kgload", "rules", "g", path)
    assert [rule["kind"] for rule in report["rules"]] == ["inverse"]
    assert [rule["kind"] for rule in report["turned_off_rules"]] == ["symmetric"]
    output("kgload", "rules", "g", path, "--clear")
    assert get_declared_rules() == {SYMMETRIC._replace(confidence=0)}


def test_invalid_file_changes_nothing(tmp_path):
    output("kgload", "rules", "g", "rules.csv")
    path = write_table(tmp_path / "bad.csv", [("symmetric", "maried", "", "", "")], RULE_COLUMNS)
    assert "no relation 'maried'" in refusal("kgload", "rules", "g", path, "--clear")
    assert get_declared_rules() == {SYMMETRIC, INVERSE}


def test_rules_survive_changes_and_imports_of_the_same_source(tmp_path):
    output("kgload", "rules", "g", "rules.csv")
    assert import_locally("g.csv")["changed"] == []
    write_table(tmp_path / "g.csv", [*TRIPLES, ("dan", "parent_of", "eve")])
    assert import_locally("g.csv")["triples"] == 4
    change = write_table(tmp_path / "change.csv", TRIPLES[:1])
    for verb in "remove", "add":
        output("kgload", verb, "g", change)
        assert len(output("kgload", "info", "g")["rules"]) == 2
    import_locally("g.csv", "--replace")
    assert get_declared_rules() == {SYMMETRIC, INVERSE}
    import_locally(change, "--name", "g", "--replace")
    assert get_declared_rules() == set()


def test_owl_declarations_follow_the_source_and_changes(tmp_path):
    facts = ":a :near :b . :a :in :c .\n"
    source = write_turtle(tmp_path / "owl.ttl", facts + ":near a owl:SymmetricProperty .")
    import_locally(source)
    assert get_declared_rules("owl") == {OWL_SYMMETRIC}
    assert import_locally(write_turtle(source, facts))["changed"] == ["local"]
    assert get_declared_rules("owl") == set()

    change = write_turtle(tmp_path / "change.ttl", ":a :in :c . :in a owl:TransitiveProperty .")
    assert output("kgload", "add", "owl", change)["added"] == 0
    assert get_declared_rules("owl") == {OWL_TRANSITIVE}
    assert output("kgload", "remove", "owl", change)["removed"] == 1
    assert get_declared_rules("owl") == set()


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_export_imports_with_the_same_rules_and_version(tmp_path, suffix):
    output("kgload", "rules", "g", "rules.csv")
    (tmp_path / "export").mkdir()
    path = tmp_path / "export" / f"copy{suffix}"
    version = output("kgload", "export", "g", "-o", path)["version"]
    assert import_locally(path)["version"] == import_locally(path.parent)["version"] == version
    assert import_locally(path, "--without", "married_to")["triples"] == 2
    assert get_declared_rules("copy") == {SYMMETRIC, INVERSE}


def test_exports_in_two_formats_keep_their_own_rules():
    output("kgload", "rules", "g", "rules.csv")
    output("kgload", "export", "g", "-o", "copy.jsonl")
    output("kgload", "rules", "g", "--clear")
    output("kgload", "export", "g", "-o", "copy.parquet")
    import_locally("copy.jsonl")
    import_locally("copy.parquet", "--name", "cleared")
    assert get_declared_rules("copy") == {SYMMETRIC, INVERSE}
    assert get_declared_rules("cleared") == set()


def test_export_omits_rules_about_removed_relations(tmp_path):
    output("kgload", "rules", "g", "rules.csv")
    output("kgload", "remove", "g", write_table(tmp_path / "change.csv", TRIPLES[:1]))
    output("kgload", "export", "g", "-o", "copy.jsonl")
    import_locally("copy.jsonl")
    assert get_declared_rules("copy") == {INVERSE}


def test_info_is_bounded_and_json_is_complete(tmp_path):
    relations = [f"r{number}" for number in range(300)]
    import_locally(write_table(tmp_path / "wide.csv", [(f"a{r}", r, "b") for r in relations]))
    rows = [("asymmetric", relation) for relation in relations]
    output("kgload", "rules", "wide", write_table(tmp_path / "all.csv", rows, RULE_COLUMNS[:2]))
    text = command("kgload", "info", "wide").stdout
    assert len(text.splitlines()) < 35 and "280 more" in text
    assert len(output("kgload", "info", "wide")["rules"]) == 300
    assert command("kgload", "rules", "wide").stdout.count("asymmetric") == 300


def test_graph_of_format_1_keeps_its_rules_and_embeddings(home, tmp_path):
    shutil.rmtree(home)
    shutil.copytree(ROOT / "tests/stored/1/home", home)
    path = write_table(tmp_path / "r.csv", [("asymmetric", "passes")], RULE_COLUMNS[:2])
    output("kgload", "rules", "rivers", path)
    with open_store("local") as store:
        assert store.vectors("rivers").info().version == store.info("rivers").content_version
    shutil.rmtree(home / "vectors")
    output(
        "kgload", "add", "rivers", write_table(tmp_path / "new.csv", [("Po", "passes", "Turin")])
    )
    assert get_declared_rules("rivers") == {Rule("asymmetric", "passes")}
