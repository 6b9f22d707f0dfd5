"""Annotations leave an attached graph's traversals as they were, and its views still work."""

import pytest

import lfc
from kgload.library import open_graph, open_store
from kgload.stores.neo4j.queries import query
from lfc.annotations.claims import annotate_claims
from lfc.deduction.claims import Claim, Claims, Link
from lfc.deduction.verdicts import judge
from tests.helpers import cases_of, erring, output, random_triples, saved_run
from tests.server.traversals import get_traversal_results

TRIPLES = sorted({(s, r.rpartition("/")[2].upper(), o) for s, r, o in random_triples(1, 40, 90)})


def create_user_graph(cypher, triples):
    cypher(
        "UNWIND $triples AS triple "
        "MERGE (s:Person {name: triple[0]}) MERGE (o:Person {name: triple[2]}) "
        "CREATE (s)-[:$(triple[1]) {since: 1999}]->(o)",
        triples=triples,
    )


@pytest.fixture
def cases(cypher):
    create_user_graph(cypher, TRIPLES)
    output("kgload", "attach", "g")
    with open_store("neo4j") as store:
        return cases_of(open_graph(store, "g"), cases=8, split="all")


def get_view(cypher, name, **parameters):
    defaults = dict.fromkeys(["run", "before", "case", "check"])
    return cypher(query(f"browse/{name}"), **defaults | parameters)


def get_drawn_names(cypher, **parameters):
    paths = get_view(cypher, "check", **parameters)
    return {path.end_node["name"] for (path,) in paths if "Person" in path.end_node.labels}


def test_annotating_changes_no_traversal_property_or_label(cypher, cases, tiny_model):
    expected = get_traversal_results(cypher)
    assert all(expected.values())

    lfc.annotate(saved_run(cases, erring(0, 0.5)))
    output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 3, "--split", "all")
    claims = Claims(
        [Claim("e0", trusted=True, probability=0.9), Claim("e1", 1, probability=0.8)],
        [Link("contradicts", (0,), 1, "model")],
    )
    judge(claims)
    with open_store("neo4j") as store:
        annotate_claims(store, claims, "edit", open_graph(store, "g").info)

    for label in "LfcTrue", "LfcFalse", "LfcTally", "LfcClaim":
        assert cypher("MATCH (n:$($label)) RETURN count(n) > 0", label=label) == [[True]]
    assert get_traversal_results(cypher) == expected
    cypher("MATCH (:Person)-[r]->(:Person) DELETE r")
    cypher("MATCH (person:Person) DELETE person")  # It fails if a relationship is left.


def test_views_find_the_users_nodes(cypher, cases):
    lfc.annotate(saved_run(cases, erring(0, 0)))
    run = lfc.annotate(saved_run(cases, lambda _: False, name="other")).id
    for name in "inconsistent_checks", "inconsistent_facts", "check_with_context", "context":
        assert get_view(cypher, name)
    assert {row[0] for row in get_view(cypher, "fixed_and_broke")} == {"broke"}
    assert all(row[0] == row[-1] for row in get_view(cypher, "worst_entities"))
    simple_check = [check.family for check in cases[0].checks].index("simple")
    expected_names = {name for atom in cases[0].atoms[:2] for name in atom.ids[::2]}
    assert get_drawn_names(cypher, run=run, case=0, check=simple_check) == expected_names

    lfc.remove_run(lfc.runs("neo4j")[1]["run"])
    true_atoms = {atom.text: atom for case in cases for atom in case.atoms if atom.label}
    assert {row[0] for row in get_view(cypher, "rejected_facts")} == true_atoms.keys()
    removed = true_atoms.popitem()[1]
    cypher(
        "MATCH ({name: $t[0]})-[r]->({name: $t[2]}) WHERE type(r) = $t[1] DELETE r", t=removed.ids
    )
    assert {row[0] for row in get_view(cypher, "rejected_facts")} == true_atoms.keys()


def test_views_ignore_reused_element_ids_until_the_next_annotation(cypher, cases):
    run = lfc.annotate(saved_run(cases, lambda _: False)).id
    expected = get_drawn_names(cypher), get_view(cypher, "rejected_facts")
    assert all(expected)
    # To a view, this is the same as new nodes under the element ids of deleted ones.
    cypher("MATCH (person:Person) SET person.name = 'other ' + person.name")
    assert (get_drawn_names(cypher), get_view(cypher, "rejected_facts")) == (set(), [])

    cypher("MATCH (person:Person) DETACH DELETE person")
    create_user_graph(cypher, TRIPLES[::-1])
    lfc.annotate(run)
    assert (get_drawn_names(cypher), get_view(cypher, "rejected_facts")) == expected
