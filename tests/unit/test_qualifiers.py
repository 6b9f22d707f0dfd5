"""A column that changes what a row asserts is applied or rejected, in every reader."""

import json
import random

import polars as pl
import pytest

from kgload.errors import LfcError
from kgload.sources.titles import TRIPLES
from kgload.sources.user_records import read_records
from kgload.tables import PARTS
from lfc.inputs.claims import read_claims, read_corpus
from lfc.inputs.edits import read_edits
from lfc.inputs.seeds import read_seeds
from lfc.inputs.statements import read_statements
from tests.helpers import exported, output, refusal, tables_of, write_table

ROWS = [("Oslo", "in", "Norway"), ("Oslo", "in", "Chile"), ("Lima", "in", "Peru")]
FORMATS = ["csv", "jsonl", "parquet"]
# Each column says that the second row is false.
FALSE_COLUMNS = [
    ("label", ["true", "false", "true"]),
    ("Label", [1, -1, 1]),
    ("is_true", [True, False, None]),
    ("Is true?", ["Yes", "No", "Yes"]),
    ("isValid", ["WAHR", "FALSCH", "WAHR"]),
    ("verdict", ["SUPPORTS", "REFUTES", "SUPPORTS"]),
    ("negated", [None, "True", "False"]),
    ("negated:boolean", [False, True, False]),
    ("is_negative", [0, 1, 0]),
    ("qualifier", [None, "NOT", None]),
    ("predicate_modifier", [None, "Not", None]),
]
WITHDRAWAL_COLUMNS = [
    ("rank", ["normal", "deprecated", "preferred"]),
    ("is_obsolete", [False, True, False]),
    ("status", ["active", "retracted", None]),
]
# The second row is the first that each column puts in doubt.
REJECTED_COLUMNS = [
    ("confidence", [1.0, 0.2, 0.9]),
    ("combined_score", [1, 150, 900]),
    ("weight", [3, -1, 2]),
    ("valid_to", [None, "1990-10-03", None]),
    ("endDate", [None, "1990", None]),
    ("year", [None, 1980, 2000]),
    ("status", ["active", "draft", "active"]),
    ("object_direction_qualifier", [None, "decreased", None]),
    ("action", ["add", "remove", "add"]),
    ("label", ["true", "maybe", "true"]),
    ("hallucinated", [None, True, False]),
    ("flag", [None, 0, 1]),
    ("review", ["fine", "wrong", "unsure"]),
    ("reviewed", ["unsure", "yes", "no"]),
    ("human_verified", ["unsure", "yes", "no"]),
    ("ended_at", [None, 2001, None]),
    ("year_ended", [None, 2001, None]),
    ("valid_to_date", [None, 2001, None]),
    ("contractValidTo", [None, 2001, None]),
    ("election_year", [None, 2001, None]),
    ("confidence_pct", [None, 2, 99]),
    ("relationship_status", ["current", "former", None]),
    ("state", ["active", "inactive", None]),
    ("label_id", [None, 1, 0]),
    ("gold_label_id", [2, 1, 0]),
    ("ignore", [None, True, False]),
    ("superseded_by", [None, "Q7", None]),
]


def write_rows(path, rows, header):
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".csv":
        write_table(path, rows, header)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        pl.DataFrame(records).write_parquet(path)
    return path


def write_triples(directory, format, columns):
    rows = [(*row, *values) for row, *values in zip(ROWS, *columns.values(), strict=True)]
    return write_rows(directory / f"g.{format}", rows, [*PARTS, *columns])


def read_triples(path, **options):
    tables = tables_of(path, **options)
    return set(tables.ids(tables.triples).rows())


def read_labels(path):
    return [record.label() for record in read_records(path, TRIPLES, {"label": {"label"}})]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("title", "values"), FALSE_COLUMNS + WITHDRAWAL_COLUMNS)
def test_import_skips_false_and_withdrawn_rows(tmp_path, format, title, values):
    assert read_triples(write_triples(tmp_path, format, {title: values})) == set(ROWS[::2])


@pytest.mark.parametrize("format", FORMATS[:2])
@pytest.mark.parametrize(("title", "values"), FALSE_COLUMNS)
def test_records_take_their_label_from_any_truth_column(tmp_path, format, title, values):
    path = write_triples(tmp_path, format, {title: values})
    assert [label is False for label in read_labels(path)] == [False, True, False]
    assert [given.label for given in read_statements(path)] == read_labels(path)


@pytest.mark.parametrize(("title", "values"), WITHDRAWAL_COLUMNS)
def test_withdrawn_record_has_no_label(tmp_path, title, values):
    with pytest.raises(LfcError, match=f"line 3: the column '{title}' marks this row"):
        read_labels(write_triples(tmp_path, "csv", {title: values}))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("title", "values"), REJECTED_COLUMNS)
def test_unapplied_qualifier_is_rejected_until_ignored(tmp_path, format, title, values):
    path = write_triples(tmp_path, format, {title: values})
    location = {"csv": "line 3", "jsonl": "line 2", "parquet": "row 2"}[format]
    with pytest.raises(LfcError, match=f"{location}: .*'{title}'.*--ignore-column '{title}'"):
        read_triples(path)
    assert read_triples(path, ignore_column=[title]) == set(ROWS)
    if format != "parquet":
        with pytest.raises(LfcError, match=f"{location}: .*'{title}'.*remove it"):
            read_labels(path)


@pytest.mark.parametrize("format", FORMATS)
def test_columns_that_leave_the_meaning_alone_are_ignored(tmp_path, capsys, format):
    columns = {
        "id": [0, 1, 1],
        "weight": [1, 2, 7],
        "confidence": [1.0, 1.0, None],
        "valid_to": [None, "NA", None],
        "comment": ["no", "from the atlas", None],
    }
    assert read_triples(write_triples(tmp_path, format, columns)) == set(ROWS)
    assert "ignoring the columns id, weight, comment" in capsys.readouterr().err


@pytest.mark.parametrize("title", ["confidence", "weight"])
def test_min_confidence_selects_rows(tmp_path, title):
    path = write_triples(tmp_path, "csv", {title: [0.5, 0.49, 1]})
    with pytest.raises(LfcError, match="--min-confidence"):
        read_triples(path)
    assert read_triples(path, min_confidence=0.5) == set(ROWS[::2])
    with pytest.raises(LfcError, match="no confidence column"):
        read_triples(write_table(path, ROWS), min_confidence=0.5)


@pytest.mark.parametrize("format", FORMATS[1:])
@pytest.mark.parametrize(
    "nested", [{"negated": True}, {"confidence": 0.1}, {"status": "former"}, {"rank": "deprecated"}]
)
def test_nested_qualifier_is_rejected(tmp_path, format, nested):
    path = write_triples(tmp_path, format, {"properties": [nested] * 3})
    title = f"properties.{next(iter(nested))}"
    with pytest.raises(LfcError, match=title):
        read_triples(path)
    assert read_triples(path, ignore_column=[title]) == set(ROWS)


def test_untitled_label_column_is_rejected(tmp_path):
    path = tmp_path / "test.txt"
    path.write_text("Oslo\tin\tNorway\t1\nOslo\tin\tChile\t-1\n")
    with pytest.raises(LfcError, match=r"line 1: the column '4'.*title it 'label'"):
        read_triples(path, columns="123")
    assert len(read_triples(path, columns="123", ignore_column=["4"])) == 2
    path.write_text("subject\trelation\tobject\tlabel\n" + path.read_text())
    assert read_triples(path) == {ROWS[0]}


@pytest.mark.parametrize(
    "columns",
    [{"label": [1, 1, 1], "truth": [1, 0, 1]}, {"label": [1, 0, 1], "negated": [0, 1, 0]}],
)
def test_two_truth_columns_must_have_one_reading(tmp_path, columns):
    with pytest.raises(LfcError, match=f"line 3: the column '{list(columns)[1]}'"):
        read_triples(write_triples(tmp_path, "csv", columns))


def test_triple_that_is_both_true_and_false_is_rejected(tmp_path):
    path = write_table(tmp_path / "g.csv", [(*ROWS[0], 1), (*ROWS[0], 0)], [*PARTS, "label"])
    with pytest.raises(LfcError, match=r"line 3: .*another row states it as true"):
        read_triples(path)
    write_table(path, [(*ROWS[0], "normal"), (*ROWS[0], "deprecated")], [*PARTS, "rank"])
    assert read_triples(path) == {ROWS[0]}


@pytest.mark.parametrize("seed", range(6))
def test_import_matches_brute_force_on_random_qualifiers(tmp_path, seed):
    rng = random.Random(seed)
    header = [*PARTS, "negated", "deprecated", "confidence"]
    rows = [
        (f"s{n}", "r", f"o{n}", *rng.choices([True, False, None], k=2), rng.random())
        for n in range(80)
    ]
    expected = {row[:3] for row in rows if not row[3] and not row[4] and row[5] >= 0.3}
    order = rng.sample(range(6), 6)
    shuffled = [[row[n] for n in order] for row in rows]
    path = write_rows(tmp_path / f"g.{FORMATS[seed % 3]}", shuffled, [header[n] for n in order])
    assert read_triples(path, min_confidence=0.3) == expected


def test_false_types_are_skipped_and_names_take_no_qualifier(tmp_path):
    graph = write_table(tmp_path / "g.csv", ROWS)
    rows = [("Oslo", "city", "Christiania", False), ("Oslo", "river", "Christiania", True)]
    path = write_table(tmp_path / "nodes.csv", rows, ["id", "type", "label", "negated"])
    entities = tables_of(graph, types=path, names=path).entities.drop_nulls()
    assert entities.rows() == [("Oslo", "Christiania", ["city"])]


@pytest.mark.parametrize(
    ("title", "value"), [("enabled", "no"), ("label", "false"), ("deprecated", "true")]
)
def test_reader_without_labels_rejects_a_row_that_may_not_hold(tmp_path, title, value):
    columns = {"relation": {"relation"}, "wording": {"wording"}}
    path = write_table(tmp_path / "w.csv", [("P17", "in", value)], [*columns, title])
    with pytest.raises(LfcError, match=f"line 2: the column '{title}'"):
        read_records(path, columns, {})
    write_table(path, [("P17", "in", "country")], [*columns, "label"])
    assert read_records(path, columns, {})[0].text("wording") == "in"


@pytest.mark.parametrize(
    "content",
    [
        "claim;label\nIce is hot;no\nSnow is cold;yes\n",
        "is_true|statement\nFALSE|Ice is hot\nTRUE|Snow is cold\n",
        "Sentence\tCorrect\nIce is hot\tn\nSnow is cold\t\n",
        '{"text": "Ice is hot", "isTrue": false}\n{"text": "Snow is cold"}\n',
    ],
)
def test_seed_labels(tmp_path, content):
    (path := tmp_path / "seeds.csv").write_text(content)
    assert read_seeds(path) == [("Ice is hot", False), ("Snow is cold", True)]
    assert read_seeds(path, labelled=False) == [("Ice is hot", True), ("Snow is cold", True)]


@pytest.mark.parametrize("name", ["seeds.txt", "seeds.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "Ice is hot;no",
        "claim\nIce is hot;no",
        "Ice is hot., No",
        "false|Ice is hot",
        "Ice is hot;REFUTES;atlas",
        "Satz;Wert\nEis ist warm;FALSCH",
        "claim,negated\nIce is not hot,true",
        "claim,checked\nIce is hot,false",
    ],
)
def test_seed_with_an_unclear_label_is_rejected(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(LfcError, match="label"):
        read_seeds(path)


def test_seed_prose_is_not_a_label(tmp_path):
    texts = ["No, ice is cold.", "Ice is cold; no one doubts it.", "It costs 1,000", "It is 1,5 m."]
    (path := tmp_path / "seeds.txt").write_text("\n".join(texts))
    assert read_seeds(path) == [(text, True) for text in texts]


@pytest.mark.parametrize("format", FORMATS[:2])
def test_claim_qualifiers(tmp_path, format):
    path = tmp_path / f"claims.{format}"
    rows = [("Ice is hot.", False, False), ("Pluto is a planet.", True, True)]
    claims = read_claims(write_rows(path, rows, ["claim", "is_true", "retracted"]))
    assert [claim[:2] for claim in claims] == [("Ice is hot.", False)]
    assert len(read_corpus(write_rows(path, rows, ["text", "label", "checked"]))) == 2
    for title in "negated", "is_negative":
        with pytest.raises(LfcError, match=f"'{title}'"):
            read_claims(write_rows(path, rows, ["claim", "label", title]))


@pytest.mark.parametrize("format", FORMATS[1:])
@pytest.mark.parametrize(
    ("title", "nested"),
    [("qualifiers", {"P582": "2001"}), ("qualifiers", {"id": 7}), ("validity", {"last": "2001"})],
)
def test_outer_key_qualifies_its_nested_keys(tmp_path, format, title, nested):
    path = write_triples(tmp_path, format, {title: [nested] * 3})
    with pytest.raises(LfcError, match=f"{title}.{next(iter(nested))}"):
        read_triples(path)
    assert read_triples(path, ignore_column=[title]) == set(ROWS)


@pytest.mark.parametrize("format", FORMATS)
def test_ordinary_columns_are_imported(tmp_path, format):
    columns = {
        "state": ["Ohio", "Utah", "Ohio"],
        "source": ["atlas", "atlas", "census"],
        "source_id": [0, 1, 1],
        "subjectLabel": ["Oslo", "Oslo", "Lima"],
        "lang": ["no", "en", "es"],
        "depth": [0, 1, 2],
        "start_offset": [4, 9, 30],
        "retrieved_from": ["a", "b", "c"],
        "created_at": [2020, 2021, 2021],
        "publication_year": [2020, 2021, 2021],
        "time_zone": ["CET", "CET", "PET"],
        "page_rank": [0.1, 0.2, 0.3],
        "checked:IGNORE": [True, False, True],
    }
    assert read_triples(write_triples(tmp_path, format, columns)) == set(ROWS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv", "subject,relation,object\nx:caf\u00e9,x:r,x:b"),
        ("b.csv", "subject,relation,object\nx:cafe\u0301,x:r,x:b"),
        ("b.nt", "<x:caf\u00e9> <x:r> <x:b> ."),
    ],
)
def test_triple_that_is_false_in_another_file_is_rejected(tmp_path, name, content):
    (directory := tmp_path / "graph").mkdir()
    rows = [(*ROWS[0], 1), ("x:caf\u00e9", "x:r", "x:b", 0)]
    write_table(directory / "a.csv", rows, [*PARTS, "label"])
    (directory / name).write_text(content)
    with pytest.raises(LfcError, match=r"a\.csv, line 3: .*another file states it as true"):
        read_triples(directory)


def test_type_that_is_false_in_another_file_is_rejected(tmp_path):
    graph = write_table(tmp_path / "g.csv", ROWS)
    write_table(tmp_path / "g.types.csv", [("Oslo", "river", True)], ["id", "type", "negated"])
    types = write_table(tmp_path / "more.csv", [("Oslo", "river")], ["id", "type"])
    with pytest.raises(LfcError, match=r"g\.types\.csv, line 2: .*states it as true"):
        read_triples(graph, types=types)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("title", ["confidence", "weight"])
@pytest.mark.parametrize("missing", [None, "NaN"])
def test_min_confidence_rejects_a_missing_value(tmp_path, format, title, missing):
    path = write_triples(tmp_path, format, {title: ["0.9", missing, "0.1"]})
    location = {"csv": "line 3", "jsonl": "line 2", "parquet": "row 2"}[format]
    with pytest.raises(LfcError, match=f"{location}: .*--min-confidence cannot be applied"):
        read_triples(path, min_confidence=0.5)
    write_triples(tmp_path, format, {title: ["0.9", missing, "0.1"], "label": [1, 0, 1]})
    assert read_triples(path, min_confidence=0.5) == {ROWS[0]}


@pytest.mark.parametrize("format", FORMATS[:2])
@pytest.mark.parametrize("read", [read_claims, read_seeds, read_statements])
def test_labeled_row_is_checked_only_for_denials(tmp_path, format, read):
    def read_with(**columns):
        columns = {"claim": ["A.", "B.", "C."], "label": [True, False, True]} | columns
        return [item.label for item in read(write_triples(tmp_path, format, columns))]

    metadata = {"date": 2020, "weight": 0.3, "score": "high", "difficulty": 1, "rank": 4}
    assert read_with(**{key: [value] * 3 for key, value in metadata.items()}) == [True, False, True]
    denials = {"is_negative": True, "truth": False, "polarity": "negative", "deleted_by": "Ann"}
    for title, value in denials.items():
        with pytest.raises(LfcError, match=f"the column '{title}'"):
            read_with(**{title: [value] * 3})


def test_unlabeled_row_beside_labeled_ones_is_checked_for_time(tmp_path):
    path = write_triples(tmp_path, "csv", {"label": [1, None, 1], "date": [2020] * 3})
    with pytest.raises(LfcError, match="line 3: the column 'date'"):
        read_statements(path)


def test_labeled_edit_is_checked_for_time(tmp_path):
    path = write_triples(tmp_path, "csv", {"label": [1, 1, 1], "valid_to": [None, 1990, None]})
    with pytest.raises(LfcError, match="line 3: the column 'valid_to'"):
        read_edits(path, world=None, new_entities=False)


@pytest.mark.parametrize("format", FORMATS[:2])
def test_ignored_column_must_be_in_some_file(tmp_path, format):
    path = write_triples(tmp_path, format, {"valid_to": [None] * 3})
    types = write_table(tmp_path / "t.csv", [("Oslo", "city", 1990)], ["id", "type", "year"])
    assert read_triples(path, types=types, ignore_column=["Valid To", "year"]) == set(ROWS)
    with pytest.raises(LfcError, match=r"--ignore-column 'year' matches no .* has: valid_to"):
        read_triples(path, ignore_column=["year"])


def test_directory_reads_a_file_of_both_true_and_false_triples(tmp_path):
    (directory := tmp_path / "graph").mkdir()
    write_triples(directory, "csv", {"label": [1, 0, 1]}).rename(directory / "true_or_false.csv")
    for name in "false.csv", "test_false.csv", "true_negatives.csv":
        write_table(directory / name, [ROWS[1]])
    assert read_triples(directory) == set(ROWS[::2])


def test_min_confidence_does_not_excuse_a_negative_weight(tmp_path):
    path = write_triples(tmp_path, "csv", {"confidence": [0.9] * 3, "weight": [1, -1, 1]})
    with pytest.raises(LfcError, match="line 3: the column 'weight'"):
        read_triples(path, min_confidence=0.5)


def test_confidence_with_a_decimal_comma(tmp_path):
    path = write_triples(tmp_path, "csv", {"confidence": ["0,955", "0,25", "1,0"]})
    assert read_triples(path, min_confidence=0.5) == set(ROWS[::2])
    with pytest.raises(LfcError, match="not a number"):
        read_triples(write_triples(tmp_path, "csv", {"weight": ["1,000", "2", "3"]}))


@pytest.mark.parametrize(
    "content",
    [
        b"subject,verb,object\na,b,c",
        b"a,b,c,false",
        b'a,"b,c',
        b"a,b,\xfc",
        b"a,b,r\nb,c,r\nc,a,r",
        b"subject,relation,object,confidence\na,b,c,0.5",
    ],
)
def test_error_suggests_no_option_that_the_command_lacks(tmp_path, content):
    (path := tmp_path / "edits.csv").write_bytes(content)
    with pytest.raises(LfcError) as error:
        read_labels(path)
    assert "--" not in str(error.value)


def test_formula_header_below_a_title(tmp_path):
    (path := tmp_path / "facts.csv").write_text('Our tests\n\nformula,is_true\n"in(a, b)",no\n')
    assert [given.label for given in read_statements(path)] == [False]
    path.write_text("water,boils at,100\nwater,formula,H2O\nsalt,formula,NaCl\n")
    assert len(read_statements(path)) == 3


def test_corpus_extension_in_upper_case(tmp_path):
    path = write_table(tmp_path / "CORPUS.CSV", [("Ice is cold, they say.",)], ["text"])
    assert read_corpus(path) == ["Ice is cold, they say."]


def test_suggested_options_work_in_each_command(tmp_path):
    local = "--store", "local"
    path = write_triples(tmp_path, "csv", {"label": [1, 0, 1], "score": [0.9, 0.9, 0.1]})
    assert "--min-confidence" in refusal("kgload", "import", path, *local)
    assert output("kgload", "import", path, "--min-confidence", 0.5, *local)["triples"] == 1
    assert output("kgload", "add", "g", path, "--ignore-column", "score", *local)["added"] == 1
    remove = "kgload", "remove", "g", path, "--min-confidence", 0.5, *local
    assert "--ignore-column 'label'" in refusal(*remove)
    assert output(*remove, "--ignore-column", "label")["removed"] == 1
    assert exported("local") == [ROWS[2]]
