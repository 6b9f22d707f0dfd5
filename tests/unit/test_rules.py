"""Inference and mining against brute force, and the file of rules."""

from itertools import product
from random import Random

import pytest

from kgload.errors import LfcError
from kgload.rules.edge_index import Fact
from kgload.rules.file import get_rule_table, read_rules
from kgload.rules.inference import BackwardChainer
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.logic.formula import evaluate, evaluate_partial
from lfc.logic.parser import parse
from tests.helpers import graph_of, write_table
from tests.seeded_graphs import compute_closure

ENTITIES = "abcdefg"
RELATIONS = "rst"
RULE_COLUMNS = "rule", "relation", "then", "gives", "confidence"


def sample_rule(rng):
    kind = rng.choice(["symmetric", "transitive", "inverse", "subproperty", "chain"])
    relation, then, gives = rng.choices(RELATIONS, k=3)
    return Rule(kind, relation, then if kind == "chain" else "", gives).normalize()


@pytest.mark.parametrize("seed", range(30))
def test_backward_chaining_agrees_with_brute_force(seed):
    rng = Random(seed)
    triples = rng.sample(list(product(ENTITIES, RELATIONS, ENTITIES)), 8)
    triples += [(entity, "is", "z") for entity in ENTITIES]
    rules = [sample_rule(rng) for _ in range(3)]
    truth = compute_closure(triples, rules)
    chainer = BackwardChainer(RuleSet(graph_of(triples)).edges, rules)
    for subject, relation, object in product(range(7), RELATIONS, range(7)):
        if subject != object:
            line = ENTITIES[subject], relation, ENTITIES[object]
            proof, _ = chainer.derive(Fact(subject, relation, object))
            assert bool(proof) == (line in truth)
            premises = [(ENTITIES[s], r, ENTITIES[o]) for s, r, o in proof or ()]
            assert set(premises) <= set(triples)
            assert not proof or line in compute_closure(premises, rules)


@pytest.mark.parametrize("seed", range(5))
def test_mined_chain_confidence_agrees_with_brute_force(seed):
    rng = Random(seed)
    first = [(f"a{n}", "r", f"b{rng.randrange(9)}") for n in range(60)]
    second = [(f"b{n}", "s", f"c{(n + offset) % 5}") for n in range(9) for offset in range(2)]
    paths = [(a, "t", c) for (a, _, x), (y, _, c) in product(first, second) if x == y]
    conclusions = rng.sample(paths, 70 + 10 * seed)
    rules = RuleSet(graph_of(first + second + conclusions)).get_mined_chain_rules("r")
    assert rules == [Rule("chain", "r", "s", "t", len(conclusions) / (len(paths) + 1))]


def test_declared_rule_overrides_a_mined_one():
    triples = [(f"a{n}", relation, f"b{n}") for n in range(19) for relation in ("/x/r", "/x/s")]
    turned_off = Rule("subproperty", "/x/r", gives="/x/s", confidence=0)
    texts = [rule.text for rule in RuleSet(graph_of(triples, rules=[turned_off])).list_rules()]
    assert texts == ["single-valued: r", "single-valued: s", "subproperty: s gives r"]


def test_rule_file_resolves_names_and_round_trips(tmp_path):
    graph = graph_of([("a", "/x/part_of", "b")])
    rows = [("Transitive", "part of", "", "", ""), ("inverse", "part_of", "", "has part", "0.8")]
    rules = read_rules(write_table(tmp_path / "r.csv", rows, RULE_COLUMNS), graph)
    assert rules == [
        Rule("transitive", "/x/part_of").normalize(),
        Rule("inverse", "/x/part_of", "", "has part", 0.8),
    ]
    get_rule_table(rules).write_ndjson(tmp_path / "r.jsonl")
    assert read_rules(tmp_path / "r.jsonl", graph) == rules


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("symmetric", "r", "", "", "1"), ("inverse", "r", "", "r", "0")], "line 3.*confidence"),
        ([("transitive", "r", "r", "", "")], "takes no 'then'"),
        ([("symmetric", "q", "", "", "")], "no relation 'q'"),
    ],
)
def test_invalid_rule_file_is_rejected(tmp_path, rows, cause):
    with pytest.raises(LfcError, match=cause):
        read_rules(write_table(tmp_path / "r.csv", rows, RULE_COLUMNS), graph_of([("a", "r", "b")]))


@pytest.mark.parametrize("text", ["a and (b or not c)", "(a implies b) iff c", "a or b or c"])
def test_partial_evaluation_agrees_with_all_completions(text):
    formula = parse(text)
    for values in product([True, False, None], repeat=3):
        choices = ([True, False] if value is None else [value] for value in values)
        results = {evaluate(formula, dict(zip("abc", c, strict=True))) for c in product(*choices)}
        expected = results.pop() if len(results) == 1 else None
        assert evaluate_partial(formula, dict(zip("abc", values, strict=True))) is expected
