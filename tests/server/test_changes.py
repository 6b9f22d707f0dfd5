import pytest

from kgload.edges import HUB
from kgload.errors import LfcError
from kgload.library import open_store
from tests.helpers import (
    HOSTILE,
    ROOT,
    cases_of,
    exported,
    kill_after,
    output,
    random_triples,
    refusal,
    restore,
    snapshot,
    stored_cases,
    write_table,
)

TRIPLES = random_triples(0)
SPOKES = [("e0", "/b/visits", f"n{n}") for n in range(HUB + 200)]
SPOKES += [(f"n{n}", "/a/x/owns", "e1") for n in range(HUB + 200)]
ODD = list(zip(HOSTILE, HOSTILE[::-1], HOSTILE[1:], strict=False))
STORES = ["local", "neo4j"]


@pytest.fixture
def apply(cypher, tmp_path):
    def apply(verb, triples, *words):
        return output("kgload", verb, "g", write_table(tmp_path / "change.csv", triples), *words)

    output("kgload", "import", write_table(tmp_path / "g.csv", TRIPLES))
    return apply


def test_both_stores_change_alike_as_hubs_come_and_go(apply, tmp_path):
    held = set(TRIPLES)
    types = write_table(tmp_path / "t.csv", [(f"n{n}", n % 3) for n in range(HUB)], ["id", "type"])
    for verb, triples in ("add", SPOKES + ODD), ("remove", SPOKES[::2] + TRIPLES[::3] + ODD[:5]):
        assert apply(verb, triples, "--types", types)["changed"] == ["neo4j", "local"]
        held = held.union(triples) if verb == "add" else held.difference(triples)
        assert sorted(exported("neo4j")) == sorted(exported("local")) == sorted(held)
        for settings in {}, {"negatives": "random"}:
            local, neo4j = (stored_cases(s, "g", cases=80, split="all", **settings) for s in STORES)
            assert neo4j == local


@pytest.mark.parametrize("direction", ["outgoing", "incoming"])
def test_both_stores_find_all_neighbors_of_a_hub(apply, direction):
    apply("add", SPOKES)
    relation_ids = {"/b/visits", "/a/x/owns"}
    hub_id, step = ("e0", 1) if direction == "outgoing" else ("e1", -1)
    edges = [triple[::step] for triple in {*TRIPLES, *SPOKES} if triple[1] in relation_ids]
    expected = [end for start, _, end in edges if start == hub_id]
    assert len(expected) > HUB
    for store_name in STORES:
        with open_store(store_name) as store:
            graph = store.open("g")
            (hub,), *neighbors = graph.find("id", [hub_id, *set(expected)])
            relations = [n for n, r in enumerate(graph.relations) if r.id in relation_ids]
            actual = graph.find_neighbors(hub, relations, direction, len(expected))
            assert actual == sorted(number for (number,) in neighbors)
            assert graph.find_neighbors(hub, relations, direction, len(expected) - 1) is None
            assert graph.find_neighbors(hub, [], direction, 5) == []


def test_runs_keep_their_version_and_their_links(cypher, apply, tiny_model):
    def run():
        return output("lfc", "run", "--store", "neo4j", "--model", tiny_model, "--cases", 2)["run"]

    first, versions = run(), [output("kgload", "info", "g")["version"]]
    ((judged,),) = cypher("MATCH (f:LfcFact) RETURN min(f.subject)")
    gone = [triple for triple in TRIPLES if judged in triple]
    for verb, kind in ("remove", "LfcFormerEntity"), ("add", "KG_g_"):
        version = apply(verb, gone)["version"]
        ((labels,),) = cypher(
            "MATCH (:LfcFact)-->(e {id: $id}) RETURN DISTINCT labels(e)", id=judged
        )
        assert labels[0].startswith(kind)
    assert cypher("MATCH (e:LfcFormerEntity) RETURN e.id") == []
    expected = {first: versions[0], run(): version}
    assert dict(cypher("MATCH (r:LfcRun) RETURN r.id, r.version")) == expected
    output("kgload", "drop", "g")
    assert snapshot(cypher) == [[], [], []]


def test_a_killed_change_is_whole_or_absent_and_can_be_repeated(cypher, apply, tmp_path):
    before, path = snapshot(cypher), write_table(tmp_path / "new.csv", ODD)
    kill_after("import/triples", "add", "g", path)
    assert snapshot(cypher) == before
    apply("add", ODD, "--store", "neo4j")  # As when it is killed between the stores.
    assert "local store has an older 'g'" in refusal("lfc", "run")
    assert (sorted(exported("neo4j")), exported("local")) == (sorted(TRIPLES + ODD), TRIPLES)
    assert apply("add", ODD)["changed"] == ["local"]
    assert len({copy["version"] for copy in output("kgload", "list")}) == 1


def test_a_reader_notices_a_change(apply):
    with open_store("neo4j") as store:
        graph = store.open("g")
        apply("remove", TRIPLES[:50])
        with pytest.raises(LfcError, match="changed or replaced while in use"):
            cases_of(graph)


def test_what_format_1_stored_in_neo4j_opens_changes_and_drops(cypher, tmp_path):
    restore(cypher, ROOT / "tests/stored/1/neo4j.json")
    rivers = ROOT / "tests/stored/1/rivers.csv"
    triples = sorted(tuple(line.split(",")) for line in rivers.read_text().split())
    assert exported("neo4j", "rivers") == triples
    assert output("kgload", "import", rivers)["changed"] == ["local"]
    settings = {"families": ["simple"], "split": "all"}
    assert stored_cases("neo4j", "rivers", **settings) == stored_cases(
        "local", "rivers", **settings
    )

    linked = "MATCH (:LfcRun)-[*4]->(f:LfcFact)-[l]->(e) RETURN DISTINCT f.name, type(l), e.id"
    links, new = sorted(cypher(linked)), [("Po", "passes", "Turin")]
    output("kgload", "add", "rivers", write_table(tmp_path / "new.csv", new))
    assert sorted(exported("neo4j", "rivers")) == sorted(triples + new)
    assert sorted(cypher(linked)) == links != []
    output("kgload", "drop", "rivers")
    assert snapshot(cypher) == [[], [], []]
