"""The gate: --fail-under, --baseline and --max-drop."""

import json
import random
from dataclasses import replace
from functools import cache

import pytest
from msgspec import structs

import lfc
from kgload.library import open_graph, open_store
from lfc.logic.families import FAMILIES
from lfc.results.answers import Answers
from lfc.suite.file import write_suite
from tests.backends.imitation import Imitation
from tests.helpers import cases_of, command, erring, output, refusal, saved_run, serving

FAMILY_CHOICES = [
    *((family,) for family in FAMILIES),
    ("and", "or"),
    ("or", "or-and", "commutative"),
    ("all",),
]
SMALL = "--cases", 3, "--context-tokens", 100


@cache
def draw_cases(families=("simple", "not", "and", "or"), case_count=20, **settings):
    with open_store("local") as store:
        graph = open_graph(store)
        return cases_of(graph, families=families, cases=case_count, context_tokens=200, **settings)


def save_result(cases, predict, replies=None):
    return lfc.load(saved_run(cases, predict, replies))


def predict_label(question):
    return question.label


def make_unreadable_answers(case, _):
    return Answers([None] * len(case.questions))


def make_random_predictor(seed):
    rng = random.Random(seed)
    return lambda _: rng.random() < 0.5


@pytest.fixture
def endpoint():
    endpoint = Imitation(filters="no prompt has this")
    with serving(endpoint.handler()) as endpoint.url:
        yield endpoint


@pytest.mark.parametrize("case_count", [1, 20])
@pytest.mark.parametrize("families", FAMILY_CHOICES, ids=",".join)
def test_constant_inverted_and_unreadable_models_fail(families, case_count):
    cases = draw_cases(families, case_count)
    results = [
        save_result(cases, lambda _: True),
        save_result(cases, lambda _: False),
        save_result(cases, lambda question: not question.label),
        save_result(cases, None, make_unreadable_answers),
    ]
    for result in results:
        assert max(family.joint for family in result.metrics.families.values()) <= 0.75
        assert lfc.Gate(0.9).find_violations(result)
    assert all(lfc.Gate(0.01).find_violations(result) for result in results[:2])
    assert lfc.Gate(1).find_violations(save_result(cases, predict_label)) == []


@pytest.mark.parametrize("case_count", [5, 20])
@pytest.mark.parametrize("families", FAMILY_CHOICES, ids=",".join)
def test_random_models_fail(families, case_count):
    cases = draw_cases(families, case_count)
    for seed in range(3):
        assert lfc.Gate(0.9).find_violations(save_result(cases, make_random_predictor(seed)))


def test_constant_answer_fails_on_a_defined_family_that_is_nearly_always_true():
    cases = draw_cases((), define=("wide: a or b or c or d or e == e or d or c or b or a",))
    result = save_result(cases, lambda _: True)
    assert result.metrics.families["wide"].joint > 0.9
    assert "Always answering Yes" in lfc.Gate(0.9).find_violations(result)[0]
    assert lfc.Gate(0.9).find_violations(save_result(cases, predict_label)) == []


def test_thresholds_by_metric_and_family():
    result = save_result(draw_cases(("simple", "not")), lambda question: not question.label)

    def count_violations(*thresholds):
        return len(lfc.Gate(thresholds).find_violations(result))

    assert count_violations("consistency=1") == 0
    assert count_violations("consistency=1", "accuracy=0.1") == 2
    assert count_violations("accuracy=0.1", "not:accuracy=0") == 1
    assert count_violations("not:accuracy=0", "accuracy=0.1") == 1
    assert count_violations(0.5, "not=0") == 1
    assert count_violations("joint=0.5", "not:consistency=0") == 2


@pytest.mark.parametrize(
    "value", ["90", "nan", "90%", "-0.1", "", "=0.5", "not=", "not:speed=0.5", "a:b:joint=1", True]
)
def test_malformed_threshold_is_rejected(value):
    with pytest.raises(lfc.LfcError, match=r"--fail-under cannot be|must be a list"):
        lfc.Gate([value])


def test_gate_that_cannot_fail_or_is_ambiguous_is_rejected():
    for arguments, message in [
        ({}, "could never fail"),
        ({"fail_under": [0.9, "joint=0.5"]}, "two values"),
        ({"fail_under": 0.9, "max_drop": 0.1}, "needs a --baseline"),
    ]:
        with pytest.raises(lfc.LfcError, match=message):
            lfc.Gate(**arguments)
    with pytest.raises(lfc.LfcError, match="both a metric and a family"):
        lfc.Gate("accuracy=0.5").validate_families(["accuracy"])


def test_baseline_gate_pairs_checks():
    cases = draw_cases()
    baseline = save_result(cases, predict_label)
    worse = save_result(cases[:4:-1], erring(0, 0.1))
    drops = {name: 1 - family.joint for name, family in worse.metrics.families.items()}

    def find_violations(result, *max_drop):
        return lfc.Gate(baseline=baseline.id, max_drop=max_drop).find_violations(result)

    assert find_violations(save_result(cases, predict_label)) == []
    assert len(find_violations(worse)) == 4
    assert find_violations(worse, max(drops.values()) + 0.001) == []
    assert find_violations(worse, max(drops.values()) - 0.001)
    assert len(find_violations(worse, "not=1")) == 3
    assert find_violations(worse, "accuracy=0.3") == []
    improved = save_result(cases[5:], predict_label)
    assert lfc.Gate(baseline=worse.id).find_violations(improved) == []
    with pytest.raises(lfc.LfcError, match="its own baseline"):
        find_violations(baseline)


@pytest.mark.parametrize("shared_count", [0, 9])
def test_baseline_that_lacks_checks_does_not_pass(shared_count):
    cases = draw_cases()
    gate = lfc.Gate(baseline=saved_run(cases[10 - shared_count :], predict_label))
    with pytest.raises(lfc.LfcError, match=f"only {14 * shared_count} of this run's 140 checks"):
        gate.find_violations(save_result(cases[:10], predict_label))


def test_incomplete_run_does_not_pass():
    result = save_result(draw_cases(), predict_label)
    incomplete = replace(result, record=structs.replace(result.record, unanswered_cases=3))
    assert "incomplete" in lfc.Gate(0.5).find_violations(incomplete)[0]


def test_invalid_gate_is_rejected_before_the_model_is_asked(endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.csv").write_text("claim,label,evidence\nOtters swim.,true,They swim.\n")
    (tmp_path / "facts.txt").write_text("capital(France, Paris) or capital(Peru, Lima)\n")
    first, *others = draw_cases()
    write_suite(others, tmp_path / "suite.jsonl")
    questions = [structs.replace(question, label=None) for question in first.questions]
    write_suite([structs.replace(first, questions=questions)], tmp_path / "unlabeled.jsonl")
    baseline = saved_run([first], predict_label)
    for options, message in [
        ("--fail-under nott=0.5", "names 'nott'"),
        ("--suite suite.jsonl --fail-under de-morgan:accuracy=0.5", "names 'de-morgan'"),
        ("--claims claims.csv --fail-under not=0.5", "the run asks claim"),
        ("--facts facts.txt --fail-under simple=0.5", "the run asks given"),
        ("--suite unlabeled.jsonl --fail-under accuracy=0.5", "have no label"),
        ("--baseline absent", "no finished run 'absent'"),
        ("--baseline=", "no finished run ''"),
        (f"--suite suite.jsonl --baseline {baseline}", "has only 0 of"),
        (f"--baseline {baseline} --max-drop nott=0.1", "--max-drop names 'nott'"),
        (f"--baseline {baseline} --dry-run", "scores nothing"),
    ]:
        assert message in refusal("lfc", "run", "--url", endpoint.url, *options.split())
    assert endpoint.answered == []
    assert len(lfc.runs()) == 1


def test_exit_status_and_python_exception(endpoint):
    run = "lfc", "run", "--url", endpoint.url, *SMALL
    baseline = output(*run)
    cap = endpoint.tokens * 2 // 3
    failed = command(*run, "--fail-under", 0.9, "--json")
    assert failed.exit_code == 3
    assert "joint rate (right and consistent) of simple" in failed.stderr
    assert json.loads(failed.stdout)["run"] == lfc.load().id
    assert command(*run, "--fail-under", "accuracy=0.01").exit_code == 0
    assert command(*run, "--baseline", baseline["run"]).exit_code == 0
    capped = command(*run, "--seed", 1, "--fail-under", 0, "--token-cap", cap)
    assert capped.exit_code == 1
    assert "token cap" in capped.stderr

    cases = [case for case, _ in lfc.load(baseline["run"]).folder.answered()]
    perfect = save_result(cases, predict_label)
    assert command(*run, "--baseline", perfect.id).exit_code == 3
    with pytest.raises(lfc.GateError, match="fell from 1 in the baseline") as failure:
        gate = lfc.Gate(baseline=perfect.id)
        lfc.run(perfect.folder.suite, lfc.ModelSettings(url=endpoint.url), gate=gate)
    assert failure.value.result.id == lfc.load().id
    assert len(failure.value.violations) == 4
