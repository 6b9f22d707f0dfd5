"""lfc's style in Neo4j Browser, beside the user's own."""

import shutil

import pytest

import lfc
from kgload.stores.neo4j.queries import STYLE
from tests.chromium import Neo4jBrowser, get_node_colors
from tests.helpers import output, refusal
from tests.server.stored import STORED, restore_release

TRUE_COLOR = "#DCE9FA"
FALSE_COLOR = "#4A4F57"
UNSTYLED_COLOR = "#A5ABB6"
NODES = (
    "MATCH (n:Person|LfcFact) WHERE n.name STARTS WITH 'Eva' OR n.name ENDS WITH 'Lund' RETURN n"
)
TRUE_FACT = "EvaLund|directed|SaltRoad"
FALSE_FACT = "SaltRoad|directed|EvaLund"


@pytest.fixture
def browser(cypher, server, home, page, monkeypatch):
    monkeypatch.setenv("NEO4J_BROWSER", server.browser)
    restore_release(cypher, home, "attached")
    return Neo4jBrowser(page, lfc.annotate().browser, server.password)


def test_facts_are_colored_by_truth_and_a_users_style_outlives_a_reconnect(browser):
    colors = get_node_colors(browser.run_query(NODES))
    assert (colors[TRUE_FACT], colors[FALSE_FACT]) == (TRUE_COLOR, FALSE_COLOR)
    user_colors = get_node_colors(browser.run_query("MATCH (n:Person|Movie) RETURN n"))
    assert len({*user_colors.values()} - {UNSTYLED_COLOR}) == 2

    browser.run_command(
        ':style {"node.Person": {"color": "#123456", "caption": "{name}"}, '
        '"node.LfcFalse": {"color": "#654321", "caption": "{name}"}}'
    )
    browser.wait_until_stored("neo4j.grass", "#123456")
    browser.reload()
    assert get_node_colors(browser.run_query(NODES)) == {
        "EvaLund": "#123456",
        FALSE_FACT: "#654321",
        TRUE_FACT: TRUE_COLOR,
    }


def test_browser_files_replace_only_unedited_ones(tmp_path):
    style = tmp_path / STYLE.name
    shutil.copytree(STORED / "browser", tmp_path, dirs_exist_ok=True)
    for _ in range(2):
        output("lfc", "browser", "-o", tmp_path)
        assert style.read_bytes() == STYLE.read_bytes()

    edited = STYLE.read_text().replace(TRUE_COLOR, "#123456")
    style.write_text(edited)
    assert str(style) in refusal("lfc", "browser", "-o", tmp_path)
    assert style.read_text() == edited
    style.unlink()
    (tmp_path / "lfc-favourites.zip").write_text("mine")
    assert "lfc-favourites.zip" in refusal("lfc", "browser", "-o", tmp_path)
    assert not style.exists()
