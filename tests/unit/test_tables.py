import csv
import io
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from kgload.errors import LfcError
from kgload.sources.options import ReadOptions
from kgload.sources.table import read_table
from kgload.sources.titles import TRIPLES
from tests.helpers import HOSTILE, output, random_triples, tables_of, write_table

ROWS = [("NA", "code of", "007"), ("Zürich", "is in", "Swiss, the")]


def read(tmp_path, content, name="graph.txt", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, TRIPLES, options=ReadOptions(**options)).rows()


@pytest.mark.parametrize(
    "content",
    [
        "NA\tcode of\t007\nZürich\tis in\tSwiss, the\n",
        "\ufeffNA\tcode of\t007\r\n\r\nZürich\tis in\tSwiss, the",
        "NA\tcode of\t007\rZürich\tis in\tSwiss, the\r",
        'NA, code of, 007\nZürich, is in, "Swiss, the"\n,,\n',
        "NA;code of;007;\nZürich;is in;Swiss, the;\n",
        "NA | code of | 007\nZürich | is in | Swiss, the\n",
        ':START_ID,:END_ID,:TYPE\nNA,007,code of\nZürich,"Swiss, the",is in\n',
        "head_entity;relation;tail_entity\nNA;code of;007\nZürich;is in;Swiss, the\n",
        'NA "code of" 007\nZürich "is in" "Swiss, the"\n',
        "My graph;;\n\nObject;Note;SUBJECT;Relation\n007;x;NA;code of\nSwiss, the;;Zürich;is in\n",
        "head\trelation\ttail\nNA\tcode of\t007\nhead\trelation\ttail\nZürich\tis in\tSwiss, the\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_a_header_that_names_the_columns_is_never_in_doubt(tmp_path, capsys):
    content = "By Ann,2 March,2027\nsource,,target\nRelation,Subject,Object,Type\nb,a,c,x\n"
    assert read(tmp_path, content) == [("a", "b", "c")]
    assert "line 1 for a title: 'By Ann 2 March 2027'" in capsys.readouterr().err
    assert read(tmp_path, "a,b,c\nsubject,relation,object\nx,b,y") == [(*"abc",), (*"xby",)]
    assert read(tmp_path, "source,type,target\nobject,relation,subject\nc,b,a") == [(*"abc",)]
    assert read(tmp_path, "subject_id,predicate,object_id,source\na,b,c,d") == [(*"abc",)]


RING = [("Ann", "knows", "Bo"), ("Bo", "knows", "Cy"), ("Cy", "knows", "Ann")]
HOMES = [(f"p{n}", "lives in", f"city {n}") for n in range(6)]


def text(rows, order=(0, 1, 2), delimiter=","):
    return "".join(delimiter.join(row[n] for n in order) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("content", "message", "options", "rows"),
    [
        ("subject,verb,object\n" + text(RING), "line 1.*--header", {"header": True}, RING),
        ("who,link,whom\n" + text(RING), "line 1.*--header", {"header": True}, RING),
        ("By,Jo,Lee\nhead,relation,tail\n" + text(RING), "line 2", {"header": True}, RING),
        ("One,Relation,Other\n" + text(RING), "line 1.*--header", {"header": True}, RING),
        ("My own graph\n" + text(RING, delimiter=", "), "--skip", {"skip": 1}, RING),
        ('"Ours" by Ann\n' + text(RING), "line 1.*--skip", {"skip": 1}, RING),
        ("head,of,tail\n", "--no-header", {"header": False}, [("head", "of", "tail")]),
        (text(RING, (0, 2, 1)), "line 1.*--columns 1,3,2", {"columns": "132"}, RING),
        (text(RING, (1, 0, 2)), "line 1.*--columns 2,1,3", {"columns": "213"}, RING),
        (text(HOMES, (0, 2, 1)), "--columns 1,3,2", {"columns": "132"}, HOMES),
        (text(RING, (0, 1, 2, 0)), "line 1.*--columns", {"columns": "123"}, RING),
        ("a,b,c,d\n" + text(RING, (1, 2, 1, 0)), "--columns", {"columns": "DaB"}, RING),
        ("Friends\n\n" + text(RING), "line 1.*--skip", {"skip": 1}, RING),
        (text(RING, delimiter="~"), "line 1.*--delimiter", {"delimiter": "~"}, RING),
        (text(RING).encode("utf-16"), "--encoding", {"encoding": "UTF-16"}, RING),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(tmp_path, content, message, options, rows):
    with pytest.raises(LfcError, match=message):
        read(tmp_path, content)
    assert read(tmp_path, content, **options) == rows


def test_a_header_that_puts_a_known_title_elsewhere_needs_columns(tmp_path):
    with pytest.raises(LfcError, match="--columns"):
        read(tmp_path, "object,verb,subject\na,b,c", header=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_clean_table_with_no_header_raises_no_doubt(tmp_path, seed):
    rows = [("NA", "code of", "007"), *random_triples(seed)]
    assert read(tmp_path, text(rows, delimiter="\t")) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [('"Weird Al" Yankovic', "plays", "accordion")],
        [('"open', "knows", "a"), ('close"', "knows", "b")],
    ],
)
def test_quotes_in_unquoted_tab_separated_text_are_text(tmp_path, rows):
    assert read(tmp_path, "".join("\t".join(row) + "\n" for row in rows)) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\tc\n\na\tb\n", "line 3: expected 3 columns and found 2"),
        ("a,b,c\na,b,c,d\n", "line 2: expected 3 columns and found 4"),
        ("a\t\tc\n", "line 1: the relation is empty"),
        ('a,b,c\na,"b,c\nd,e,f\n', "line 2.*quotes"),
        ("subject,verb,object\na,b,c\n", "line 1: it is not clear whether this is a header"),
        (f"a\tb\t{'c' * 2001}\n", "line 1: the object is over the limit"),
        ("a\tb\tc\0\n", "NUL"),
        ("Zürich\tb\tc\n".encode("cp1252"), "not UTF-8"),
        ("a\tb\tc\n".encode("utf-16"), "not UTF-8"),
        ("subject,relation,object\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(LfcError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("delimiter", [",", ";", "|", ", "])
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("last_row", [1, 2])
def test_stray_quotes_that_join_rows_are_rejected(tmp_path, delimiter, column, last_row):
    rows = [list(row) for row in RING * 2]
    rows[0][column] = '"' + rows[0][column]
    rows[last_row][column] += '"'
    with pytest.raises(LfcError, match=f"line 2: .*closes on line {last_row + 2}"):
        read(tmp_path, text([list(TRIPLES), *rows], delimiter=delimiter))


def test_quoted_prose_may_span_lines(tmp_path):
    address = "Mill Lane\nLeeds, Yorkshire, England"
    content = f'subject,relation,object\nAnn,lives at,"{address}"\n'
    assert read(tmp_path, content) == [("Ann", "lives at", address)]


cells = st.text("ab ,;|\"'\\\né", min_size=1, max_size=8).filter(lambda cell: cell == cell.strip())


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_reads_back(rows, delimiter):
    # Such a row is ambiguous: test_stray_quotes_that_join_rows_are_rejected covers it.
    lines = [delimiter.join(row).split("\n") for row in rows]
    assume(not any(len(row) > 1 and row[0].count(delimiter) == 2 for row in lines))
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows([list(TRIPLES), *rows])
    with tempfile.TemporaryDirectory() as folder:
        assert read(Path(folder), saved.getvalue()) == rows


def test_the_version_depends_on_content_alone(tmp_path):
    triples = random_triples(0)

    def version(rows):
        return output(
            "kgload", "import", write_table(tmp_path / "g.csv", rows), "--store", "local"
        )["version"]

    assert version(triples) == version(triples[::-1] + triples[:5]) != version(triples[1:])


def test_readable_names(tmp_path):
    rows = [
        ("New_York", "/location/place/time_zone", "http://example.org/zone#Eastern_Time"),
        ("AC/DC", "owns/runs", "_"),
        ("q1", "p1", "Zu\u0308rich"),
    ]
    names = write_table(tmp_path / "n.csv", [("q1", "a |\nb_c"), ("p1", "visits")], ["id", "name"])
    tables = tables_of(write_table(tmp_path / "graph.csv", rows), names=names)
    assert set(tables.relations["name"]) == {"time zone", "owns/runs", "visits"}
    assert set(tables.entities["name"]) == {
        *("New York", "Eastern Time", "AC/DC", "_", "a ¦ b_c", "Zürich")
    }


def test_any_text_is_kept_as_an_id(tmp_path):
    rows = [(text, text, text) for text in HOSTILE]
    tables = tables_of(write_table(tmp_path / "graph.csv", rows))
    assert tables.ids(tables.triples).rows() == sorted(rows)


@pytest.mark.parametrize(
    ("names", "message"), [([("A", "a")], "No id"), ([("a", "A"), ("a", "B")], "both 'A' and 'B'")]
)
def test_a_names_file_that_cannot_be_meant(tmp_path, names, message):
    graph = write_table(tmp_path / "graph.csv", [("a", "b", "c")])
    with pytest.raises(LfcError, match=message):
        file = write_table(tmp_path / "names.csv", names, ["id", "name"])
        tables_of(graph, names=file)


def test_names_of_numbered_entities_do_not_name_numbered_relations(tmp_path):
    graph = write_table(tmp_path / "graph.csv", [(0, 0, 1)])
    names = write_table(tmp_path / "names.csv", [(0, "France"), (1, "Paris")], ["id", "name"])
    assert tables_of(graph, names=names).relations["name"].to_list() == ["0"]


def test_too_many_relations(tmp_path):
    graph = write_table(tmp_path / "graph.csv", [("a", f"r{n}", "b") for n in range(60_001)])
    with pytest.raises(LfcError, match="60,001 relations"):
        tables_of(graph)
