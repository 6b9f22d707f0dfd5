from urllib.parse import parse_qs, urlsplit

import pytest

from kgload.stores.neo4j.queries import query
from lfc.results.runs import RunFolder
from tests.helpers import (
    command,
    hostile_triples,
    output,
    refusal,
    snapshot,
    stored_cases,
    write_table,
)

TRIPLES = hostile_triples()
LINKS = """
MATCH (fact:LfcFact)
RETURN fact.subject, fact.object, [(fact)-[:SUBJECT]->(e) | e.id], [(fact)-[:OBJECT]->(e) | e.id]
"""


@pytest.fixture
def label(cypher, tmp_path):
    return output("kgload", "import", write_table(tmp_path / "g.csv", TRIPLES))["label"]


@pytest.fixture
def run(label, tiny_model):
    return output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 6)


def assert_facts_are_linked(cypher):
    links = cypher(LINKS)
    assert links
    assert all([[subject], [object]] == ends for subject, object, *ends in links)


def test_the_graph_holds_what_the_run_found(cypher, run):
    answered = list(RunFolder(run["run"]).answered())
    for number, (case, answers) in enumerate(answered):
        lines = cypher(query("browse/context"), run=run["run"], case=number)
        assert [line for (line,) in lines] == case.context
        stored = cypher(
            "MATCH (:LfcRun {id: $run})-->(:LfcCase {number: $n})-->(:LfcCheck)-->(a:LfcAnswer) "
            "WITH DISTINCT a ORDER BY a.number "
            "RETURN a.text, a.label, a.probability, a.answer, [(a)-[:ABOUT]->(f) | f.name]",
            run=run["run"],
            n=number,
        )
        assert [row[:4] for row in stored] == [
            [q.text, q.label, p, p > 0.5]
            for q, p in zip(case.questions, answers.probabilities, strict=True)
        ]
        assert all(facts and all(fact in text for fact in facts) for text, *_, facts in stored)
    assert_facts_are_linked(cypher)
    assert (
        len(cypher(query("browse/inconsistent_facts"), run=run["run"])) == run["inconsistent"] > 0
    )
    assert {row[3]: row[4:6] for row in cypher(query("browse/runs"))} == {
        name: [family["accuracy"], family["consistency"]]
        for name, family in run["families"].items()
    }


def test_the_link_opens_on_inconsistent_checks_and_has_no_password(cypher, server, run):
    arguments = parse_qs(urlsplit(run["browser"]).query)
    rows = cypher(arguments["arg"][0])
    assert {(check["consistent"], check["run"]) for check, *_ in rows} == {(False, run["run"])}
    assert arguments["connectURL"] == [server.uri.replace("//", "//neo4j@")]
    saved = "".join(path.read_text() for path in RunFolder(run["run"]).path.iterdir())
    assert server.password not in saved + str(run)


def test_no_annotation_becomes_an_edge_or_reaches_a_context(cypher, label, tiny_model):
    before = stored_cases("neo4j", "g", cases=100, hops=3, context_tokens=5000)
    for _ in range(2):
        result = command("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 6)
        assert "Neo4j Browser" in result.stdout
    assert_facts_are_linked(cypher)
    assert cypher(f"MATCH (:{label})-[r]->() RETURN count(r)") == [[len(TRIPLES)]]
    assert stored_cases("neo4j", "g", cases=100, hops=3, context_tokens=5000) == before


def test_runs_keep_their_links_when_the_graph_changes(cypher, run, tmp_path):
    rows = cypher(query("browse/inconsistent_facts"), run=run["run"])
    gone = cypher(LINKS)[0][0]
    former = "MATCH (e:LfcFormerEntity) RETURN e.id"
    for triples in [t for t in TRIPLES if gone not in t], TRIPLES:
        label = output("kgload", "import", write_table(tmp_path / "g.csv", triples))["label"]
        assert_facts_are_linked(cypher)
        assert cypher(query("browse/inconsistent_facts"), run=run["run"]) == rows
        elsewhere = cypher(f"MATCH (:LfcFact)-->(e) WHERE NOT e:{label} RETURN DISTINCT e.id")
        assert elsewhere == cypher(former) == ([] if triples is TRIPLES else [[gone]])


def test_dropping_a_graph_takes_its_annotations_and_no_others(cypher, run, tmp_path, tiny_model):
    alone = snapshot(cypher)
    output("kgload", "import", tmp_path / "g.csv", "--name", "other")
    other = output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 6)
    output("kgload", "drop", "other")
    assert snapshot(cypher) == alone
    assert len(list(RunFolder(other["run"]).answered())) == 6


def test_a_suite_file_can_annotate_its_graph(cypher, label, tmp_path, tiny_model):
    suite = tmp_path / "suite.jsonl"
    output("lfc", "build", "--cases", 2, "-o", suite)
    words = "lfc", "run", "--suite", suite, "--store", "neo4j", "--model", tiny_model
    output(*words)
    assert_facts_are_linked(cypher)
    output("kgload", "drop", "g")
    assert "no graph 'g'" in refusal(*words)


def test_a_users_notes_on_annotations_outlive_a_drop(cypher, run):
    cypher("MATCH (c:LfcCheck) WITH c LIMIT 1 SET c.note = 'reviewed'")
    cypher("MATCH (f:LfcFact) WITH f LIMIT 1 CREATE (:Note)-[:ABOUT]->(f)")
    output("kgload", "drop", "g")
    assert sorted(cypher("MATCH (n) RETURN labels(n)[0]")) == [["LfcCheck"], ["LfcFact"], ["Note"]]
