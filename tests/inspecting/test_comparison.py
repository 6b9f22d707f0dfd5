import csv
import io
from random import Random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lfc
from lfc.results.difference import Difference
from lfc.results.tables import Table
from lfc.suite.claim_cases import ClaimCases
from tests.helpers import (
    WordCounter,
    cases_of,
    command,
    erring,
    graph_of,
    output,
    random_triples,
    refusal,
    saved_run,
    write_table,
)

GRAPH = graph_of(random_triples(0))
CASES = cases_of(GRAPH, cases=20)


def test_rates_are_the_runs_own_and_changes_are_those_of_single_checks():
    a, b = saved_run(CASES, erring(0, 0.3)), saved_run(CASES, erring(1, 0.1))
    found = output("lfc", "compare", a, b)
    rows = {(row["family"], row["rate"]): row for row in found["rows"]}
    for side, run in ("before", a), ("after", b):
        for name, family in lfc.load(run).metrics.families.items():
            for rate in "accuracy", "consistency", "joint":
                assert rows[name, rate][side] == pytest.approx(getattr(family, rate))
    old, new = (set(lfc.load(run).failures().select("case", "check").rows()) for run in (a, b))
    pooled = rows["all", "joint"]
    assert (pooled["fixed"], pooled["broke"]) == (len(old - new), len(new - old))
    assert 0 < pooled["low"] < pooled["difference"] < pooled["high"]
    assert found["unpaired"] == [0, 0]


def test_runs_pair_by_their_questions_whatever_the_context_or_order():
    bare = cases_of(GRAPH, cases=20, retriever="none")[:4:-1]
    found = lfc.compare(saved_run(CASES, erring(0, 0.3)), saved_run(bare, erring(0, 0.3)))
    assert found.unpaired == (5 * len(CASES[0].checks), 0)
    assert found.rows().select("fixed", "broke").sum().row(0) == (0, 0)
    assert "Left out: 70 checks" in found.table().text()


def test_a_claim_with_two_labels_pairs_with_its_own(tmp_path):
    rows = [("Ice is hot.", label, f"It is {label}.") for label in ("true", "false")]
    path = write_table(tmp_path / "claims.csv", rows, ["claim", "label", "evidence"])
    cases = list(ClaimCases(lfc.SuiteSettings(claims=path)).draw(WordCounter()).cases)
    runs = (saved_run(some, lambda q: q.text == "Ice is hot.") for some in (cases, cases[::-1]))
    assert lfc.compare(*runs).rows().select("fixed", "broke").sum().row(0) == (0, 0)


def test_by_default_the_two_latest_with_the_adapter_last():
    saved_run(CASES, erring(0, 0.5))
    assert "not yet two" in refusal("lfc", "compare")
    tuned, bare = saved_run(CASES, erring(0, 0), adapter="a"), saved_run(CASES, erring(0, 0.5))
    assert [output("lfc", "compare")[side] for side in ("before", "after")] == [bare, tuned]
    assert "Give two runs" in refusal("lfc", "compare", bare)


def test_runs_with_nothing_in_common_are_refused():
    other = saved_run(cases_of(GRAPH, cases=3, split="train"), erring(0, 0))
    assert "cannot be paired" in refusal("lfc", "compare", saved_run(CASES, erring(0, 0)), other)


@pytest.mark.parametrize(("cases", "flips"), [(10, 0.4), (40, 0.05), (150, 0.3)])
def test_the_interval_covers_when_a_cases_answers_go_together(cases, flips):
    rng, covered, widths = Random(0), 0, 0
    for _ in range(400):
        found = Difference()
        for _ in range(cases):
            old = rng.random() < 0.3
            found.add_case([old] * 4, [old != (rng.random() < flips)] * 4)
        low, high = found.interval
        covered += low <= flips * 0.4 <= high
        widths += high - low
    assert covered / 400 > 0.92
    assert widths / 400 < 6 * (flips / cases) ** 0.5


def test_each_format(tmp_path):
    runs = [saved_run(CASES, erring(n, 0.2), name="a_b|c & <i>\n\\end") for n in range(2)]
    texts = {
        name: command("lfc", "compare", *runs, "--format", name).stdout
        for name in ("markdown", "csv", "latex")
    }
    assert texts["markdown"].splitlines()[2].startswith("| simple | 0.")
    assert r"a\_b\|c \& \<i\> \\end" in texts["markdown"]
    assert [x.count(" & ") for x in texts["latex"].splitlines() if x[:2] == "{}"] == [9] * 6
    assert pl.read_csv(texts["csv"].encode()).to_dicts() == output("lfc", "compare", *runs)["rows"]
    command("lfc", "compare", *runs, "-o", tmp_path / "table.tex")
    assert (tmp_path / "table.tex").read_text() == texts["latex"]
    assert "give --format" in refusal("lfc", "compare", "-o", tmp_path / "table.xlsx")


@given(st.text(st.sampled_from("=+-@\t\r\n ,;\"'a|&\\\uff1d"), min_size=1))
def test_any_text_stays_one_cell_of_text(text):
    table = Table([["name", "n"], [text, "-1"]], 1, [], pl.DataFrame({"name": [text], "n": [-1]}))
    _, (cell, number) = csv.reader(io.StringIO(table.text("csv"), newline=""))
    assert cell in (text, f"'{text}") and number == "-1"
    assert not cell.lstrip().startswith(tuple("=+-@\uff1d")) and cell[0] not in "\t\r\n"
    row = table.text("markdown").splitlines()[2]
    assert row.replace("\\\\", "").replace("\\|", "").count("|") == 3
    assert table.text("latex").splitlines()[4].replace("\\&", "").count("&") == 1
