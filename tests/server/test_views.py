"""`lfc annotate`, and the queries of cypher/browse on what it writes."""

import json
import shutil

import pytest
from playwright.sync_api import expect

import lfc
from kgload.stores.neo4j.database import Database
from kgload.stores.neo4j.queries import STYLE, query
from lfc.annotations import runs as annotating
from lfc.annotations.browser import filled
from tests.chromium import Neo4jBrowser
from tests.helpers import (
    ROOT,
    erring,
    hostile_triples,
    output,
    refusal,
    restore,
    saved_run,
    snapshot,
    stored_cases,
    write_table,
)

CONTENT = """
MATCH (n)
RETURN labels(n), properties(n), COLLECT { MATCH (n)-[r]->() RETURN type(r) ORDER BY type(r) }
"""


@pytest.fixture
def cases(cypher, tmp_path):
    output("kgload", "import", write_table(tmp_path / "g.csv", hostile_triples()))
    return stored_cases("local", "g", cases=12)


@pytest.fixture
def view(cypher):
    def rows(name, **given):
        return cypher(
            query(f"browse/{name}"), **dict.fromkeys(["run", "before", "case", "check"]) | given
        )

    return rows


def annotated(cases, says_yes, **model):
    return lfc.annotate(saved_run(cases, says_yes, **model)).id


def content(cypher):
    return sorted(json.dumps([sorted(a), b, c], sort_keys=True) for a, b, c in cypher(CONTENT))


def test_a_run_from_elsewhere_is_written_once(cypher, cases, tmp_path, monkeypatch, home):
    monkeypatch.setenv("LFC_HOME", str(tmp_path / "node"))
    run = saved_run(cases, erring(0, 0.3))
    lfc.export_run(tmp_path / "run.zip")
    monkeypatch.setenv("LFC_HOME", str(home))
    empty = snapshot(cypher)
    assert run in output("lfc", "annotate", tmp_path / "run.zip")["browser"]
    once = snapshot(cypher)
    output("lfc", "annotate", tmp_path / "run.zip")
    assert snapshot(cypher) == once != empty
    assert "It has: none" in refusal("kgload", "attach", "mine", "--label", "Mine")
    assert output("lfc", "runs", "--store", "neo4j") == output("lfc", "runs")
    assert output("lfc", "runs", "remove", run) == {run: ["neo4j", "local"]}
    assert snapshot(cypher) == empty
    output("kgload", "drop", "g")
    assert "no graph 'g'" in refusal("lfc", "annotate", tmp_path / "run.zip")


@pytest.mark.parametrize("last", ["annotate/cases", "annotate/run", "sweep/annotation_links"])
def test_what_was_stopped_half_way_is_mended(cypher, cases, view, monkeypatch, last):
    run = annotated(cases, erring(0, 0.3))
    whole, usual = content(cypher), Database.run

    def stopping(self, name, /, *args, **kwargs):
        rows = usual(self, name, *args, **kwargs)
        if name == last:
            raise KeyboardInterrupt
        return rows

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(annotating, "CASES_A_BATCH", 5)
        patch.setattr(Database, "run", stopping)
        lfc.remove_run(run, "neo4j")
        lfc.annotate(run)
    assert bool(view("inconsistent_facts")) == (last == "annotate/run")
    lfc.annotate(run)
    assert content(cypher) == whole


def test_removing_a_run_keeps_other_runs_and_a_users_notes(cypher, cases):
    annotated(cases[:8], erring(0, 0.5))
    alone = snapshot(cypher)
    lfc.remove_run(annotated(cases[4:], erring(1, 0.5), name="other"))
    assert snapshot(cypher) == alone
    run = lfc.load().id
    cypher("MATCH (n:LfcRun|LfcCase|LfcBroken) SET n.note = 'seen'")
    noted = cypher(count := "MATCH (n {note: 'seen'}) RETURN count(n)")
    lfc.remove_run(run, "neo4j")
    assert lfc.runs("neo4j") == []
    lfc.annotate(run)
    assert cypher(count) == noted
    assert cypher("MATCH (:LfcRun)-->(case:LfcCase) RETURN count(case)") == [[8]]


def test_the_views_of_one_run(cases, view):
    run, flawless = annotated(cases, erring(0, 0.3)), annotated(cases, erring(0, 0))
    failed = lfc.load(run).failures()
    broken = failed.filter(outcome="inconsistent")
    assert [(row[0], row[3]) for row in view("inconsistent_facts", run=run)] == broken.select(
        "case", "check"
    ).rows()
    assert {row[0]["family"] for row in view("inconsistent_checks", run=run)} == {"not", "and"}
    for name in "inconsistent_checks", "inconsistent_facts", "check", "worst_relations":
        assert view(name) == view(name, run=flawless) == []

    case, check, *_, facts = broken.row(-1)
    rows = view("check_with_context", run=run, case=case, check=check)
    assert rows[0][0] == f"case {case}, check {check}" and " broken: " in rows[0][1]
    assert "\n".join(f"{part[5:]}: {text}" for part, text in rows if part[:4] == "fact") == facts
    assert [text for part, text in rows if part.startswith("context")] == cases[case].context
    paths = view("check", run=run, case=case, check=check)
    assert {path.start_node["number"] for (path,) in paths} == {check}
    assert any("number" in path.end_node for (path,) in paths)  # An entity.
    assert " broken: " in view("check_with_context", run=run)[0][1]


def test_the_worst_relations_and_entities(cases, view):
    annotated(cases, lambda q: q.label != ("owns" in q.text))
    assert view("worst_relations")[0][::6] == ["owns", "/a/x/owns"]
    least = [row[2] for row in view("worst_entities")]
    assert least == sorted(least, reverse=True) != []


def test_what_a_second_run_fixed_and_broke(cases, view):
    tuned = annotated(cases[::-1], erring(1, 0.1), adapter="a")
    bare = annotated(cases, erring(0, 0.2))
    old = set(lfc.load(bare).failures().select("case", "check").rows())
    new = {(11 - case, check) for case, check, *_ in lfc.load(tuned).failures().rows()}
    rows = view("fixed_and_broke")
    assert {(row[5], row[6]) for row in rows if row[0] == "fixed"} == old - new != set()
    assert {(11 - row[5], row[6]) for row in rows if row[0] == "broke"} == new - old != set()
    assert rows == view("fixed_and_broke", run=tuned, before=bare)
    swapped = view("fixed_and_broke", run=bare, before=tuned)
    assert sum(row[0] == "broke" for row in swapped) == len(old - new)


def test_of_two_runs_with_no_adapter_the_earlier_is_before(cases, view):
    first = annotated(cases[:3], erring(0, 0.5))
    annotated(cases, erring(0, 0))
    assert view("fixed_and_broke") == view("fixed_and_broke", run=first)
    assert [row[0] for row in view("fixed_and_broke")] == ["fixed"] * len(
        lfc.load(first).failures()
    )


def test_facts_that_every_model_rejects(cases, view, tmp_path):
    true = {atom.text: atom for case in cases for atom in case.atoms if atom.label}
    models = {name: erring(name, 0.6) for name in "ab"}
    runs = [annotated(cases, says_yes, name=name) for name, says_yes in models.items()]
    asked = [q for case in cases for q in case.questions if q.text in true]

    def rejected_by(*names):
        return {q.text: list(names) for q in asked if not any(models[n](q) for n in names)}

    assert {row[0]: row[1] for row in view("rejected_facts")} == rejected_by("a", "b") != {}
    lfc.remove_run(runs[0])
    assert {row[0]: row[1] for row in view("rejected_facts")} == rejected_by("b")
    mended, *others = rejected_by("b")
    output("kgload", "remove", "g", write_table(tmp_path / "wrong.csv", [true[mended].ids]))
    assert {row[0] for row in view("rejected_facts")} == set(others)


def test_a_run_of_format_1_shows_and_is_upgraded_in_place(cypher, view, home):
    shutil.copytree(ROOT / "tests/stored/0.5.0/home", home)
    restore(cypher, ROOT / "tests/stored/0.5.0/neo4j.json")
    (run,) = [row["run"] for row in lfc.runs("neo4j")]
    shown = [row[:4] for row in view("inconsistent_facts")]
    assert shown and view("inconsistent_checks") and view("check_with_context")
    cypher("MATCH (check:LfcCheck) SET check.explanation = 'seen'")
    lfc.annotate(run)
    assert [row[:4] for row in view("inconsistent_facts")] == shown
    assert cypher("MATCH (c:LfcBroken {explanation: 'seen'}) RETURN count(c)") == [[len(shown)]]
    cypher("MATCH (check:LfcCheck) REMOVE check.explanation")
    upgraded = content(cypher)
    lfc.remove_run(run, "neo4j")
    lfc.annotate(run)
    assert content(cypher) == upgraded
    cypher("MATCH (run:LfcRun) SET run.format = 99")
    assert "Upgrade lfc" in refusal("lfc", "annotate")


def test_in_neo4j_browser(server, cases, page, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_BROWSER", server.browser)
    annotated(cases, erring(0, 0.5))
    browser = Neo4jBrowser(
        page, lfc.annotate(saved_run(cases, erring(1, 0.5))).browser, server.password
    )
    frame = browser.run_the_editor()
    broken = frame.locator("g.node", has_text="broken")
    expect(broken.locator("circle.b-outline")).to_have_count(2)
    assert broken.locator("circle.b-outline").first.get_attribute("fill") == "#B3261E"
    expect(frame.locator("g.node", has_text="Conjunction")).to_have_count(1)
    expect(frame.locator("g.node", has_text="Said")).to_have_count(5)

    favourites, style = lfc.browser_files(tmp_path / "browser")
    browser.drop(style)
    expect(page.get_by_test_id("frame").first).to_contain_text("node.LfcBroken")
    browser.drop(favourites)
    views = {filled(p.stem).split("\n")[0][3:] for p in STYLE.parent.glob("*.cypher")}
    assert set(browser.favourites()) == views
    for name in views:
        frame = browser.run_favourite(name)
        expect(frame).not_to_contain_text("ERROR")
        if "claims" in name or "Closures" in name:
            expect(frame).to_contain_text("no records")
        else:
            expect(frame.locator("g.node, td").first).to_be_visible()
