"""Different ids stay different, as ids and as the names that a model reads."""

import random

import polars as pl
import pytest

from kgload.names import extend_taken_names
from tests.helpers import tables_of, write_table


def read_entity_names(directory, ids, **options):
    graph = write_table(directory / "g.csv", [(id, "r", id) for id in ids])
    names = dict(tables_of(graph, **options).entities.select("id", "name").rows())
    return [names[id] for id in ids]


@pytest.mark.parametrize(
    "expected",
    [
        {"http://dbpedia.org/resource/AC/DC": "AC/DC", "http://e.org/people/Ann/": "Ann"},
        {"http://e.org/terms#TCP/IP": "TCP/IP", "http://e.org/Cup_1998/99": "Cup 1998/99"},
        {"http://e.org/ann#me": "ann#me", "http://e.org/bo#me": "bo#me"},
        {"http://a.org/x/home": "a.org/x/home", "http://b.org/x/home": "b.org/x/home"},
        {"http://e.org/film/1": "film/1", "http://e.org/person/1": "person/1", "1": "1"},
        {"http://e.org/S%C3%A3o": "e.org/São", "http://f.org/São": "f.org/São"},
        {"http://e.org/a": "http://e.org/a", "https://e.org/a": "https://e.org/a"},
    ],
)
def test_iri_is_shortened_only_while_it_stays_distinct(tmp_path, expected):
    assert read_entity_names(tmp_path, expected) == list(expected.values())


def test_labels_are_kept_and_avoided(tmp_path):
    ids = [f"http://e.org/{kind}/Paris" for kind in ("city", "hero", "film")]
    names = write_table(tmp_path / "n.csv", [(id, "Paris") for id in ids[:2]], ["id", "name"])
    assert read_entity_names(tmp_path, ids, names=names) == ["Paris", "Paris", "film/Paris"]


def test_relations_stay_distinct_and_an_own_name_is_no_collision(tmp_path):
    (path := tmp_path / "g.ttl").write_text(
        '<http://e.org/Ann> <http://e.org/job/title> "Ann" ; <http://e.org/book/title> "Emma" .'
    )
    tables = tables_of(path)
    assert tables.relations["name"].to_list() == ["book/title", "job/title"]
    assert tables.entities["name"].to_list() == ["Ann", "Emma", "Ann"]


@pytest.mark.parametrize("seed", range(5))
def test_random_iris_get_distinct_names(tmp_path, seed):
    rng = random.Random(seed)
    parts = [
        "/a",
        "/b",
        "#a",
        "/",
        "/a_b",
        "/a%20b",
        "/%FF",
        "/%FE",
        "/resource",
        "/2001",
        "/02",
        "/_",
    ]
    origins = ["http://e.org", "https://e.org", "http://f.org"]
    ids = {
        rng.choice(origins) + "".join(rng.choices(parts, k=rng.randint(0, 3))) for _ in range(200)
    }
    assert len(set(read_entity_names(tmp_path, sorted(ids)))) == len(ids)


def test_new_iri_avoids_the_names_of_a_stored_graph():
    ids = ["http://b.org/x/home", "home", "http://b.org/Q1", "http://b.org/Ann"]
    table = pl.DataFrame({"id": ids, "name": ["home", "home", "Paris", "Ann"]})
    taken = {"home", "x/home", "Paris"}
    extended = extend_taken_names(table, lambda names: [name in taken for name in names])
    assert extended["name"].to_list() == ["b.org/x/home", "home", "Paris", "Ann"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_neo4j_id_spaces_keep_equal_ids_apart(tmp_path, format):
    edges = {":START_ID(User)": ["7", "8"], ":END_ID(Shop)": ["7", "7"], ":TYPE": ["OWNS", "LIKES"]}
    path = tmp_path / f"edges.{format}"
    getattr(pl.DataFrame(edges), f"write_{format}")(path)
    names = write_table(tmp_path / "n.csv", [("7", "Ann")], ["userId:ID(User)", "name"])
    tables = tables_of(path, names=names)
    expected = [("User:7", "OWNS", "Shop:7"), ("User:8", "LIKES", "Shop:7")]
    assert tables.ids(tables.triples).rows() == expected
    assert tables.entities["name"].to_list() == ["Shop:7", "Ann", "User:8"]
    assert len(tables_of(path, columns="132").entities) == 3


@pytest.mark.parametrize("variant", ["Sa\u0303o Paulo", "São\u00a0Paulo"])
def test_spellings_that_look_the_same_are_one_id(tmp_path, variant):
    graph = write_table(tmp_path / "g.csv", [("São Paulo", "in", "Brazil"), ("Ann", "in", variant)])
    types = write_table(tmp_path / "t.csv", [(variant, "city"), ("Rio", "city")], ["id", "type"])
    entities = tables_of(graph, types=types).entities.select("id", "types")
    assert entities.rows() == [("Ann", None), ("Brazil", None), ("São Paulo", ["city"])]
    assert read_entity_names(tmp_path, [variant]) == ["São Paulo"]
