import pytest

from tests.helpers import HOSTILE, exported, output, random_triples, refusal, snapshot, write_table

TRIPLES = sorted({(s, r.rpartition("/")[2].upper(), o) for s, r, o in random_triples(0)})
SCHEMA = "SHOW INDEXES YIELD name"


def name_of(id):
    return f"{HOSTILE[int(id[1:]) % len(HOSTILE)]} {id}"


@pytest.fixture(autouse=True)
def theirs(cypher):
    """Films have a title, and people a name."""
    for id in {end for triple in TRIPLES for end in triple[::2]}:
        label, key = ("Film", "title") if int(id[1:]) % 2 else ("Person`) //", "name")
        cypher("CREATE (n:$($label)) SET n = $all", label=label, all={"id": id, key: name_of(id)})
    cypher(
        "UNWIND $triples AS t MATCH (s {id: t[0]}), (o {id: t[2]}) "
        "CREATE (s)-[:$(t[1]) {since: 1999}]->(o)",
        triples=TRIPLES,
    )


@pytest.fixture
def run(tiny_model):
    return lambda: output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 3)


def test_a_run_records_their_element_ids_and_a_drop_restores_the_database(cypher, run):
    for (name,) in cypher("SHOW CONSTRAINTS YIELD name"):  # Left by other tests.
        cypher(f"DROP CONSTRAINT {name}")
    for (name,) in cypher("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
        cypher(f"DROP INDEX {name}")
    before = snapshot(cypher), cypher(SCHEMA)
    version = output("kgload", "attach", "g")["version"]
    assert (snapshot(cypher), cypher(SCHEMA)) == before
    assert exported("neo4j") == TRIPLES

    run(), run()
    facts = cypher(
        "MATCH (f:LfcFact) OPTIONAL MATCH (s), (o) "
        "WHERE elementId(s) = f.subjectElement AND elementId(o) = f.objectElement "
        "RETURN f.name, f.subject, f.object, [s.id, o.id]"
    )
    assert facts
    assert all(ends == [s, o] and f" {s} | " in line for line, s, o, ends in facts)
    assert cypher("MATCH (r:LfcRun) RETURN r.version") == [[version]] * 2
    nodes, edges, _ = snapshot(cypher)
    assert all(row in nodes + edges for row in before[0][0] + before[0][1])

    output("kgload", "drop", "g")
    assert (snapshot(cypher), cypher(SCHEMA)) == before
    assert output("kgload", "list") == []


def test_their_edits_are_seen(cypher):
    version = output("kgload", "attach", "g")["version"]
    cypher("MATCH (a {id: 'e0'}), (b {id: 'e1'}) CREATE (a)-[:NEW]->(b)")
    assert exported("neo4j") == sorted([*TRIPLES, ("e0", "NEW", "e1")])
    assert output("kgload", "info", "g")["version"] != version
    cypher("MATCH ()-[r:NEW]->() DELETE r")
    assert output("kgload", "info", "g")["version"] == version


def test_a_part_is_chosen_and_imported_graphs_are_no_part(tmp_path):
    output("kgload", "import", write_table(tmp_path / "ours.csv", [("a", "LIKES", "b")]))
    assert output("kgload", "attach", "all")["triples"] == len(TRIPLES)
    output("kgload", "attach", "g", "--label", "Film", "--relation", "LIKES")
    assert exported("neo4j") == [
        (s, r, o) for s, r, o in TRIPLES if r == "LIKES" and int(s[1:]) % 2 and int(o[1:]) % 2
    ]
    assert "imported graph" in refusal("kgload", "attach", "ours")


def test_what_is_in_the_way_is_named(cypher, tmp_path):
    assert "It has: Film" in refusal("kgload", "attach", "g", "--label", "film")
    assert "'born'" in refusal("kgload", "attach", "g", "--id-property", "born")
    cypher("MATCH (a {id: 'e0'}) CREATE (a)-[:PAID]->(:Invoice {total: 5})")
    assert "(:Invoice) with the properties total" in refusal("kgload", "attach", "g")
    output("kgload", "attach", "g", "--label", "Film")
    path = write_table(tmp_path / "g.csv", TRIPLES)
    assert "never changes it" in refusal("kgload", "add", "g", path)
    assert "attached graph" in refusal("kgload", "import", path)
