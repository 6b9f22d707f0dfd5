"""No negative is true in meaning, and a user's statement gets no label that is in doubt."""

from itertools import combinations, pairwise
from random import Random

import pytest

from kgload.edges import HUB
from kgload.errors import LfcError
from kgload.library import open_graph, open_store
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.editing.probes import sample_negatives
from lfc.results.metrics import measure
from lfc.soundness.doubts import DoubtFinder
from tests.helpers import answers_of, cases_of, graph_of, output, random_triples, write_table
from tests.seeded_graphs import (
    TRUE_RULES,
    compute_closure,
    generate_hierarchy,
    generate_siblings,
    generate_triples,
)

MARRIAGES = [(f"person {2 * n}", "married to", f"person {2 * n + 1}") for n in range(40)]
MEMBERSHIPS = [(f"person {n}", "works with", f"team {n % 8}") for n in range(40)]


def split_line(text):
    return tuple(text.split(" | "))


def list_negatives(cases):
    return [atom for case in cases for atom in case.atoms if not atom.label]


def get_negative_lines(graph, **settings):
    cases = cases_of(graph, **{"cases": 10_000, "split": "all"} | settings)
    assert cases
    return {split_line(atom.text) for atom in list_negatives(cases)}


@pytest.mark.parametrize("seed", range(3))
def test_hard_negatives_are_false_under_undeclared_rules(seed):
    triples = generate_triples(seed)
    cases = cases_of(graph_of(triples), cases=len(triples), split="all", seed=seed)
    negatives = list_negatives(cases)
    assert len(cases) == len(triples)
    assert not {split_line(atom.text) for atom in negatives} & compute_closure(triples, TRUE_RULES)
    assert sum(atom.source != "random" for atom in negatives) > 0.95 * len(negatives)
    metrics = measure((case, answers_of(case, lambda _: True)) for case in cases)
    assert metrics.families["simple"].name_matching.accuracy < 0.53


@pytest.mark.parametrize(
    "triples",
    [
        generate_hierarchy(0, 6),
        generate_hierarchy(1, 30),
        generate_hierarchy(2, 300),
        generate_hierarchy(3, 100, both_ways=0.5),
        generate_hierarchy(4, 100, both_ways=0.85),
        generate_siblings(0, [7, 3]),
        generate_siblings(1, [70, 70, 70]),
        generate_siblings(2, [25, 25, 25, 25], both_ways=True),
    ],
)
def test_negatives_are_false_when_transitivity_combines_with_an_inverse(triples):
    assert not get_negative_lines(graph_of(triples)) & compute_closure(triples, TRUE_RULES)


@pytest.mark.parametrize(("size", "edge_count"), [(30, 300), (60, 1200), (100, 2000)])
def test_dense_network_still_has_hard_negatives(size, edge_count):
    pairs = Random(0).sample(list(combinations(range(size), 2)), edge_count)
    oriented = (pair[:: 1 if sum(pair) % 2 else -1] for pair in pairs)
    triples = [(f"p{a}", "knows", f"p{b}") for a, b in oriented]
    cases = cases_of(graph_of(triples), cases=100, split="all")
    negatives = list_negatives(cases)
    assert len(cases) == 100
    assert sum(atom.source != "random" for atom in negatives) > 0.9 * len(negatives)
    assert not {split_line(atom.text)[::-1] for atom in negatives} & set(triples)


def test_doubt_names_the_undeclared_rule(tmp_path):
    triples = [("a", "part of", "b"), ("b", "part of", "c"), ("x", "contains", "y")]
    graph = graph_of(triples, rules=[Rule("inverse", "contains", gives="part of")])
    with pytest.raises(LfcError, match="'transitive: part of'"):
        get_labels(graph, tmp_path, [("a", "part of", "c")])


def test_random_negatives_are_false_under_undeclared_rules():
    triples = generate_triples(3)
    negatives = get_negative_lines(graph_of(triples), negatives="random")
    assert not negatives & compute_closure(triples, TRUE_RULES)


@pytest.mark.parametrize(
    "triples", [generate_triples(0), generate_triples(1), generate_hierarchy(0, 900)]
)
def test_first_order_negatives_need_the_join_and_are_false(triples):
    truth = compute_closure(triples, TRUE_RULES)
    cases = cases_of(graph_of(triples), families=["first-order"], cases=200, split="all")
    assert len(cases) == 200
    for case in cases:
        atoms = {atom.name: split_line(atom.text) for atom in case.atoms}
        start, first, _ = atoms["p"]
        _, second, end = atoms["q'"]
        assert any(split_line(line)[1:] == (second, end) for line in case.context)
        middles = (fact[2] for fact in truth if fact[:2] == (start, first) and fact[2] != start)
        assert not any((middle, second, end) in truth for middle in middles)
    result = measure((case, answers_of(case, lambda q: q.label)) for case in cases)
    assert result.families["first-order"].no_join.accuracy == 0.5


def test_false_end_belongs_to_a_whole_chain_from_another_start():
    triples = [(f"person {n}", "born in", f"town {n % 20}") for n in range(60)]
    triples += [(f"town {n}", "country", f"country {n % 10}") for n in range(20)]
    cases = cases_of(graph_of(triples), families=["first-order"], cases=40, split="all")
    assert len(cases) == 40
    for case in cases:
        lines = list(map(split_line, case.context))
        false_end = split_line(case.atoms[3].text)[2]
        towns = {town for town, _, country in lines if country == false_end}
        assert any(line[1] == "born in" and line[2] in towns for line in lines)


def test_no_join_baseline_exposes_random_negatives():
    graph = graph_of(generate_triples(0))
    families = ["simple", "first-order"]
    cases = cases_of(graph, families=families, negatives="random", cases=100, context_tokens=100)
    result = measure((case, answers_of(case, lambda q: q.label)) for case in cases)
    assert result.families["first-order"].no_join.accuracy > 0.8
    assert result.families["simple"].no_join is None


def test_reverse_is_a_negative_only_with_evidence_of_direction():
    reverses = {triple[::-1] for triple in MARRIAGES}
    assert not get_negative_lines(graph_of(MARRIAGES)) & reverses
    declared = graph_of(MARRIAGES, rules=[Rule("asymmetric", "married to")])
    assert get_negative_lines(declared) & reverses
    attributes = [(s, "job", f"job {n % 3}") for n, (s, _, _) in enumerate(MARRIAGES)]
    attributes += [(o, "degree", f"degree {n % 3}") for n, (_, _, o) in enumerate(MARRIAGES)]
    assert not get_negative_lines(graph_of(MARRIAGES + attributes)) & reverses
    sizes = [(f"team {n}", "size", f"size {n % 2}") for n in range(8)]
    jobs = [(s, "job", f"job {n % 3}") for n, (s, _, _) in enumerate(MEMBERSHIPS)]
    negatives = get_negative_lines(graph_of(MEMBERSHIPS + sizes + jobs))
    assert negatives & {triple[::-1] for triple in MEMBERSHIPS}


@pytest.mark.parametrize(("object_type", "has_direction"), [("Person", False), ("Team", True)])
def test_types_decide_whether_a_relation_has_a_direction(object_type, has_direction):
    types = {s: "Person" for s, _, _ in MEMBERSHIPS} | {o: object_type for _, _, o in MEMBERSHIPS}
    negatives = get_negative_lines(graph_of(MEMBERSHIPS, types=types))
    assert bool(negatives & {triple[::-1] for triple in MEMBERSHIPS}) == has_direction


def test_transitive_path_is_followed_beyond_the_context_and_through_a_hub():
    triples = [(f"{c}{n}", "in", f"{c}{n + 1}") for c in "ab" for n in range(30)]
    triples += [("a15", "knows", f"spoke {n}") for n in range(5 * HUB)]
    negatives = get_negative_lines(graph_of(triples), relation=["in"], negatives="random")
    assert not negatives & compute_closure(triples, [Rule("transitive", "in")])


@pytest.mark.parametrize("settings", [{}, {"hops": 3, "context_tokens": 4000}])
def test_context_has_no_path_to_a_negative_in_a_cyclic_graph(settings):
    names = {f"e{n}": f"name {n % 70}" for n in range(90)}
    graph = graph_of(random_triples(0, entities=90, triples=500), names)
    for case in cases_of(graph, cases=60, split="all", **settings):
        lines = list(map(split_line, case.context))
        for subject, relation, object in (split_line(a.text) for a in list_negatives([case])):
            reached = {subject}
            for _ in lines:
                reached |= {o for s, r, o in lines if r == relation and s in reached}
            assert object not in reached


def test_exceptions_to_mined_and_declared_rules_are_not_negatives():
    triples = [(f"town {n}", "country", f"country {n % 3}") for n in range(9)]
    triples += [(f"p{n}", "born in", f"town {n % 9}") for n in range(45)]
    triples += [(f"p{n}", "citizen of", f"union {n % 2}") for n in range(45)]
    citizens = [(f"p{n}", "citizen of", f"country {n % 3}") for n in range(45)]
    chain = Rule("chain", "born in", "country", "citizen of")
    assert get_negative_lines(graph_of(triples + citizens[:9])) & set(citizens)
    assert not get_negative_lines(graph_of(triples + citizens[:9], rules=[chain])) & set(citizens)
    assert not get_negative_lines(graph_of(triples + citizens[:30])) & set(citizens)


def test_turning_transitivity_off_admits_two_step_negatives():
    triples = [(f"{c}{n}", "follows", f"{c}{n + 1}") for c in "ab" for n in range(30)]
    two_steps = {(first[0], "follows", second[2]) for first, second in pairwise(triples)}
    rules = [Rule("transitive", "follows", confidence=0), Rule("asymmetric", "follows")]
    assert get_negative_lines(graph_of(triples, rules=rules), negatives="random") & two_steps


def test_replayed_negatives_of_an_edit_are_sound():
    triples = generate_triples(0)
    lines = Random(0).sample(triples, 600)
    negatives = sample_negatives(lines, DoubtFinder(RuleSet(graph_of(triples)), strict=True), 0)
    assert len(negatives) > 500
    assert not set(negatives.values()) & compute_closure(triples, TRUE_RULES)


def get_labels(graph, tmp_path, statements):
    """Return the labels of those `statements` that are scored as rows of --facts."""
    path = write_table(tmp_path / "facts.csv", statements)
    cases = cases_of(graph, facts=path, context_tokens=200)
    return {split_line(case.atoms[0].text): case.atoms[0].label for case in cases}


def test_users_statements_are_true_by_declared_rules_and_never_wrongly_false(tmp_path):
    triples = generate_triples(1, person_count=48)
    truth = compute_closure(triples, TRUE_RULES)
    derived = sorted(fact for fact in truth - set(triples) if fact[0] != fact[2])
    false = [("person 1", "born in", f"place {n}") for n in (11, 12)]
    expected_false = {fact: False for fact in false if fact not in truth}
    statements = derived + list(expected_false)
    labels = get_labels(graph_of(triples, rules=TRUE_RULES), tmp_path, statements)
    assert labels == dict.fromkeys(derived, True) | expected_false
    labels = get_labels(graph_of(triples), tmp_path, statements)
    assert labels == expected_false


def test_file_of_only_unsettled_rows_is_rejected(tmp_path):
    with pytest.raises(LfcError, match=r"line 2.*'symmetric: married to'"):
        get_labels(graph_of(MARRIAGES), tmp_path, [MARRIAGES[0][::-1]])


def test_check_applies_owl_declarations_and_reports_doubts(tmp_path, tiny_model):
    path = tmp_path / "g.ttl"
    path.write_text(
        "@prefix : <http://example.com/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
        ":within a owl:TransitiveProperty . :twin a owl:SymmetricProperty .\n"
        ":Desk :within :Room . :Room :within :House . :Kim :twin :Lee . :Kim :knows :Max .\n"
    )
    output("kgload", "import", path, "--store", "local")

    def check(formula):
        return output("lfc", "check", formula, "--model", tiny_model)

    verdict = check("within(Desk, House) and twin(Lee, Kim)")
    assert verdict["truth"] is True
    assert verdict["evidence"] == [
        "Desk | within | Room",
        "Room | within | House",
        "Kim | twin | Lee",
    ]
    verdict = check("knows(Max, Kim) or knows(Kim, Desk)")
    assert [part["truth"] for part in (verdict, *verdict["atoms"])] == [None, None, False]
    assert verdict["doubts"] == {"Max | knows | Kim": "symmetric: knows"}


def test_plainly_false_statements_about_the_example_graph_stay_false(tmp_path):
    statements = [
        ("France", "capital", "Lyon"),
        ("Paris", "capital", "France"),
        ("France", "borders", "Poland"),
        ("France", "borders", "Lyon"),
        ("Lyon", "country", "Spain"),
        ("Spain", "continent", "Asia"),
    ]
    with open_store("local") as store:
        assert get_labels(open_graph(store), tmp_path, statements) == dict.fromkeys(
            statements, False
        )
