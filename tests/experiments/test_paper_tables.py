"""The first paper's tables, with a tiny model and small stand-ins for its graphs."""

import pytest

import lfc
from kgload.sources import catalogue
from lfc.experiments.consistency import bench
from lfc.experiments.consistency.cells import METHODS, cells_of
from lfc.experiments.pace import Pace, Work, duration_text
from lfc.settings import TABLES
from tests.backends.imitation import Imitation
from tests.helpers import command, output, random_triples, refusal, serving, write_table

BRIEF_TRAINING = "--minutes", 0.005, "--valid-cases", 1, "--evaluations", 1


@pytest.fixture
def reproduce(tiny_model, tmp_path, monkeypatch):
    for seed, name in enumerate(["fb15k", "nell"]):
        path = write_table(tmp_path / f"{name}.csv", random_triples(seed, 30, 120))
        output("kgload", "import", path, "--store", "local")
    claims = [(f"Box {n} is red.", n % 2 == 0, f"Box {n} is blue.") for n in range(6)]
    path = write_table(tmp_path / "claims.csv", claims, ["claim", "label", "evidence"])
    monkeypatch.setattr(type(bench.FEVER), "fetch", lambda _: [path, path])
    return "lfc", "reproduce", "--model", tiny_model, "--cases", 2


def test_every_table_has_its_published_figures():
    tables = {table: cells_of(table) for table in TABLES}
    assert [table for table, cells in tables.items() if not cells] == ["table-6", "table-7"]
    assert {cell.method for cells in tables.values() for cell in cells} == METHODS.keys()
    # The paper's own averages of table 1.
    for method, means in {"base": (0.69, 0.74), "tuned": (0.88, 0.88)}.items():
        rows = [
            list(figures.values())
            for cell, models in tables["table-1"].items()
            for figures in models.values()
            if cell.method == method
        ]
        assert [sum(column) / 21 for column in zip(*rows, strict=True)] == pytest.approx(
            means, abs=0.01
        )


def test_a_table_is_estimated_measured_as_a_run_would_and_resumed(reproduce, tiny_model, home):
    first = command(*reproduce, "table-3", *BRIEF_TRAINING)
    assert first.stderr.index("Estimated time") < first.stderr.index("Asking")
    assert "Leaving out wikikg90mv2" in first.stderr
    assert "paper: Llama-2-13B" in first.stdout and "0.90 / 0.81" in first.stdout
    again = command(*reproduce, "table-3", *BRIEF_TRAINING)
    assert again.stdout == first.stdout and "finished already" in again.stderr

    rows = {
        (r["task"], r["method"]): r for r in output(*reproduce, "table-3", *BRIEF_TRAINING)["rows"]
    }
    assert list(rows) == [
        (g, m) for g in ("fb15k", "nell") for m in ("base", "instruction", "tuned")
    ]
    (adapter,) = home.glob("experiments/*")
    suite = lfc.SuiteSettings(graph="nell", families=["simple"], negatives="random", cases=2)
    for method, options in {
        "instruction": {"prompt": "instruction"},
        "tuned": {"adapter": adapter},
    }.items():
        run = lfc.run(suite, lfc.ModelSettings(model=tiny_model, **options))
        assert run.record.asked == 0  # The table asked just these, of just this model.
        assert rows["nell", method]["accuracy"] == run.metrics.families["simple"].accuracy


def test_all_tables_of_a_served_model_leave_out_what_needs_training(reproduce):
    with serving(Imitation(filters="no prompt has this").handler()) as url:
        rows = output(*reproduce, "consistency", "--url", url)["rows"]
    assert {row["table"] for row in rows} == set(TABLES) - {"table-6", "table-7"}
    assert not any("tuned" in row["method"] for row in rows)
    (row,) = [r for r in rows if r["table"] == "table-24" and r["method"] == "instruction"]
    assert row["published"] == {"GPT-4o": {"accuracy": 0.98, "consistency": 0.98}}


@pytest.mark.slow
def test_claims_and_times(reproduce):
    assert [row["method"] for row in output(*reproduce, "table-17", *BRIEF_TRAINING)["rows"]] == [
        "base",
        "tuned",
    ]
    peft, full = output(*reproduce, "table-6")["rows"]
    assert (peft["paper"], full["paper"]) == (4.43, 12.52) and peft["hours"] != full["hours"]
    assert output(*reproduce, "table-6")["rows"][0]["hours"] != peft["hours"]
    rows = output(*reproduce, "table-7")["rows"]
    assert len(rows) == 6 and all(row["context"] > 0 < row["inference"] for row in rows)


def test_no_figure_stands_beside_another_graph(reproduce, tmp_path):
    result = command(*reproduce, "table-8", "--graph", "nell", "-o", tmp_path / "table.md")
    assert result.stdout.count("unavailable") == 2
    assert "| nell | simple | no-context | 2 |" in (tmp_path / "table.md").read_text()
    assert "Choose from" in refusal(*reproduce, "table-8", "--methods", "tuned")
    assert "is for creak" in refusal(*reproduce, "table-8", "--generator", "m")


def test_a_graph_that_is_not_imported_is_only_read(tiny_model, monkeypatch):
    monkeypatch.setitem(catalogue.CATALOGUE, "fb15k", catalogue.CATALOGUE["example"])
    found = output(
        "lfc", "reproduce", "table-1", "--tasks", "fb15k", "--model", tiny_model, "--estimate"
    )
    assert found["seconds"] > 0 and "rows" not in found
    assert output("kgload", "list") == []


def test_the_estimate_keeps_to_a_limit_of_time():
    pace, work = Pace(read=0.01, written=0.1, load=5), {"read": 100, "taught": 1e6, "loads": 1}
    assert pace.seconds(Work(**work)) == 20_006
    assert pace.seconds(Work(**work, most_seconds=60)) == 66
    assert duration_text(20_006) == "about 6 hours"
