"""With one seed, both stores give the same suite."""

import random
import re

import neo4j
import pytest

from kgload.edges import HUB
from kgload.library import open_store
from kgload.stores.neo4j.queries import FOLDER, query
from lfc.suite.graph_cases import MIN_SNAPSHOT_CASES
from tests.helpers import HOSTILE, ROOT, output, random_triples, stored_cases, write_table
from tests.seeded_graphs import generate_triples

HUBS = [("e0", "/b/visits", f"n{n}") for n in range(3 * HUB)]
HUBS += [(f"n{n}", "/a/x/owns", "e1") for n in range(3 * HUB)]


def test_on_a_graph_with_hubs_namesakes_and_odd_names(cypher, tmp_path):
    rng = random.Random(0)
    triples = write_table(tmp_path / "g.csv", random_triples(0, 900, 9000) + HUBS)
    names = [(f"e{n}", f"{rng.choice(HOSTILE)} {n % 40}") for n in range(900)]
    names = write_table(tmp_path / "names.csv", names, ["id", "name"])
    label = output("kgload", "import", triples, "--names", names)["label"]
    cypher(f"MATCH (a:{label}), (b:{label} {{id: 'e5'}}) CREATE (a)-[:THEIRS]->(b)")
    for settings in (
        {"hops": 1, "split": "all"},
        {"hops": 2, "split": "all", "context_tokens": 3000},
        {"hops": 3, "negatives": "random"},
        {"seed": 7, "split": "train"},
        {"families": ["all"], "split": "all"},
        {"relation": ["likes"], "split": "train"},
        {"entity": ["e0", "e1", "e2"], "split": "all"},
    ):
        local = stored_cases("local", "g", cases=150, **settings)
        assert len(local) == 150
        assert stored_cases("neo4j", "g", cases=150, **settings) == local


def test_snapshot_keeps_numbers_types_and_rules_after_a_removal(cypher, tmp_path):
    triples = generate_triples(0)
    types = [(f"place {n}", "Place") for n in range(120)]
    types_path = write_table(tmp_path / "types.csv", types, ["id", "type"])
    output("kgload", "import", write_table(tmp_path / "g.csv", triples), "--types", types_path)
    removed = [triple for triple in triples if triple[0].startswith("part 1")]
    output("kgload", "remove", "g", write_table(tmp_path / "removed.csv", removed))
    rules = write_table(tmp_path / "r.csv", [("asymmetric", "reports to")], ["rule", "relation"])
    output("kgload", "rules", "g", rules)
    for negatives in "hard", "random":
        settings = {"cases": MIN_SNAPSHOT_CASES, "split": "all", "negatives": negatives}
        assert stored_cases("neo4j", "g", **settings) == stored_cases("local", "g", **settings)


def test_on_fb15k_before_and_after_a_run(cypher, public_data, tiny_model):
    output("kgload", "import", "fb15k")
    for copy in output("kgload", "info", "fb15k")["stores"].values():
        assert (copy["triples"], copy["entities"], copy["relations"]) == (592_213, 14_951, 1_345)
    label = copy["label"]
    assert cypher(f"MATCH (:{label})-[r]->() RETURN count(r), count(DISTINCT type(r))") == [
        [592_213, 1_345]
    ]

    local = stored_cases("local", "fb15k", cases=1000)
    assert stored_cases("neo4j", "fb15k", cases=1000) == local
    output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 30)
    assert stored_cases("neo4j", "fb15k", cases=1000) == local
    assert (
        stored_cases("neo4j", "fb15k", cases=MIN_SNAPSHOT_CASES - 1)
        == local[: MIN_SNAPSHOT_CASES - 1]
    )

    names = dict(
        line.split("\t")
        for line in (public_data / "fb15k/entity2text.txt").read_text().splitlines()
    )
    with open_store("local") as store:
        true = {
            f"{names[s]} | {r.rpartition('/')[2]} | {names[o]}".replace("_", " ")
            for chunk in store.open("fb15k").triples()
            for s, r, o in chunk.iter_rows()
        }
    true = {" ".join(line.split()) for line in true}
    assert all(atom.label == (atom.text in true) for case in local for atom in case.atoms)


@pytest.mark.parametrize(
    ("name", "steps"), [("rings", 1), ("rings", 2), ("outgoing", 0), ("incoming", 0)]
)
def test_the_work_on_a_hub_does_not_grow_with_it(cypher, server, tmp_path, name, steps):
    triples = write_table(tmp_path / "g.csv", [("a", "/b/visits", "e0"), *HUBS])
    label = output("kgload", "import", triples)["label"]
    numbers = [0, 1] if name != "incoming" else [2]  # a, e0 and e1, in the order of their ids.
    parameters = {"starts": numbers, "numbers": numbers, "steps": steps, "limit": 256}
    with neo4j.GraphDatabase.driver(server.uri, auth=("neo4j", server.password)) as driver:
        profile = driver.execute_query(
            f"PROFILE {query(f'read/{name}', label)}", parameters, relations={"/b/visits": 1}
        ).summary.profile

    def hits(step):
        return step["dbHits"] + sum(map(hits, step.get("children", [])))

    assert 0 < hits(profile) < 200


def test_every_query_is_valid_as_it_stands_and_has_a_use(cypher):
    source = "".join(
        p.read_text() for name in ("kgload", "lfc") for p in (ROOT / name).rglob("*.py")
    )
    for path in FOLDER.rglob("*.cypher"):
        for statement in path.read_text().removesuffix(";\n").split(";\n"):
            assert cypher(f"EXPLAIN {statement}") == []
        name = f"{path.parent.name}/{path.stem}"
        assert name in source or re.match("browse/|read/(outgoing|incoming)", name)
