"""Each format and layout gives the graph that a clean table gives."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgload.errors import LfcError
from kgload.sources import wikikg
from kgload.sources.sampling import sampled_rows
from kgload.sources.text import COMPRESSED
from kgload.tables import PARTS
from tests.helpers import HOSTILE, output, random_triples, refusal, tables_of, write_table

TRIPLES = sorted(set(random_triples(0)))
TURTLE = """\ufeff@prefix : <http://e.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:q1 rdfs:label "Londres"@fr, "London"@en-GB, "LDN" ; <http://schema.org/name> "The City"@en-GB ;
    :founded 0047 ; :motto "Guide_us"@en, "" ; :twin :S%C3%A3o_Paulo ; :mayor [ :age 1.50 ] ;
    <http://www.wikidata.org/prop/direct/P17> <United_Kingdom> .
<http://www.wikidata.org/entity/P17> rdfs:label "country"@en .
:mayor a :Property ; rdfs:label "led by" .
"""


def read(path, **options):
    tables = tables_of(path, **options)
    return tables.ids(tables.triples).rows()


def lines(path, **options):
    tables = tables_of(path, **options)
    entities, relations = tables.entities["name"], tables.relations["name"]
    return {f"{entities[s]} | {relations[r]} | {entities[o]}" for s, r, o in tables.triples.rows()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder / next(iter(files))


@pytest.mark.parametrize("ending", COMPRESSED)
def test_compressed_files_are_read_whole_or_refused(tmp_path, ending):
    packed = COMPRESSED[ending].compress(write_table(tmp_path / "g.csv", TRIPLES).read_bytes())
    (path := tmp_path / f"g.csv{ending}").write_bytes(packed)
    assert read(path) == TRIPLES
    for damaged in packed[:-20], packed[:20] + bytes(40) + packed[60:]:
        path.write_bytes(damaged)
        with pytest.raises(LfcError):
            read(path)


def test_json_keeps_values_as_they_are_written(tmp_path):
    text = '\ufeff{"Tail": 1.50, "head": "007", "rel": "is", "x": []}\r\n\n'
    text += '{"subject": 12345678901234567890123, "predicate": " is ", "object": true}'
    assert read(write(tmp_path, {"g.jsonl": text})) == [
        ("007", "is", "1.50"),
        ("12345678901234567890123", "is", "true"),
    ]


def test_numbered_columns_are_the_keys_of_the_first_line(tmp_path):
    path = write(tmp_path, {"g.jsonl": '{"a": 1, "b": 2, "c": 3}\n{"c": 6, "a": 4, "b": 5}'})
    assert read(path, columns="132") == [(*"132",), (*"465",)]


def test_parquet_of_any_types_and_titles(tmp_path):
    table = pl.DataFrame({"^a$": [7], "*": pl.Series(["is"], dtype=pl.Categorical), "c": ["NA"]})
    table.write_parquet(path := tmp_path / "g[1].parquet")
    with pytest.raises(LfcError, match="--columns"):
        read(path)
    assert read(path, columns=["c", "*", "^a$"]) == [("NA", "is", "7")]
    pl.DataFrame({"s": ["a", None], "p": "b", "o": "c"}).write_parquet(path)
    with pytest.raises(LfcError, match="row 2: the subject is empty"):
        read(path)


def test_turtle(tmp_path):
    path = write(tmp_path, {"g.ttl": TURTLE})
    assert lines(path) == {
        *("London | founded | 0047", "London | motto | Guide_us", 'London | motto | ""'),
        *("London | twin | São Paulo", "London | led by | unnamed 1", "unnamed 1 | age | 1.50"),
        *("London | country | United Kingdom", "led by | type | Property"),
    }
    assert read(path) == read(path)
    assert "Londres | founded | 0047" in lines(path, language="FR")
    assert "LDN | founded | 0047" in lines(path, language="de")


def test_a_literal_over_the_limit_can_be_left_out(tmp_path):
    text = f'<a:1> <a:is> <a:2> .\n<a:1> <a:about> "{"long " * 500}" .\n'
    with pytest.raises(LfcError, match=r"triple 2: the object is over.*--without 'a:about'"):
        read(path := write(tmp_path, {"g.nt": text}))
    assert read(path, without=["a:about"]) == [("a:1", "a:is", "a:2")]


OPENKE = {"entity2id.txt": "2\r\nNew York\t1\r\nNA 0\r\n", "relation2id.txt": "1\nnear\t0\n"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (OPENKE | {"train2id.txt": "1\n1 0 0\n", "n-n.txt": "1\n"}, {"New York | near | NA"}),
        (
            {"g-train.txt": "a\tr\tb", "dev.jsonl": '{"s": "b", "p": "r", "o": "c"}'}
            | {"neg_test.txt": "a\tr\tc", "other.txt": "c\tr\ta", "entity2text.txt": "a\tAnn"},
            {"Ann | r | b", "b | r | c"},
        ),
        (
            {
                "1.nt": "_:x <a:r> <a:b> .",
                "2.nt": "_:x <a:r> <a:b> .",
                "README.txt": "Our own graph",
            }
            | {"g.rules.jsonl": "{}", "false.csv": "a,r,b"}
            | {"labels.ttl": "<a:b> <http://schema.org/name> 'Bo' ."},
            {"unnamed 1 | a:r | Bo", "unnamed 2 | a:r | Bo"},
        ),
    ],
)
def test_folders(tmp_path, files, expected):
    assert lines(write(tmp_path, files).parent) == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"g.jsonl": '{"s": "a", "p": "b", "o": "c"}\n{"s": "a", "p": "b"}'}, "line 2: expected"),
        ({"g.jsonl": '\n{"s": "a", "p": "b", "o": null}'}, "line 2: the object is empty"),
        ({"g.jsonl": '{"s": "a", "p": "b", "o": ["c"]}'}, "line 1: 'o' holds several"),
        ({"g.json": "[\n]"}, "line 1: expected one JSON object a line"),
        ({"g.jsonl": ""}, "no triple"),
        ({"g.nt": "<a:1> <a:2> <a:3> .\n<a:1> <a:2> oops .\n"}, "line 2"),
        ({"g.ttl": "<a:1> <a:2> <<( <a:1> <a:2> <a:3> )>> ."}, "a triple about a triple"),
        ({"g.parquet": "a,b,c"}, "Cannot read"),
        ({"g.xlsx": ""}, "Save the sheet as CSV"),
        ({"g.npy": "a,b,c"}, "Cannot read"),
        (OPENKE | {"train2id.txt": "2\n1 0 0\n"}, "should have 2 rows"),
        (OPENKE | {"train2id.txt": "1\n1 0 1\n"}, "line 2: no relation has the number 1"),
        (OPENKE | {"train2id.txt": "1\n1 0\n"}, "line 2: expected the numbers"),
        ({"a.md": "", "b.md": ""}, "has no file that ends in"),
    ],
)
def test_faults_are_named(tmp_path, files, message):
    path = write(tmp_path, files)
    source = path if len(files) == 1 else tmp_path
    assert message in refusal("kgload", "import", source, "--store", "local")


def test_a_folder_names_its_graph_and_a_link_does_not_rename_one(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := write(tmp_path, {"mine.v2/train.txt": "a\tr\tb"}).parent)
    (folder / "example").symlink_to(folder)
    for source, name in (".", "mine.v2"), ("example", "example"):
        assert output("kgload", "import", source, "--store", "local")["name"] == name


def test_wikikgs_layout_is_sampled_by_whole_subjects(tmp_path, monkeypatch):
    monkeypatch.setattr(wikikg, "CHUNK_ROWS", 64)
    rng = np.random.default_rng(0)
    array = rng.permutation(np.unique(rng.integers(0, [50, 2, 50], (500, 3)), axis=0))
    (tmp_path / "processed").mkdir()
    np.save(tmp_path / "processed/train_hrt.npy", array)
    assert read(tmp_path) == sorted(tuple(map(str, row)) for row in array)

    entities = "".join(f'{n},Q{n},{"NA" * (n % 2)},"one,\ntwo"\n' for n in range(50))
    files = {"mapping/entity.csv": f"idx,entity,title,desc\n{entities}"}
    write(tmp_path, files | {"relation.csv": "idx,relation,title,desc\n0,P5,is,\n1,P6,has,\n"})
    whole, part = read(tmp_path), read(tmp_path, sample=100)
    assert len(part) == 100
    assert set(part) < set(whole)
    degrees = Counter(subject for subject, _, _ in whole)
    assert sum(n < degrees[s] for s, n in Counter(s for s, _, _ in part).items()) <= 1
    assert {"NA | is | NA", "NA | has | Q0"} <= lines(tmp_path)

    write(tmp_path, {"relation.csv": "idx,relation,title,desc\n0,P5,is,\n"})
    with pytest.raises(LfcError, match="each number"):
        read(tmp_path)


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 20), st.integers(1, 5))
def test_a_sample_does_not_depend_on_its_chunks(subjects, count, chunks):
    def sample(chunks):
        rows = np.array_split(np.array([*zip(subjects, range(len(subjects)), strict=True)]), chunks)
        return {place for part in sampled_rows(lambda: rows, count) for _, place in part.tolist()}

    assert sample(chunks) == sample(1)
    assert len(sample(1)) == min(count, len(subjects))


def test_a_sample_of_a_table_does_not_depend_on_its_order(tmp_path):
    one, other = (write_table(tmp_path / f"{n}.csv", TRIPLES[::n] * 2) for n in (1, -1))
    assert len(part := read(one, sample=30)) == 30
    assert read(other, sample=30) == part


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_an_export_imports_as_the_same_graph(tmp_path, ending):
    def imported(*words):
        return output("kgload", "import", *words, "--name", "g", "--store", "local")["version"]

    rows = [(text, text, "x_y") for text in HOSTILE] + [("q1", "p1", "x_y")]
    graph, out = write_table(tmp_path / "g.csv", rows), tmp_path / f"out{ending}"
    names = write_table(tmp_path / "n.csv", [("q1", "=A1"), ("p1", "a_b")], ["id", "name"])
    for source in [graph], [graph, "--names", names], [write(tmp_path, {"g.ttl": TURTLE})], [graph]:
        version = imported(*source, "--replace")
        output("kgload", "export", "g", "-o", out)
        assert imported(out) == version
    if ending == ".jsonl":
        assert {tuple(json.loads(line)) for line in out.read_text().splitlines()} == {PARTS}


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("g.nt", ["--columns", "3,2,1"]),
        ("g.jsonl", ["--skip", "1"]),
        ("g.csv", ["--language", "fr"]),
        ("example", ["--delimiter", ";"]),
    ],
)
def test_option_for_another_format_is_rejected(tmp_path, monkeypatch, source, option):
    monkeypatch.chdir(write(tmp_path, dict.fromkeys(["g.nt", "g.jsonl", "g.csv"], "")).parent)
    message = refusal("kgload", "import", source, *option, "--store", "local")
    assert f"{option[0]} applies only to" in message
