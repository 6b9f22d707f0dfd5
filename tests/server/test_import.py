import subprocess
import sys

import pytest

from kgload.errors import LfcError
from kgload.library import open_store
from tests.helpers import (
    HOSTILE,
    cases_of,
    exported,
    kill_after,
    output,
    random_triples,
    refusal,
    snapshot,
    stored_cases,
    write_table,
)

STORES = ["local", "neo4j"]
OLD, NEW = random_triples(0), random_triples(1, entities=80)


@pytest.fixture
def load(tmp_path):
    def load(triples, name="g"):
        return output("kgload", "import", write_table(tmp_path / f"{name}.csv", triples))

    return load


def test_graphs_live_side_by_side_and_drop_without_a_trace(cypher, load, home):
    load(OLD, "a-b")
    alone = snapshot(cypher)
    load(NEW, "a_b")
    assert [(graph["name"], graph["store"]) for graph in output("kgload", "list")] == [
        (name, store) for name in ("a-b", "a_b") for store in STORES
    ]
    for store in STORES:
        assert (exported(store, "a-b"), exported(store, "a_b")) == (OLD, NEW)
    output("kgload", "drop", "a_b")
    assert snapshot(cypher) == alone
    assert len(list(home.glob("graphs/KG_*"))) == 1
    assert "no graph 'a_b'" in refusal("kgload", "info", "a_b")
    assert "no graph 'a_b'" in refusal("kgload", "drop", "a_b")


def test_importing_twice_changes_nothing(cypher, load):
    assert load(OLD)["changed"] == ["neo4j", "local"]
    before = snapshot(cypher), output("kgload", "list")
    assert load(OLD[::-1])["changed"] == []
    assert (snapshot(cypher), output("kgload", "list")) == before


def test_any_text_round_trips(cypher, load):
    triples = sorted(zip(HOSTILE, HOSTILE[1:] + HOSTILE[:1], HOSTILE[::-1], strict=True))
    triples.append(("🗼" * 2000,) * 3)
    load(triples)
    assert exported("local") == exported("neo4j") == triples


def test_data_that_is_not_ours_is_never_touched(cypher, load):
    cypher(
        "CREATE (:Entity:g {id: 'e0', graph: 'g'})-[:`/b/near`]->(:Fact {graph: 'g'})"
        "<-[:SUBJECT]-(:Run:Graph {name: 'g'})"
    )
    theirs = snapshot(cypher)
    load(OLD)
    load(NEW)
    output("kgload", "drop", "g")
    assert snapshot(cypher) == theirs


def test_what_a_user_adds_to_our_entities_outlives_them(cypher, load):
    label = load(OLD)["label"]
    cypher(
        f"MATCH (a:{label} {{id: 'e0'}}), (b:{label} {{id: 'e1'}}), (c:{label} {{id: 'e2'}})"
        "CREATE (:Note)-[:`/b/near` {mine: 1}]->(a), (a)-[:CHECKED {mine: 2}]->(b) SET c.mine = 3"
    )
    assert exported("neo4j") == OLD
    load(NEW)
    output("kgload", "drop", "g")
    assert sorted(cypher("MATCH ()-[r]->(e) RETURN r.mine, e.id")) == [[1, "e0"], [2, "e1"]]
    assert cypher("MATCH (e {mine: 3}) RETURN e.id") == [["e2"]]
    assert cypher("MATCH (n) RETURN count(n)") == [[4]]


@pytest.mark.parametrize(
    ("query", "in_neo4j"),
    [
        ("import/entities", OLD),
        ("import/triples", OLD),
        ("import/reveal", NEW),
    ],
)
def test_a_killed_import_leaves_whole_graphs(cypher, load, tmp_path, query, in_neo4j):
    load(OLD)
    kill_after(query, "import", write_table(tmp_path / "g.csv", NEW))
    assert (exported("neo4j"), exported("local")) == (in_neo4j, OLD)
    info = load(NEW)
    assert exported("neo4j") == exported("local") == NEW
    assert cypher("MATCH ()-[r]->() RETURN count(r)") == [[len(NEW)]]
    assert cypher("MATCH (n) RETURN count(n)") == [[info["entities"] + info["relations"] + 2]]


def test_a_killed_first_import_or_drop_shows_nothing_and_is_cleared(cypher, load, tmp_path):
    empty = snapshot(cypher)
    kill_after("import/triples", "import", write_table(tmp_path / "g.csv", OLD))
    assert output("kgload", "list") == []
    load(OLD)
    kill_after("sweep/triples", "drop", "g")
    assert output("kgload", "list") == []
    refusal("kgload", "drop", "g")
    assert snapshot(cypher) == empty


def test_imports_from_two_machines_at_once(cypher, tmp_path, monkeypatch):
    graphs, processes = [random_triples(seed, 3000, 30_000) for seed in range(2)], []
    for number, triples in enumerate(graphs):
        monkeypatch.setenv("LFC_HOME", str(tmp_path / f"home{number}"))
        path = write_table(tmp_path / f"{number}.csv", triples)
        code = "from kgload.cli import main; main()"
        arguments = "import", path, "--name", "g", "--replace"
        processes.append(subprocess.Popen([sys.executable, "-c", code, *arguments]))
    assert [process.wait() for process in processes] == [0, 0]
    assert exported("neo4j") in graphs
    assert cypher("MATCH ()-[r]->() RETURN count(r)") == [[len(exported("neo4j"))]]


def test_a_reader_notices_that_its_graph_was_replaced(cypher, load):
    load(OLD)
    with open_store("neo4j") as store:
        graph = store.open("g")
        load(NEW)
        with pytest.raises(LfcError, match="replaced while in use"):
            cases_of(graph)


def test_a_graph_edited_in_cypher_is_refused_until_it_is_imported_again(cypher, load):
    label = load(OLD)["label"]
    cypher(f"MATCH (a:{label} {{id: 'e0'}}) CREATE (a)-[:`/b/near` {{mine: 1}}]->(a)")
    assert "no longer the graph" in refusal("lfc", "run", "--store", "neo4j")
    assert load(OLD)["changed"] == ["neo4j"]
    assert exported("neo4j") == OLD
    assert cypher("MATCH ()-[r {mine: 1}]->() RETURN count(r)") == [[1]]


def test_a_copy_that_the_last_import_passed_by_is_not_used(cypher, load, tmp_path):
    load(OLD)
    output("kgload", "import", write_table(tmp_path / "g.csv", NEW), "--store", "neo4j")
    assert "local store has an older 'g'" in refusal("lfc", "run")


def test_a_routing_address_serves_every_kind_of_work(cypher, load, server, monkeypatch, tmp_path):
    monkeypatch.setenv("NEO4J_URI", server.uri.replace("bolt://", "neo4j://"))
    load(OLD)
    output("kgload", "add", "g", write_table(tmp_path / "new.csv", NEW))
    assert sorted(exported("neo4j")) == sorted({*OLD, *NEW})
    assert stored_cases("neo4j", "g") == stored_cases("local", "g")
    output("kgload", "drop", "g")
    assert snapshot(cypher) == [[], [], []]
