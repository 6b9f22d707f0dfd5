"""Neo4j's offline importer, and a read-only database: both need a server that may be restarted."""

from contextlib import closing

import pytest

from kgload.edges import HUB
from kgload.server import managed, offline
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j import bulk
from kgload.stores.neo4j.database import Database
from tests.helpers import (
    HOSTILE,
    command,
    exported,
    output,
    random_triples,
    snapshot,
    stored_cases,
    write_table,
)

ODD = [*HOSTILE, 'a"\r\n"b', 'ends in \\"', ":ID", "a;b", "🗼" * 2000]
TRIPLES = {*random_triples(0), *zip(ODD, ODD[1:] + ODD[:1], ODD[::-1], strict=True)}
TRIPLES |= {("e0", "/b/visits", f"n{n}") for n in range(2 * HUB)}


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFC_HOME", str(home := tmp_path_factory.mktemp("a [large] home")))
        server = ManagedServer()
    yield home
    server.stop()


@pytest.fixture(autouse=True)
def every_graph_is_large(home, own_home, monkeypatch):
    monkeypatch.setenv("LFC_HOME", str(own_home))
    monkeypatch.setattr(bulk, "LEAST_TRIPLES", 1)


def cypher(text):
    with closing(Database.connect()) as database:
        return database.run_text(text)


def went_offline(*words):
    result = command("kgload", "import", *words)
    assert result.exit_code == 0, result.stderr
    return "into Neo4j" not in result.stderr


def test_first_use_starts_the_server_beside_another(server):
    assert output("kgload", "server", "status") == {"running": False}
    assert output("kgload", "list") == []
    assert not ManagedServer().exists
    cypher("RETURN 1")
    status = output("kgload", "server", "status")
    assert set(status) == {"running", "uri", "username", "password", "browser"}
    assert status["uri"] != server.uri
    assert status["password"] != server.password


@pytest.mark.parametrize(
    ("make", "remove"),
    [
        ("CREATE (:Theirs)", "MATCH (n:Theirs) DELETE n"),
        ("CREATE INDEX theirs FOR (t:Theirs) ON t.key", "DROP INDEX theirs"),
    ],
)
def test_a_database_that_holds_anything_is_loaded_in_transactions(make, remove):
    cypher(make)
    before = snapshot(cypher), cypher("SHOW INDEXES YIELD name")
    assert not went_offline("example")
    output("kgload", "drop", "example")
    assert (snapshot(cypher), cypher("SHOW INDEXES YIELD name")) == before
    cypher(remove)


@pytest.mark.slow
def test_a_write_at_the_last_moment_is_kept(monkeypatch):
    stopped = ManagedServer.stopped

    def after_a_write(server):
        cypher("CREATE (:Theirs)")
        return stopped(server)

    monkeypatch.setattr(ManagedServer, "stopped", after_a_write)
    assert not went_offline("example")
    output("kgload", "drop", "example")
    assert cypher("MATCH (n) DELETE n RETURN count(*)") == [[1]]


def test_it_writes_the_graph_that_transactions_write(tmp_path):
    write_table(
        tmp_path / "g.types.csv", [(f"e{n % 9}", t) for n, t in enumerate(ODD)], ["id", "type"]
    )
    write_table(tmp_path / "g.hierarchy.csv", [("/b/near", ODD[0])], ["relation", "parent"])
    path = write_table(tmp_path / "g.csv", TRIPLES)
    assert went_offline(path)
    assert not went_offline(path, "--name", "h")

    def nodes(name):
        rows = cypher(
            f"MATCH (g:LfcGraph {{name: '{name}'}}), (n) WHERE g.label IN labels(n) + n.label "
            "AND n <> g RETURN properties(n)"
        )
        return sorted(str(sorted((fields | {"label": ""}).items())) for (fields,) in rows)

    assert nodes("g") == nodes("h")
    assert exported("neo4j") == sorted(TRIPLES)
    assert stored_cases("neo4j", "g", cases=50) == stored_cases("local", "g", cases=50)
    for name in "gh":
        output("kgload", "drop", name)
    assert snapshot(cypher) == [[], [], []]


def test_a_swap_that_was_cut_off_is_finished(tmp_path):
    for folder, age in ("data", "old"), ("built", "new"):
        for part in offline.PARTS:
            (tmp_path / folder / part / "neo4j" / age).mkdir(parents=True)
    (tmp_path / "data/databases/system").mkdir()
    offline.put_in_place(tmp_path / "built", tmp_path)
    (tmp_path / "incoming/databases/neo4j").rename(tmp_path / "moved")
    (tmp_path / "data/databases/neo4j/old").rmdir()
    (tmp_path / "moved").rename(tmp_path / "data/databases/neo4j")
    for _ in range(2):
        offline.take_incoming(tmp_path)
        assert [path.name for path in tmp_path.glob("data/*/neo4j/*")] == ["new", "new"]
        assert (tmp_path / "data/databases/system").exists()


@pytest.mark.slow
def test_a_database_that_cannot_be_written_is_still_run_on(monkeypatch, tiny_model):
    cypher(
        "UNWIND range(1, 40) AS n MERGE (a:Town {name: 'a' + n}) "
        "MERGE (b:Land {name: 'b' + n % 7}) CREATE (a)-[:IS_IN]->(b)"
    )
    cypher("CREATE (:LfcFact {graph: 'earlier', key: 'with no truth label'})")
    assert "has stopped" in command("kgload", "server", "stop").stdout
    assert not output("kgload", "server", "status")["running"]
    usual, setting = managed.neo4j_conf, "server.databases.default_to_read_only=true\n"
    monkeypatch.setattr(managed, "neo4j_conf", lambda *ports: usual(*ports) + setting)
    try:
        assert "are not migrated" in command("kgload", "attach", "towns").stderr
        assert output("kgload", "info", "towns")["triples"] == 40
        chosen = "--families", "simple", "--split", "all", "--cases", 2, "--model", tiny_model
        result = command("lfc", "run", "--store", "neo4j", *chosen)
        assert result.exit_code == 0
        assert "saved, but not annotated" in result.stderr
        assert output("kgload", "drop", "towns")["dropped"] == ["local"]
    finally:
        ManagedServer().stop()
