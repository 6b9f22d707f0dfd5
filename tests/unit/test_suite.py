"""Suites from seeded random graphs, against plain sets of lines."""

import json
import random

import pytest

from kgload.errors import LfcError
from kgload.rules.rule import Rule
from lfc.models.tokenizer import Tokenizer
from lfc.settings import DEFAULT_MODEL
from lfc.suite import build
from lfc.suite.file import read_suite, write_suite
from lfc.suite.splits import split_of
from tests.helpers import HOSTILE, WordCounter, cases_of, graph_of, random_triples

SEEDS = range(4)
NAMES = {f"e{n}": f"name {n % 45}" for n in range(60)}  # Some entities are namesakes.


def line(triple):
    return NAMES[triple[0]], triple[1].rpartition("/")[2], NAMES[triple[2]]


def parts(text):
    return tuple(text.split(" | "))


def asked(cases):
    return [[(question.text, question.label) for question in case.questions] for case in cases]


@pytest.mark.parametrize("negatives", ["hard", "random"])
@pytest.mark.parametrize("seed", SEEDS)
def test_labels_are_right_for_the_text(seed, negatives):
    triples = random_triples(seed)
    true = set(map(line, triples))
    cases = cases_of(graph_of(triples, NAMES), cases=300, split="all", negatives=negatives)
    assert len(cases) == 300
    for case in cases:
        assert len(set(case.context)) == len(case.context)
        assert set(map(parts, case.context)) <= true
        assert len({question.text for question in case.questions}) == len(case.questions) == 16
        for question in case.questions:
            code = question.text
            for atom in sorted(case.atoms, key=lambda atom: -len(atom.text)):
                code = code.replace(atom.text, str(parts(atom.text) in true))
            code = code.replace("AND", "and").replace("OR", "or").replace("NOT", "not")
            assert question.label == question.supported == eval(code)
        for atom in case.atoms:
            assert atom.label == (atom.text in case.context)
            if parts(atom.text)[1] == "near" and not atom.label:
                assert parts(atom.text)[::-1] not in true


@pytest.mark.parametrize("tokens", [40, 1000])
@pytest.mark.parametrize("seed", SEEDS)
def test_hard_twins_recombine_the_context(seed, tokens):
    triples = random_triples(seed, entities=400, triples=1500)
    graph = graph_of(triples, rules=[Rule("asymmetric", r) for r in ("/a/x/owns", "/b/visits")])
    cases = cases_of(graph, cases=100, context_tokens=tokens)
    for case in cases:
        seen = {part for text in case.context for part in parts(text)}
        for fact, twin in zip(case.atoms[::2], case.atoms[1::2], strict=True):
            one, other = parts(fact.text), parts(twin.text)
            assert seen >= set(other)
            assert other == one[::-1] or sum(map(str.__ne__, one, other, strict=True)) == 1
    sources = {atom.source for case in cases for atom in case.atoms}
    assert sources == {"graph", "subject", "relation", "object", "reversed"}


def test_random_twins_swap_in_an_object_of_the_same_type():
    triples = [(f"p{n}", r, f"{r}{n % 9}") for n in range(50) for r in ("city", "job")]
    for case in cases_of(graph_of(triples), negatives="random", split="all"):
        for fact, twin in zip(case.atoms[::2], case.atoms[1::2], strict=True):
            assert (twin.subject, twin.relation) == (fact.subject, fact.relation)
            assert twin.object != fact.object
            assert twin.object.startswith(fact.relation)


def test_context_without_a_sound_recombination_gains_a_donor():
    pairs = [(f"a{n}", "knows", f"b{n}") for n in range(9)]
    cases = cases_of(graph_of(pairs), families=("simple",), split="all")
    assert [case.atoms[1].source for case in cases] == ["object"] * 9
    for case in cases:
        fact, twin = case.atoms
        assert set(case.context) == {fact.text, f"a{twin.object[1:]} | knows | {twin.object}"}


def test_negative_is_random_if_no_donor_exists():
    triples = [(f"a{n}", f"r{n}", f"b{n}") for n in range(9)]
    cases = cases_of(graph_of(triples), families=("simple",), split="all")
    assert [case.atoms[1].source for case in cases] == ["random"] * 9


@pytest.mark.parametrize("split", ["train", "valid", "test"])
@pytest.mark.parametrize("seed", [0, 1])
def test_every_atom_is_in_the_split(split, seed):
    cases = cases_of(graph_of(random_triples(0)), cases=500, split=split, seed=seed)
    assert {split_of(atom.subject) for case in cases for atom in case.atoms} == {split}


def test_the_splits_have_their_shares_and_never_move():
    splits = [split_of(f"e{n}") for n in range(20_000)]
    shares = [splits.count(split) / len(splits) for split in ("train", "valid", "test")]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.01)
    assert [n for n in range(30) if splits[n] == "test"] == [0, 2, 7, 8, 10, 27]


def test_budget_hops_and_tokenizer_do_not_change_the_questions(tokenizer):
    graph = graph_of(random_triples(1))
    reference = asked(cases_of(graph))
    for change in {"context_tokens": 30}, {"context_tokens": 4000}, {"hops": 1}, {"hops": 3}:
        assert asked(cases_of(graph, **change)) == reference
    assert asked(cases_of(graph, tokenizer)) == reference
    assert asked(cases_of(graph, seed=1)) != reference


def test_fewer_cases_are_the_first_cases_in_any_batches(monkeypatch):
    graph = graph_of(random_triples(1))
    many = cases_of(graph, cases=40)
    monkeypatch.setattr(build, "LINES_A_BATCH", 500)
    assert cases_of(graph, cases=25, families=("or", "and", "not", "simple")) == many[:25]


def test_facts_are_drawn_once_and_share_an_entity():
    triples = random_triples(2)
    cases = cases_of(graph_of(triples), cases=10_000, split="all")
    assert (
        sorted((c.atoms[0].subject, c.atoms[0].relation, c.atoms[0].object) for c in cases)
        == triples
    )
    for p, _, q, _ in (case.atoms for case in cases):
        assert {p.subject, p.object} & {q.subject, q.object}


def test_facts_that_touch_nothing_are_paired_with_others():
    pairs = [(f"a{n}", "knows", f"b{n}") for n in range(10)]
    assert len(cases_of(graph_of(pairs), split="all")) == 10


@pytest.mark.parametrize("model", [DEFAULT_MODEL, "openai-community/gpt2", "google-t5/t5-small"])
def test_the_budget_is_filled_and_kept_by_real_tokenizers(model):
    tokenizer, rng = Tokenizer.load(model), random.Random(0)
    odd = [*HOSTILE, *"./()'-1é", "'s", "2000", "</s>", "\u0301", "x"]
    names = {f"e{n}": rng.choice(["", " "]).join(rng.choices(odd, k=3)) for n in range(60)}
    graph = graph_of(random_triples(3, triples=2000), names)
    for budget in 300, 1000:
        for case in cases_of(graph, tokenizer, context_tokens=budget, cases=100):
            (ids,) = tokenizer.encode([tokenizer.defuse("\n".join(case.context))])
            assert budget - 100 < len(ids) == case.tokens <= budget


def test_the_budget_holds_when_tokens_span_lines():
    class Spanning(WordCounter):
        def count(self, text):
            return super().count(text) + text.count("\n") ** 2 // 4

        def vocabulary(self):
            return ["\ne"]

    for case in cases_of(graph_of(random_triples(0)), Spanning(), context_tokens=100):
        assert Spanning().count("\n".join(case.context)) == case.tokens <= 100
        assert all(atom.supported for atom in case.atoms[::2])


def test_a_budget_too_small_for_the_facts():
    with pytest.raises(LfcError, match="Raise --context-tokens"):
        cases_of(graph_of(random_triples(0)), context_tokens=8)


def test_a_graph_too_small_for_a_family():
    graph = graph_of([("a", "r", "b")], rules=[Rule("asymmetric", "r")])
    assert len(cases_of(graph, families=("simple", "not"), split="all")) == 1
    with pytest.raises(LfcError, match="too small for and"):
        cases_of(graph, families=("and",), split="all")


def test_a_suite_file_reads_back_also_from_windows(tmp_path):
    cases, path = cases_of(graph_of(random_triples(0))), tmp_path / "suite.jsonl"
    write_suite(cases, path)
    assert list(read_suite(path)) == cases
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert list(read_suite(path)) == cases


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda case: case.update(format=2), "Upgrade lfc"),
        (lambda case: case.pop("context"), "context"),
        (lambda case: case["questions"].pop(), "question that the case lacks"),
        (lambda case: case["atoms"].pop(), "atom that the case lacks"),
        (lambda case: case["checks"].clear(), "nothing to score"),
        (lambda case: case["checks"][0].update(expected="a0 and"), "Cannot read the formula"),
    ],
)
def test_a_damaged_suite_is_refused_by_line(tmp_path, damage, message):
    path = tmp_path / "suite.jsonl"
    write_suite(cases_of(graph_of(random_triples(0)), cases=2), path)
    first, second = map(json.loads, path.read_text().splitlines())
    damage(second)
    path.write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    with pytest.raises(LfcError, match=f"line 2.*{message}"):
        list(read_suite(path))
