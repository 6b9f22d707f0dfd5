"""The truth of facts, and the migration of annotations that release 0.6.0 wrote."""

import json
import shutil

import pytest

import lfc
from kgload.stores.neo4j import locks
from kgload.stores.neo4j.queries import query
from lfc.results.runs import RunFolder
from tests.helpers import (
    ROOT,
    command,
    output,
    restore,
    saved_run,
    snapshot,
    stored_cases,
    write_table,
)
from tests.server.stored import STORED, restore_release
from tests.server.traversals import get_traversal_results

TRUTH_LABELS = {True: "LfcTrue", False: "LfcFalse", None: "LfcUnknown"}
LINKS_TO_USER_NODES = "MATCH (:LfcFact)-[link]-(:Person|Movie) RETURN count(link)"


def assert_facts_have_the_truth_of_their_runs(cypher):
    expected = {
        (run["run"], number, atom.name, atom.text, atom.label, TRUTH_LABELS[atom.label])
        for run in lfc.runs("neo4j")
        for number, (case, _) in enumerate(RunFolder(run["run"]).answered())
        for atom in case.atoms
    }
    rows = cypher(
        "MATCH (case:LfcCase)-->(:LfcCheck)-->(:LfcAnswer)-[about:ABOUT]->(fact:LfcFact) "
        "UNWIND [label IN labels(fact) WHERE label <> 'LfcFact'] AS label "
        "RETURN case.run, case.number, about.atom, fact.name, fact.truthValue, label"
    )
    assert set(map(tuple, rows)) == expected != set()


def get_migrated_parts(cypher):
    """Facts with their relationships, and the names of tallies, whatever their element ids."""
    facts = cypher(
        "MATCH (fact:LfcFact) OPTIONAL MATCH (fact)-[r]-(other) "
        "RETURN labels(fact), properties(fact), type(r), properties(r), other {.id, .run, .number}"
    )
    tallies = cypher("MATCH (t:LfcTally) RETURN labels(t), t {.run, .key, .name, .entityName}")
    rows = ([sorted(labels), *rest] for labels, *rest in facts + tallies)
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def import_another_graph(tmp_path):
    output("kgload", "import", write_table(tmp_path / "other.csv", [("a", "likes", "b")]))


def test_fact_whose_truth_differs_between_versions_is_two_nodes(cypher, tmp_path):
    triples = [(f"person {n}", "lives in", f"town {n}") for n in range(8)]
    output("kgload", "import", write_table(tmp_path / "g.csv", triples))
    cases = stored_cases("local", "g", cases=2, families=["simple"], split="all")
    lfc.annotate(saved_run(cases, lambda _: True))
    added = next(atom for atom in cases[0].atoms if not atom.label)
    path = write_table(tmp_path / "added.csv", [added.ids])
    output("kgload", "add", "g", path)
    cases = stored_cases("local", "g", facts=path, families=["not"])
    lfc.annotate(saved_run(cases, lambda _: True))

    assert_facts_have_the_truth_of_their_runs(cypher)
    truths = cypher("MATCH (f:LfcFact {name: $name}) RETURN f.truthValue", name=added.text)
    assert sorted(truths) == [[False], [True]]


@pytest.mark.parametrize("name", ["imported", "attached"])
def test_migration_gives_what_annotating_again_gives(cypher, home, tmp_path, name):
    restore_release(cypher, home, name)
    import_another_graph(tmp_path)
    assert_facts_have_the_truth_of_their_runs(cypher)
    migrated = get_migrated_parts(cypher)

    runs = [row["run"] for row in lfc.runs("neo4j")]
    for run in runs:
        lfc.remove_run(run, "neo4j")
    assert get_migrated_parts(cypher) == []
    for run in runs:
        lfc.annotate(run)
    assert get_migrated_parts(cypher) == migrated


def test_facts_of_format_1_get_their_truth(cypher, home, tmp_path):
    shutil.copytree(ROOT / "tests/stored/0.5.0/home", home)
    restore(cypher, ROOT / "tests/stored/0.5.0/neo4j.json")
    import_another_graph(tmp_path)
    assert_facts_have_the_truth_of_their_runs(cypher)


@pytest.mark.parametrize("words", [("kgload", "attach", "films"), ("lfc", "annotate")])
def test_migration_restores_the_users_traversals(cypher, home, words):
    restore_release(cypher, home, "attached")
    with_links = get_traversal_results(cypher)
    rejected_facts = cypher(query("browse/rejected_facts"), run=None)
    worst_entities = cypher(query("browse/worst_entities"), run=None)

    assert "Migrating the annotations of 'films'" in command(*words).stderr
    migrated = get_traversal_results(cypher)
    assert sorted(cypher(query("browse/rejected_facts"), run=None)) == sorted(rejected_facts) != []
    assert cypher(query("browse/worst_entities"), run=None) == worst_entities != []
    before_repeat = snapshot(cypher)
    assert "Migrating" not in command(*words).stderr
    assert snapshot(cypher) == before_repeat

    cypher("MATCH (n:!Person&!Movie) DETACH DELETE n")
    assert migrated == get_traversal_results(cypher)
    assert [name for name in migrated if migrated[name] == with_links[name]] == ["nodes"]


def test_migration_keeps_what_a_user_added(cypher, home):
    restore_release(cypher, home, "attached")
    cypher(
        "MATCH (fact:LfcFact {subject: 'Eva Lund'})-[link:SUBJECT]->(person) "
        "SET fact:Reviewed, fact.note = 'on a fact', link.note = 'on a link' "
        "CREATE (fact)-[:OBJECT {id: 'mine'}]->(person), (person)-[:DISPUTES]->(fact)"
    )
    cypher("MATCH (fact:LfcFact {subject: 'Dev Rao'})<-[about:ABOUT]-() DELETE about")
    output("kgload", "attach", "films")
    assert cypher(
        "MATCH (fact:Reviewed&LfcTrue {note: 'on a fact'})-[link]-(:Person|Movie) "
        "RETURN type(link), properties(link) ORDER BY type(link)"
    ) == [
        ["DISPUTES", {}],
        ["OBJECT", {"id": "mine"}],
        ["SUBJECT", {"id": "Eva Lund", "note": "on a link"}],
    ]
    assert cypher(LINKS_TO_USER_NODES) == [[3]]
    assert cypher("MATCH (f:LfcFact {subject: 'Dev Rao'}) RETURN f.truthValue") == [[True]]


def test_interrupted_migration_resumes(cypher, home, monkeypatch):
    restore_release(cypher, home, "attached")
    monkeypatch.setattr(locks, "MIGRATION_BATCH_SIZE", 1)
    # The transaction of the second true fact violates this, after earlier ones have committed.
    cypher("CREATE CONSTRAINT one_true FOR (f:LfcTrue) REQUIRE f.graph IS UNIQUE")
    try:
        assert command("kgload", "attach", "films").exit_code == 1
    finally:
        cypher("DROP CONSTRAINT one_true")
    assert 0 < cypher(LINKS_TO_USER_NODES)[0][0] < 12

    output("kgload", "attach", "films")
    assert cypher(LINKS_TO_USER_NODES) == [[0]]
    assert_facts_have_the_truth_of_their_runs(cypher)


def test_facts_that_the_earlier_release_writes_again_are_migrated(cypher, home):
    restore_release(cypher, home, "attached")
    output("kgload", "attach", "films")
    nodes = json.loads((STORED / "attached/neo4j.json").read_text())["nodes"]
    fact = next(fields for _, fields in nodes if fields.get("subject") == "Eva Lund")
    cypher(
        "MATCH (person:Person {name: $fact.subject}) "
        "CREATE (:LfcAnswer)-[:ABOUT {atom: 'p'}]->(fact:LfcFact), "
        "(fact)-[:SUBJECT {id: person.name}]->(person) SET fact = $fact",
        fact=fact,
    )
    output("kgload", "attach", "films")
    assert cypher(LINKS_TO_USER_NODES) == [[0]]
    assert cypher("MATCH (f:LfcFact {subject: 'Eva Lund'}) RETURN f.truthValue") == [[True]] * 2
