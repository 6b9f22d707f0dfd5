"""Repair gains accuracy from the model's answers only, never from order or from the checks."""

import math
from functools import cache
from random import Random
from statistics import fmean, stdev

import pytest
from msgspec import structs

import lfc
from lfc.logic.families import FAMILIES
from lfc.logic.formula import notation, rename
from lfc.results.answers import Answers
from lfc.results.metrics import measure
from lfc.results.repair import repair_case
from lfc.suite.case import Check, answer_name
from tests.helpers import cases_of, command, graph_of, random_triples, saved_run

CASE_COUNT = 100
FAMILY_CHOICES = [
    *((family,) for family in FAMILIES),
    ("simple", "not"),
    ("simple", "not", "and", "or"),
    ("simple", "and", "syllogism"),
    ("not", "and", "syllogism"),
    ("simple", "and", "or", "commutative"),
    ("all",),
]


@cache
def get_cases(families, case_count=CASE_COUNT):
    graph = graph_of(random_triples(0, entities=200, triples=3000))
    cases = cases_of(graph, families=families, cases=case_count, split="all", context_tokens=100)
    assert len(cases) == case_count
    return cases


def save_run(cases, predict):
    return saved_run(cases, predict, lambda case, _: Answers(list(map(predict, case.questions))))


def get_best_constant_accuracy(family):
    return max(family.always_yes.accuracy, 1 - family.always_yes.accuracy)


@pytest.mark.parametrize("families", FAMILY_CHOICES, ids=",".join)
@pytest.mark.parametrize("probability", [0.0, 0.3, 0.5, 1.0, None])
def test_constant_or_unreadable_model_does_not_beat_the_best_constant(families, probability):
    repair = lfc.repair(save_run(get_cases(families)[:10], lambda _: probability))
    assert repair.changed == 0
    assert repair.repaired.unreadable == repair.raw.unreadable
    for family in repair.repaired.families.values():
        assert family.accuracy <= get_best_constant_accuracy(family) + 1e-9


@pytest.mark.parametrize("families", FAMILY_CHOICES, ids=",".join)
@pytest.mark.parametrize(
    "sample",
    [
        lambda rng: rng.random(),
        lambda rng: float(rng.random() < 0.5),
        lambda rng: float(rng.random() < 0.1),
        lambda rng: None if rng.random() < 0.9 else 0.0,
    ],
    ids=["uniform", "coin", "mostly_no", "mostly_unreadable"],
)
def test_random_model_does_not_beat_the_best_constant(families, sample):
    rng = Random(0)
    repair = lfc.repair(save_run(get_cases(families), lambda _: sample(rng)))
    for family in repair.repaired.families.values():
        # The lower end of a 99.9% interval, since this test makes over 100 comparisons.
        lower_bound = family.accuracy - 1.7 * (family.accuracy - family.intervals["accuracy"][0])
        assert lower_bound <= get_best_constant_accuracy(family)
    answered = list(lfc.load().folder.answered(repaired=True))
    accuracies = [
        fmean(
            answers.said(index) == question.label for index, question in enumerate(case.questions)
        )
        for case, answers in answered
    ]
    true_share = fmean(question.label for case, _ in answered for question in case.questions)
    margin = 3.1 * stdev(accuracies) / math.sqrt(CASE_COUNT)
    assert fmean(accuracies) - margin <= max(true_share, 1 - true_share)


@pytest.mark.parametrize("other_family", ["simple", "not"])
def test_syllogism_does_not_reveal_its_premise(other_family):
    rng = Random(0)
    trial_count = 1000
    cases = get_cases((other_family, "and", "syllogism"))
    true_count = 0
    for case in rng.choices(cases, k=trial_count):
        repaired = repair_case(case, Answers([rng.random() for _ in case.questions]))
        formulas = [question.formula for question in case.questions]
        true_count += repaired.said(formulas.index("p"))
    assert abs(true_count / trial_count - 0.5) < 3 * math.sqrt(0.25 / trial_count)


def permute_case(case, order, rng):
    """Return `case` with its questions in `order`, and its checks shuffled."""
    indices = {old_index: new_index for new_index, old_index in enumerate(order)}
    names = {answer_name(old): answer_name(new) for old, new in indices.items()}
    checks = [
        Check(
            check.family,
            indices[check.question],
            notation(rename(check.rule, names)),
            [indices[index] for index in check.scored],
        )
        for check in rng.sample(case.checks, len(case.checks))
    ]
    return structs.replace(case, questions=[case.questions[i] for i in order], checks=checks)


@pytest.mark.parametrize("families", [("simple", "not", "and", "or"), ("all",)], ids=",".join)
def test_ties_do_not_depend_on_the_order_of_questions_or_checks(families):
    rng = Random(0)
    for case in get_cases(families)[:20]:
        probabilities = rng.choices([0.0, 1.0, None], k=len(case.questions))
        expected = repair_case(case, Answers(probabilities)).probabilities
        order = rng.sample(range(len(probabilities)), len(probabilities))
        repaired = repair_case(
            permute_case(case, order, rng), Answers([probabilities[index] for index in order])
        )
        assert repaired.probabilities == [expected[index] for index in order]


@pytest.mark.parametrize(
    "predict",
    [
        lambda question, rng: float(question.label != (rng.random() < 0.2)),
        lambda question, rng: 0.8 + 0.1 * rng.random() + 0.04 * question.label,
    ],
    ids=["noisy_text", "biased_toward_yes"],
)
def test_informative_model_is_repaired(predict):
    rng = Random(0)
    cases = get_cases(("all",))[:10]
    repair = lfc.repair(save_run(cases, lambda question: predict(question, rng)))
    for name in "simple", "commutative", "random":
        assert repair.repaired.families[name].consistency == 1
        assert repair.raw.families[name].accuracy < 0.9 < repair.repaired.families[name].accuracy


@pytest.mark.parametrize(
    "families", [("simple",), ("simple", "not"), ("simple", "not", "and", "or")], ids=",".join
)
def test_model_with_80_percent_accuracy_is_repaired_on_20_cases(families):
    rng = Random(0)

    def predict(question):
        label_probability = rng.uniform(0.375, 1)  # Over 0.5 for 80% of the questions.
        return label_probability if question.label else 1 - label_probability

    repair = lfc.repair(save_run(get_cases(families)[:20], predict))
    assert repair.raw.inconsistent > 0 == repair.repaired.inconsistent


def test_command_reports_that_noise_is_left_unchanged():
    rng = Random(0)
    cases = get_cases(("all",))[:10]
    result = command("lfc", "repair", save_run(cases, lambda _: rng.random()))
    assert "No answer is changed" in result.stderr
    assert measure(lfc.load().folder.answered(repaired=True)).inconsistent > 0
