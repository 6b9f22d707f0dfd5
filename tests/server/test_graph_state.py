"""Sources and declared rules, across both stores and for attached graphs."""

import pytest

from kgload.library import open_graph, open_store
from kgload.rules.rule import Rule
from tests.helpers import (
    exported,
    output,
    random_triples,
    refusal,
    snapshot,
    stored_cases,
    write_table,
)

TRIPLES = random_triples(0)
STORES = ["local", "neo4j"]
RULES = [Rule("symmetric", "/b/visits").normalize()]


@pytest.fixture
def source(cypher, tmp_path):
    path = write_table(tmp_path / "g.csv", TRIPLES)
    output("kgload", "import", path)
    return path


@pytest.fixture
def rules_path(tmp_path):
    return write_table(tmp_path / "rules.csv", [("symmetric", "/b/visits")], ["rule", "relation"])


@pytest.fixture
def user_graph(cypher):
    cypher("CREATE (:Person {name: 'Ann'})-[:`/b/visits`]->(:Person {name: 'Bob'})")


def get_declared_rules(store_name, name="g"):
    with open_store(store_name) as store:
        return open_graph(store, name).get_declared_rules()


def test_both_stores_keep_rules_and_give_the_same_suite(source, rules_path, tmp_path):
    assert sorted(output("kgload", "rules", "g", rules_path)["changed"]) == STORES
    write_table(source, TRIPLES[1:])
    output("kgload", "import", source)
    output("kgload", "add", "g", write_table(tmp_path / "new.csv", TRIPLES[:1]))
    assert [get_declared_rules(store) for store in STORES] == [RULES, RULES]
    assert stored_cases("neo4j", "g", split="all") == stored_cases("local", "g", split="all")
    local, neo4j = (output("kgload", "rules", "g", "--store", store) for store in STORES)
    assert neo4j == local
    output("kgload", "rules", "g", "--clear")
    assert [get_declared_rules(store) for store in STORES] == [[], []]


@pytest.mark.parametrize(("updated", "stale"), [STORES, STORES[::-1]])
@pytest.mark.parametrize("remedy", ["rules", "import"])
def test_copy_that_lacks_rules_is_rejected(source, rules_path, updated, stale, remedy):
    output("kgload", "rules", "g", rules_path, "--store", updated)
    assert f"{stale} store has an older 'g'" in refusal("lfc", "run", "--store", stale)
    arguments = ["g", rules_path] if remedy == "rules" else [source]
    assert output("kgload", remedy, *arguments)["changed"] == [stale]
    assert [get_declared_rules(store) for store in STORES] == [RULES, RULES]


def test_change_brings_the_rules_of_the_newer_copy_along(source, rules_path, tmp_path):
    output("kgload", "rules", "g", rules_path, "--store", "local")
    change = write_table(tmp_path / "new.csv", [("x", "y", "z")])
    assert sorted(output("kgload", "add", "g", change)["changed"]) == STORES
    assert [get_declared_rules(store) for store in STORES] == [RULES, RULES]


def test_import_into_neo4j_takes_the_rules_of_the_local_copy(cypher, rules_path, tmp_path):
    path = write_table(tmp_path / "g.csv", TRIPLES)
    output("kgload", "import", path, "--store", "local")
    output("kgload", "rules", "g", rules_path)
    output("kgload", "import", path, "--store", "neo4j")
    assert [get_declared_rules(store) for store in STORES] == [RULES, RULES]


def test_example_with_rules_is_not_recreated_without_them(cypher, tmp_path):
    output("kgload", "import", "example", "--store", "local")
    path = write_table(tmp_path / "r.csv", [("symmetric", "borders")], ["rule", "relation"])
    output("kgload", "rules", "example", path)
    assert "neo4j store has no graph 'example'" in refusal("lfc", "run", "--store", "neo4j")


def test_another_home_cannot_replace_a_graph_by_accident(source, tmp_path, monkeypatch):
    monkeypatch.setenv("LFC_HOME", str(tmp_path / "other-home"))
    other = write_table(tmp_path / "other.csv", TRIPLES[:3])
    assert str(source) in refusal("kgload", "import", other, "--name", "g")
    assert exported("neo4j") == TRIPLES
    assert output("kgload", "list", "--store", "local") == []
    output("kgload", "import", other, "--name", "g", "--replace")
    assert exported("neo4j") == TRIPLES[:3]


def test_triple_added_in_cypher_is_dropped_only_with_replace(cypher, source):
    label = output("kgload", "info", "g")["stores"]["neo4j"]["label"]
    cypher(f"MATCH (a:{label} {{id: 'e0'}}) CREATE (a)-[:`/b/near`]->(a)")
    assert "were added in neo4j" in refusal("kgload", "import", source)
    assert output("kgload", "import", source, "--replace")["changed"] == ["neo4j"]


def test_attached_graph_keeps_its_rules_outside_the_database(cypher, user_graph, rules_path):
    before = snapshot(cypher)
    output("kgload", "attach", "g")
    assert output("kgload", "rules", "g", rules_path, "--store", "neo4j")["changed"] == ["local"]
    assert snapshot(cypher) == before
    cypher("MATCH (a {name: 'Bob'}) CREATE (a)-[:KNOWS]->(:Person {name: 'Cat'})")
    assert output("kgload", "info", "g")["triples"] == 2
    assert [get_declared_rules(store) for store in STORES] == [RULES, RULES]
    output("kgload", "attach", "g")
    assert get_declared_rules("neo4j") == RULES


def test_attaching_other_data_needs_replace(user_graph):
    output("kgload", "attach", "g")
    error = refusal("kgload", "attach", "g", "--label", "Person")
    assert "attached with no --label" in error and "--replace" in error
    output("kgload", "attach", "g", "--label", "Person", "--replace")
    assert output("kgload", "attach", "g", "--label", "Person")["triples"] == 1


def test_damaged_reading_of_an_attached_graph_is_read_again(user_graph, home):
    output("kgload", "attach", "g")
    (path,) = home.glob("graphs/*/triples.parquet")
    path.write_bytes(b"")
    assert exported("neo4j") == [("Ann", "/b/visits", "Bob")]
