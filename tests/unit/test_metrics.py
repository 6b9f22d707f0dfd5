import random

import pytest

from lfc.results.answers import Answers
from lfc.results.difference import Difference
from lfc.results.metrics import Baseline, measure
from lfc.results.rate import Rate, compute_t_critical_value
from lfc.results.repair import repair_case
from tests.helpers import answers_of, cases_of, graph_of, random_triples

SPARSE = random_triples(0, entities=3000, triples=6000)


def metrics(says_yes, **settings):
    cases = cases_of(graph_of(SPARSE), **{"cases": 10} | settings)
    return measure((case, answers_of(case, says_yes)) for case in cases)


def test_always_yes_scores_what_its_baseline_says():
    found = metrics(lambda _: True).families
    assert {
        name: (f.accuracy, f.consistency, f.joint, f.yes, f.n) for name, f in found.items()
    } == {
        "simple": (0.5, 0, 0, 1, 20),
        "not": (0.5, 0, 0, 1, 40),
        "and": (0.25, 1, 0.25, 1, 40),
        "or": (0.75, 1, 0.75, 1, 40),
    }
    oracle = metrics(lambda question: question.label).families
    assert all(
        oracle[n].always_yes == Baseline(f.accuracy, f.consistency) for n, f in found.items()
    )


def test_matching_names_passes_random_negatives_but_not_hard_ones():
    easy, hard = (
        metrics(lambda _: True, negatives=kind, cases=50, context_tokens=100).families["simple"]
        for kind in ("random", "hard")
    )
    assert easy.name_matching.accuracy > 0.95
    assert hard.name_matching.accuracy < 0.65


def test_a_family_is_not_scored_on_its_atoms():
    (found,) = metrics(
        lambda q: q.label != (q.family == "simple"), families=("and",)
    ).families.values()
    assert (found.accuracy, found.consistency, found.joint) == (1, 0.5, 0.5)


def test_an_unreadable_answer_is_never_no():
    cases = cases_of(graph_of(SPARSE), cases=5, families=("simple",))
    found = measure((case, Answers([1.0, None])) for case in cases)
    simple = found.families["simple"]
    assert (simple.accuracy, simple.consistency, simple.unreadable) == (0.5, 0, 0.5)
    assert (found.unreadable, found.inconsistent, found.answer_mass) == (5, 0, None)


def test_what_retrieval_missed_is_told_apart_from_the_models_mistakes():
    found = metrics(lambda question: question.supported, retriever="none")
    assert found.evidence_found == 0
    assert found.context_tokens.longest == 0
    assert (found.families["simple"].accuracy, found.families["simple"].supported_accuracy) == (
        0.5,
        1,
    )


@pytest.mark.parametrize(("cases", "share"), [(20, 0.5), (100, 0.5), (100, 0.95)])
@pytest.mark.parametrize("together", [0, 0.8, 1])
def test_intervals_cover_the_truth_when_a_cases_answers_go_together(cases, share, together):
    rng, covered, widths = random.Random(0), 0, 0
    for _ in range(400):
        rate = Rate()
        for _ in range(cases):
            common = rng.random() < share
            rate.add_case(
                [common if rng.random() < together else rng.random() < share for _ in range(8)]
            )
        low, high = rate.interval
        covered += low <= share <= high
        widths += high - low
    assert covered / 400 >= 0.92
    assert widths / 400 < 4.6 * (share * (1 - share) / cases / (1 if together else 7)) ** 0.5


def test_a_perfect_score_on_few_cases_is_not_certain():
    rate = Rate()
    for _ in range(20):
        rate.add_case([True] * 100)
    assert rate.interval == (pytest.approx(0.82, abs=0.01), 1)


def test_repair_passes_every_check_and_mends_a_noisy_model():
    rng = random.Random(0)
    cases = cases_of(graph_of(random_triples(0)), families=("all",), cases=8, split="all")

    def noisy(question):
        return rng.uniform(0.35, 1) if question.label else rng.uniform(0, 0.65)

    raw = [Answers([None, *map(noisy, case.questions[1:])]) for case in cases]
    before = measure(zip(cases, raw, strict=True)).families
    after = measure(zip(cases, map(repair_case, cases, raw, strict=True), strict=True)).families
    assert all(before[name].consistency < after[name].consistency == 1 for name in before)
    assert before["and-or"].accuracy < 0.9 < after["and-or"].accuracy


def test_repair_leaves_consistent_answers_alone_even_if_wrong():
    (case,) = cases_of(graph_of(SPARSE), cases=1, families=("simple",))
    assert repair_case(case, Answers([0.4999999, 0.5000001])).probabilities == [0, 1]


@pytest.mark.parametrize(
    ("degrees_of_freedom", "expected"), [(1, 12.7062), (2, 4.3027), (9, 2.2622), (1000, 1.9623)]
)
def test_t_critical_value_matches_the_published_table(degrees_of_freedom, expected):
    assert compute_t_critical_value(degrees_of_freedom) == pytest.approx(expected, abs=1e-4)


def test_intervals_of_two_cases_use_the_exact_quantile():
    assert Rate.of([[True], [True]]).interval == (pytest.approx(2 / (2 + 12.7062**2), rel=1e-4), 1)
    difference = Difference()
    for _ in range(2):
        difference.add_case([True], [True])
    assert difference.interval == (-1, 1)
