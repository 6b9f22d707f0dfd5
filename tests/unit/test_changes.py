"""Adding and removing triples, in the local store."""

import random
from collections import Counter

import pytest

from kgload.edges import unpack
from kgload.library import open_store
from tests.helpers import output, random_triples, refusal, write_table


@pytest.fixture
def apply(tmp_path):
    def apply(verb, triples, *words):
        path = write_table(tmp_path / "g.csv", triples)
        named = [] if verb == "import" else ["g"]
        return output("kgload", verb, *named, path, "--store", "local", *words)

    return apply


def by_position(graph):
    """Every triple, in the way that a suite draws them."""
    for subject, place in graph.locate(range(graph.info.triples)):
        relation, object = unpack(graph.outgoing([subject])[subject][place])
        entities = graph.entities([subject, object])
        yield entities[subject].id, graph.relations[relation].id, entities[object].id


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_graph_is_the_set_that_they_leave(apply, seed):
    rng, held = random.Random(seed), set(random_triples(seed, 12, 20))
    versions = [apply("import", held)["version"]]
    for step in range(8):
        given = {*rng.sample(sorted(held), len(held) // 2), *random_triples(step + 9, 30, 8)}
        given.add((f"e{step}", f"new{step % 3}", "e0"))
        verb = rng.choice(["add", "remove"])
        after = held | given if verb == "add" else held - given
        info = apply(verb, given)
        assert info["added" if verb == "add" else "removed"] == len(after ^ held)
        held, sizes = after, Counter(relation for _, relation, _ in after)
        entities = {end for triple in held for end in triple[::2]}
        assert (info["entities"], info["relations"]) == (len(entities), len(sizes))
        with open_store("local") as store:
            graph = store.open("g")
        assert sorted(by_position(graph)) == sorted(held)
        assert set(graph.names()["id"]) == entities
        assert {r.id: r.size for r in graph.relations if r.size} == sizes
        for relation in graph.relations:
            objects = {graph.entities([number])[number].id for number in relation.objects}
            assert objects == {o for _, r, o in held if r == relation.id}
        versions.append(info["version"])
    assert len(set(versions)) == len(versions)


def test_a_change_that_is_made_already_changes_nothing(apply):
    before = apply("import", [("a", "r", "b"), ("b", "r", "c")])
    for verb, triple in ("add", ("a", "r", "b")), ("remove", ("a", "r", "z")):
        after = apply(verb, [triple])
        assert (after["version"], after["changed"]) == (before["version"], [])


def test_new_entities_get_their_names_and_types(apply, tmp_path):
    apply("import", [("a", "r", "b")])
    names = write_table(tmp_path / "n.csv", [("q", "Quito"), ("p", "is in")], ["id", "name"])
    types = write_table(tmp_path / "t.csv", [("q", "city")], ["id", "type"])
    apply("add", [("q", "p", "b")], "--names", names, "--types", types)
    with open_store("local") as store:
        graph = store.open("g")
    assert graph.holds([("Quito", "is in", "b"), ("b", "is in", "Quito")]) == [True, False]
    assert graph.types(graph.find("id", ["q"])[0]) == [["city"]]


def test_new_iris_do_not_take_names_that_the_graph_has(apply):
    north, south = (f"http://{host}.example.org" for host in ("north", "south"))
    apply("import", [(f"{north}/index.html", f"{north}/links", "b")])
    apply("add", [(f"{south}/index.html", f"{south}/links", "b")])
    with open_store("local") as store:
        graph = store.open("g")
    assert set(graph.names()["name"]) == {"b", "index.html", "south.example.org/index.html"}
    assert set(graph.relations_named) == {"links", "south.example.org/links"}


def test_what_cannot_be_meant_is_refused(apply, tmp_path):
    version = apply("import", [("a", "r", "b")])["version"]
    (blank := tmp_path / "blank.ttl").write_text("<a> <r> [] .")
    assert "kgload drop g" in refusal("kgload", "remove", "g", tmp_path / "g.csv")
    assert "blank nodes" in refusal("kgload", "add", "g", blank)
    assert "no graph 'h'" in refusal("kgload", "add", "h", tmp_path / "g.csv")
    assert output("kgload", "info", "g")["version"] == version
