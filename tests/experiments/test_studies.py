"""The experiments, on small files in the published formats."""

import json

import pytest

from lfc.deduction.claims import plain
from lfc.experiments import creak, mquake, reversal
from lfc.experiments.mello import mello
from tests.deduction.test_closure import BELIEFS, CAT, FUR, Scripted
from tests.helpers import command, output, refusal, serving, write_table


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("KGLOAD_DATA", str(tmp_path))
    monkeypatch.setattr("kgload.sources.published._sha256", lambda path: AnyChecksum())
    for name in "creak", "mquake", "reversal":
        (tmp_path / name).mkdir()
    return tmp_path


class AnyChecksum:
    def __ne__(self, _):
        return False


@pytest.fixture
def reproduce(tiny_model):
    return "lfc", "reproduce", "--model", tiny_model, "--epochs", 1, "--batch-cases", 16


def taught(home):
    """Each training run's prompts and replies."""
    return [
        {row["prompt"]: row["reply"] for row in map(json.loads, path.read_text().splitlines())}
        for path in home.glob("experiments/*/examples.jsonl")
    ]


def case(n):
    old = [[f"s{n}", "coach", f"a{n}"], [f"a{n}", "sport", "golf"]]
    new = [[f"s{n}", "coach", f"b{n}"], [f"b{n}", "sport", f"game{n}"]]
    chains = {"triples_labeled": old, "new_triples_labeled": new}
    return {
        "case_id": n,
        "requested_rewrite": [{"prompt": "{} is coached by"}, {"prompt": "{} plays"}],
        "questions": [f"What is the sport of the coach of s{n}?", f"What does s{n}'s coach play?"],
        "new_answer": f"game{n}",
        "new_answer_alias": [],
        "orig": chains | {"new_triples": new, "edit_triples": new},
    }


def test_mquake_teaches_paths_and_never_a_test_question(data, reproduce, home):
    cases = list(map(case, range(12)))
    (data / "mquake/MQuAKE-CF-3k-v2.json").write_text(json.dumps(cases))
    chosen = "--tasks", "cf", "--cases", 4, "--edits", 2, "--methods", "graph-closure"
    (row,) = output(*reproduce, "mquake", *chosen)["rows"]
    assert (row["task"], row["n"], row["edited"], row["added"]) == ("MQuAKE-CF-3k-v2", 4, 2, 2)
    assert row["trials"]["each"] == 8
    assert len(taught(home)) == 2
    for run in taught(home):
        paths = {reply for prompt, reply in run.items() if "coach" in prompt and "sport" in prompt}
        assert len(paths) == 2 and all(reply.startswith("game") for reply in paths)
        assert not set(map(plain, run)) & {plain(q) for c in cases for q in c["questions"]}


def test_reversal_teaches_the_other_direction_only_by_closure(data, reproduce, home):
    rows = [(f"Kid {n}", f"Elder {n}", "mother") for n in range(9)]
    write_table(data / "reversal/parent_child_pairs.csv", rows, ["child", "parent", "parent_type"])
    words = *reproduce, "reversal", "--tasks", "parent-child", "--cases", 3
    words = *words, "--methods", "fine-tuning,graph-closure"
    found = output(*words)["rows"]
    assert [(row["method"], row["n"], row["added"]) for row in found] == [
        ("fine-tuning", 3, 0),
        ("graph-closure", 3, 3),
    ]
    assert all(row["same"] == row["reversed"] == 0 for row in found)  # The model is random.
    assert sorted(sum("Kid" in r for r in set(run.values())) for run in taught(home)) == [0, 3]
    assert command(*words).stderr.count("finished already") == 2


def test_creak_counts_pairs(data, reproduce, monkeypatch):
    rows = [
        {"sentence": f"s{n}", "label": ["true", "false"][n % 2], "pair_id": n // 2}
        for n in range(8)
    ]
    for name in creak.DATA.checksums:
        (data / "creak" / name).write_text("\n".join(map(json.dumps, rows)))
    said = {f"s{n}": n in (0, 1, 2, 4) for n in range(8)}
    monkeypatch.setattr(creak, "_judged", lambda texts, model: said)
    (row,) = output(*reproduce[:4], "creak", "--methods", "prompting")["rows"]
    assert [row[k] for k in ("accuracy", "both_true", "both_correct", "paper")] == [
        0.75,
        0.25,
        0.5,
        0.72,
    ]


def write_creak_files(data):
    rows = [{"sentence": text, "label": "true"} for text in (CAT, FUR)]
    for name in creak.DATA.checksums:
        (data / "creak" / name).write_text("\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("options", [(), ("--no-cache",)])
def test_experiment_reuses_no_answers_of_a_finished_one(data, tiny_model, monkeypatch, options):
    write_creak_files(data)
    with serving(Scripted().handler()) as url:
        arguments = "lfc", "reproduce", "creak", "--model", tiny_model, "--generator", "big"
        arguments += "--url", url, "--methods", "graph-inference", *options
        assert output(*arguments)["rows"][0]["accuracy"] == 0.5
        monkeypatch.setitem(BELIEFS, CAT, 0.01)
        monkeypatch.setitem(BELIEFS, FUR, 0.01)
        assert output(*arguments)["rows"][0]["accuracy"] == 0


def test_no_cache_applies_to_the_scored_model(data, reproduce, home):
    write_creak_files(data)
    output(*reproduce[:4], "creak", "--methods", "prompting", "--no-cache")
    assert not (home / "cache/answers").exists()


def test_exact_match():
    assert reversal._matches("uriah HAWTHORNE.", {"Uriah Hawthorne"}, False)
    assert not reversal._matches("Uriah Hawthorne or Mary", {"Uriah Hawthorne"}, False)
    assert reversal._matches("Uriah Hawthorne now rests.", {"Uriah Hawthorne"}, True)
    assert not reversal._matches("Uriah Hawthornes", {"Uriah Hawthorne"}, True)


def test_mello_retrieves_the_edit_that_a_step_is_about():
    class Model:
        def texts(self, notes, task, title):
            return [self.line(task.decoding.start, note) for note in notes]

        def line(self, start, note):
            if start == "Next:":
                return f"answer {note.split()[-1]}" if "So:" in note else f"ask {note}"
            return note.split()[-1] if start == "So:" else "no idea"

    edits = ["The capital of Peru is Oslo", "Hamlet was written by Ana"]
    assert mello(["Who wrote Hamlet?", "What is Peru's capital?"], edits, Model()) == [
        "Ana",
        "Oslo",
    ]


def test_refusals():
    assert "Choose from prompting" in refusal("lfc", "reproduce", "mquake", "--methods", "rome")
    assert "from 1 to --cases" in refusal("lfc", "reproduce", "mquake", "--edits", 100)


def test_the_published_files_are_read(public_data):
    assert len(creak._pairs(creak._read(creak.DATA.fetch()[2]))) == 247
    assert mquake.DATA["hard"].fetch() and reversal.FAMILIES.fetch()
