"""What release 0.6.0 stored in Neo4j, and its managed server's files, open whole."""

import json
import shutil
import tarfile
from contextlib import closing

import pytest

import lfc
from kgload.library import open_store
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.queries import query
from kgload.vectors import embed
from tests.helpers import exported, output, refusal, snapshot, stored_cases, write_table
from tests.server.stored import STORED, restore_release

RIVERS = {
    "Seine": ["Paris", "Rouen"],
    "Loire": ["Nantes", "Tours"],
    "Rhone": ["Lyon"],
    "Rouen": ["Seine"],
}
RIVER_TRIPLES = sorted((s, "passes", o) for s, objects in RIVERS.items() for o in objects)


def assert_views_match_saved_runs(cypher):
    assert lfc.runs("neo4j") == lfc.runs() != []
    for run in (lfc.load(row["run"]) for row in lfc.runs()):
        expected = run.failures().filter(outcome="inconsistent").select("case", "check").rows()
        rows = cypher(query("browse/inconsistent_facts"), run=run.id)
        assert [(row[0], row[3]) for row in rows] == expected != []
        for number, (case, _) in enumerate(run.folder.answered()):
            lines = cypher(query("browse/context"), run=run.id, case=number)
            assert [line for (line,) in lines] == case.context


def test_imported_graph_opens_changes_and_drops(cypher, home, tmp_path):
    restore_release(cypher, home, "imported")
    assert sorted(exported("neo4j", "rivers")) == RIVER_TRIPLES
    settings = {"families": ["simple"], "split": "all"}
    cases = stored_cases("neo4j", "rivers", **settings)
    assert cases == stored_cases("local", "rivers", **settings) != []
    assert_views_match_saved_runs(cypher)

    added = ("Po", "passes", "Turin")
    output("kgload", "add", "rivers", write_table(tmp_path / "new.csv", [added]))
    assert sorted(exported("neo4j", "rivers")) == sorted([*RIVER_TRIPLES, added])
    assert_views_match_saved_runs(cypher)

    output("kgload", "drop", "rivers")
    cypher("MATCH (n:LfcClosure|LfcClaim {closure: 'c013c8911111'}) DETACH DELETE n")
    assert snapshot(cypher) == [[], [], []]


def test_claims_show_in_their_views(cypher, home):
    restore_release(cypher, home, "imported")
    assert [row[1:] for row in cypher(query("browse/closures"))] == [
        [None, "closures/first", 3, 2],
        ["rivers", "edits/first", 1, 0],
    ]
    assert cypher(query("browse/overturned_table"), closure=None) == [
        ["Paris has no river.", 0.8, False, ["The Seine passes Paris. (model)"]],
        ["Paris is on a river.", 0.4, True, ["The Seine passes Paris. (model)"]],
    ]


def test_vector_index_is_searched_without_embedding_again(cypher, home):
    restore_release(cypher, home, "imported")
    with open_store("neo4j") as store:
        index, encoder = embed.searchable(store.open("rivers"))
        (nearest,) = index.nearest(encoder.encode(["Rhone | passes | Lyon"]), 100)
    assert nearest[0] == "Rhone | passes | Lyon"
    assert sorted(nearest) == list(map(" | ".join, RIVER_TRIPLES))


def test_attached_graph_opens_and_drops(cypher, home):
    restore_release(cypher, home, "attached")
    assert output("kgload", "info", "films")["version"] == "4b67612669b2cdd4"
    assert len(exported("neo4j", "films")) == 7
    assert_views_match_saved_runs(cypher)
    assert [row[1:] for row in cypher(query("browse/closures"))] == [["films", "edits/first", 1, 0]]

    output("kgload", "drop", "films")
    nodes, relationships, _ = snapshot(cypher)
    assert sorted(labels for _, labels, _ in nodes) == [["Movie"]] * 3 + [["Person"]] * 6
    assert [properties for *_, properties in relationships] == [{"year": 1999}] * 7


@pytest.fixture
def released_server(home):
    shutil.copytree(STORED / "attached/home", home)
    shutil.copytree(STORED / "server", home / "neo4j")
    with tarfile.open(home / "neo4j/data.tar.xz") as archive:
        archive.extractall(home / "neo4j")
    yield (server := ManagedServer())
    server.stop()


def test_managed_server_starts_with_its_password_and_data(released_server):
    saved_port = json.loads((STORED / "server/server.json").read_text())["bolt_port"]
    assert released_server.uri.endswith(f":{saved_port}")
    assert not released_server.running
    assert output("kgload", "info", "films")["triples"] == 7
    assert released_server.password == (STORED / "server/password").read_text()
    with closing(Database.connect()) as database:
        assert_views_match_saved_runs(database.run_text)


def test_managed_server_keeps_its_data_after_damage_to_its_files(released_server):
    (released_server.folder / "server.json").unlink()  # As the error for a damaged one advises.
    output("kgload", "server", "start")
    password = released_server.password
    for truncated in "", password[:10]:
        released_server.password_file.write_text(truncated)
        assert str(released_server.password_file) in refusal("kgload", "info", "films")
    released_server.password_file.write_text(password)
    assert output("kgload", "info", "films")["triples"] == 7
