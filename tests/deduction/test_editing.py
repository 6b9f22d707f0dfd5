"""Closure from a graph, and `lfc edit`."""

import json
from itertools import product
from random import Random

import pytest

from kgload.edges import HUB
from kgload.rules.edge_index import Fact
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.editing.consequences import Consequences, Edit
from lfc.editing.probes import unrelated
from lfc.editing.run import changes
from lfc.editing.world import World
from tests.helpers import HOSTILE, command, exported, graph_of, output, refusal, write_table

PEOPLE = range(24)
TRIPLES = [
    *((f"p{n}", "spouse", f"p{n ^ 1}") for n in PEOPLE),
    *((f"p{n}", "born in", f"t{n % 12}") for n in PEOPLE),
    *((f"t{n % 12}", "birthplace of", f"p{n}") for n in PEOPLE),
    *((f"t{n}", "country", f"c{n % 3}") for n in range(12)),
    *((f"p{n}", "nationality", f"c{n % 3}") for n in PEOPLE),
    *((f"p{n}", "likes", f"p{(n + step) % 24}") for n in PEOPLE for step in (2, 5)),
]
RULE_COLUMNS = "rule", "relation", "then", "gives", "confidence"


def derived(triples, edits, rules, hops=1):
    graph = graph_of(triples)
    found = Consequences(World(graph), RuleSet(graph, rules, mine=False))
    ends = [[n for (n,) in graph.find("id", [s, o])] for s, _, o, _ in edits]
    found.follow([Edit(Fact(s, e[1], o), e[3]) for e, (s, o) in zip(edits, ends, strict=True)])
    found.compose(hops, 10**6, 0)
    return {claim.path: claim.verdict for claim in changes(found.graph)}


@pytest.fixture
def edit(tmp_path):
    output("kgload", "import", write_table(tmp_path / "g.csv", TRIPLES), "--store", "local")

    def words(*rows, rules=()):
        edits = write_table(tmp_path / "e.csv", rows, ["subject", "relation", "object", "label"])
        declared = ["--rules", write_table(tmp_path / "r.csv", rules, RULE_COLUMNS)]
        return "lfc", "edit", edits, *declared * bool(rules)

    return words


def changed(*words):
    claims = output(*words, "--no-train", "--hops", 1)["claims"]
    return {f"{'-+'[c['verdict']]}{c['text']}" for c in claims if c["verdict"] != c["stored"]}


def test_mining_finds_each_kind_with_its_confidence():
    get_rules = RuleSet(graph_of(TRIPLES), min_mined_confidence=0.9).get_rules
    found = {rule.text: rule.confidence for rule in get_rules("born in")}
    texts = "single-valued: born in", "inverse: born in gives birthplace of"
    assert found == dict.fromkeys(
        [*texts, "chain: born in, then country, gives nationality"], 24 / 25
    )
    assert Rule("symmetric", "spouse", "", "spouse", 24 / 25) in get_rules("spouse")
    assert not {rule.kind for rule in get_rules("likes")} - {"chain"}


def test_mined_rules_carry_an_edit_and_retract_what_is_against_it(edit):
    assert changed(*edit(("p0", "born in", "t1", ""))) == {
        *("+p0 | born in | t1", "+t1 | birthplace of | p0", "+p0 | nationality | c1"),
        *("-p0 | born in | t0", "-t0 | birthplace of | p0", "-p0 | nationality | c0"),
    }
    assert changed(*edit(("p0", "spouse", "p1", "false"))) == {
        "-p0 | spouse | p1",
        "-p1 | spouse | p0",
    }
    assert "+p12 | nationality | c2" in changed(*edit(("t0", "country", "c2", "")))
    assert changed(*edit(("p0", "born in", "t1", "")), "--no-mine") == {"+p0 | born in | t1"}


def test_an_edit_does_not_spread_among_neighbours(tmp_path):
    edits = write_table(tmp_path / "e.csv", [("Spain", "continent", "Asia")])
    assert changed("lfc", "edit", edits) == {
        "+Spain | continent | Asia",
        "-Spain | continent | Europe",
    }


def test_many_edits_do_not_wear_down_a_stored_fact():
    stored = [("ru", "continent", "eu"), ("ru", "continent", "as")]
    stored += [(f"town{n}", "is", "town") for n in range(20)]
    rules = [Rule("chain", "in", "continent", "continent", 0.99)]
    rules += [Rule("single-valued", "continent", confidence=0.98)]
    assert all(derived(stored, [(f"town{n}", "in", "ru", True) for n in range(20)], rules).values())


def test_rules_stored_with_the_graph_apply_to_an_edit(edit, tmp_path):
    rules = [("asymmetric", "likes", "", "", ""), ("subproperty", "likes", "", "knows", "")]
    output("kgload", "rules", "g", write_table(tmp_path / "stored.csv", rules, RULE_COLUMNS))
    assert changed(*edit(("p2", "likes", "p0", "")), "--no-mine") == {
        "+p2 | likes | p0",
        "+p2 | knows | p0",
        "-p0 | likes | p2",
    }


def test_retraction_also_retracts_a_stored_subproperty():
    triples = [("a", "directs", "b"), ("a", "works on", "b")]
    rules = [Rule("subproperty", "directs", gives="works on")]
    assert derived(triples, [(*triples[1], False)], rules) == dict.fromkeys(triples, False)


def test_a_rule_that_edits_break_is_listed(edit):
    words = edit(("t0", "country", "c1", ""), ("t0", "country", "c2", ""))
    assert "t0 | country | c1 contradicts t0 | country | c2" in command(*words, "--no-train").stdout


def test_declared_rules_beat_mined_ones_and_may_give_new_relations(edit):
    rules = [("Inverse", "likes", "", "liked by", "0.8"), ("single valued", "spouse", "", "", "0")]
    found = changed(*edit(("p0", "likes", "p9", ""), ("p0", "spouse", "p2", ""), rules=rules))
    assert {"+p9 | liked by | p0", "+p2 | spouse | p0"} <= found
    assert "-p0 | spouse | p1" not in found


@pytest.mark.parametrize("seed", range(15))
def test_additions_and_paths_agree_with_brute_force(seed):
    rng, entities = Random(seed), "abcdef"
    possible = [t for t in product(entities, "rstu", entities) if t[0] != t[2]]
    stored = {*rng.sample(possible, 10), *((e, "v", "z") for e in entities)}
    new = set(rng.sample(sorted(set(possible) - stored), 2))
    rules = [
        Rule("chain", "r", "s", "t"),
        Rule("inverse", "t", "", "u"),
        Rule("chain", "u", "r", "s"),
    ]
    found = derived(sorted(stored), [(*fact, True) for fact in sorted(new)], rules, hops=3)

    for _ in range(len(possible)):
        given = {(o, "u", s) for s, r, o in new if r == "t"} | {
            (one[0], rule.gives, other[2])
            for rule, one, other in product(rules, stored | new, stored | new)
            if (one[1], other[1], one[2]) == (rule.relation, rule.then, other[0])
            and {one, other} & new
            and one[0] != other[2]
        }
        if given <= stored | new:
            break
        new |= given - stored
    every = stored | new
    sole = [f for f in every if sum(other[:2] == f[:2] for other in every) == 1]
    paths = {
        (steps[0][0], *(step[1] for step in steps), steps[-1][2])
        for length in (2, 3)
        for steps in product(sole, repeat=length)
        if all(a[2] == b[0] for a, b in zip(steps, steps[1:], strict=False))  # noqa: RUF007
        and len({steps[0][0], *(step[2] for step in steps)}) > length
        and new.intersection(steps)
    }
    assert found == dict.fromkeys(new | paths, True)


def test_a_hubs_old_value_is_retracted_though_its_sample_lacks_it():
    triples = [("hub", f"r{n}", f"old{n}") for n in range(2 * HUB)]
    edits = [("hub", f"r{n}", "old99", True) for n in range(20)]
    found = derived(triples, edits, [Rule("single-valued", f"r{n}") for n in range(20)])
    assert {path for path, true in found.items() if not true} == set(triples[:20])


def test_probes_have_one_answer_and_are_apart_from_the_edit():
    probes = unrelated(graph_of(TRIPLES), {"p0", "t0"}, 40, 0)
    assert len(probes) == 40
    assert set(probes) <= set(TRIPLES)
    assert not {"p0", "t0", "likes", "birthplace of"} & {part for p in probes for part in p[:2]}


def test_an_adapter_is_trained_and_the_graph_stays(edit, tiny_model, tmp_path):
    before, folder = exported("local"), tmp_path / "out"
    words = *edit(("p0", "born in", HOSTILE[9], "")), "--new-entities", "--model", tiny_model
    text = command(*words, "-o", folder, "--epochs", 1, "--probes", 3).stdout
    assert "- t0 | birthplace of | p0  [inverse: birthplace of gives born in; 0.96]" in text
    assert "Of 3 unrelated facts" in text
    rows = map(json.loads, (folder / "examples.jsonl").read_text().splitlines())
    taught = {(row["prompt"].rpartition("\n")[2], row["reply"]) for row in rows}
    assert {
        ("p0 | born in | t0", "No"),
        (f"p0 | born in | {HOSTILE[9].replace('|', '¦')}", "Yes"),
    } <= taught
    assert any(
        "spouse" in prompt and "p1" in prompt and "im_end" in reply for prompt, reply in taught
    )
    assert (folder / "adapter/adapter_model.safetensors").exists()
    assert exported("local") == before


@pytest.mark.parametrize(
    ("rows", "rules", "cause"),
    [
        ([("p0", "born in", "t99", "")], [], "line 2: The graph 'g' has no entity 't99'"),
        ([("p0", "bron in", "t1", "")], [], "no relation 'bron in'"),
        ([("p0", "likes", "p1", ""), ("p0", "likes", "p1", "no")], [], "true and false"),
        (
            [("p0", "likes", "p1", ""), ("p0", "likes", "p3", "")],
            [("single-valued", "likes", "", "", "")],
            '"p0 | likes | p1" and "p0 | likes | p3"',
        ),
        ([("p0", "likes", "p1", "")], [("chain", "likes", "", "x", "")], "the then is missing"),
        ([("p0", "likes", "p1", "")], [("reflexive", "likes", "", "", "")], "none of the rules"),
        ([("p0", "likes", "p1", "")], [("symmetric", "likes", "", "", "90")], "from 0 to 1"),
    ],
)
def test_refusals(edit, rows, rules, cause):
    assert cause in refusal(*edit(*rows, rules=rules), "--no-train")
