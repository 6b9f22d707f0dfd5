"""The report, in a real browser."""

from collections import defaultdict

import pytest
from playwright.sync_api import expect

import lfc
from lfc.reporting import failures
from lfc.results.answers import Answers
from lfc.results.calibration import Calibration
from lfc.results.findings import findings
from lfc.results.trouble import Trouble
from tests.helpers import (
    HOSTILE,
    answers_of,
    cases_of,
    erring,
    graph_of,
    output,
    random_triples,
    refusal,
    saved_run,
    write_table,
)

CASES = cases_of(graph_of(random_triples(0)), cases=20)
ATTACKS = [
    "</script><script>document.title='run'</script>",
    '"><img src=x onerror="document.title=\'run\'">',
    "<!--<script>",
    "{statement} {context} $& {{ 7 * 7 }}",
]


@pytest.fixture
def opened(page, tmp_path):
    """Fails on any error in the page, and on any request but that for its file."""
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.endswith(".html") or faults.append(request.url))

    def open_report(*words):
        output("lfc", "report", *words, "-o", tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    assert faults == []


def shows(page, count, total):
    expect(page.locator("#found")).to_have_text(f"{count:,} of {total:,}")


def test_filters_agree_with_the_run(opened):
    bare, tuned = saved_run(CASES, erring(0, 0.3)), saved_run(CASES, erring(1, 0.2), adapter="a")
    page, failed = opened(), lfc.load(tuned).failures()
    pooled = lfc.compare(bare, tuned).families["all"]
    expect(page.locator("#change")).to_contain_text(f"{pooled['accuracy'].value:+.3f}")
    shows(page, total := len(failed), total)
    page.click("#more")
    expect(page.locator("details")).to_have_count(50)
    page.select_option("[name=elsewhere]", "passed")
    shows(page, pooled["joint"].broke, total)
    page.click("button[data-family=and]")
    page.select_option("[name=outcome]", "inconsistent")
    shows(page, len(failed.filter(family="and", outcome="inconsistent")), total)
    page.get_by_text("Clear").click()
    page.fill("[name=text]", " OWNS")
    shows(page, failed["facts"].str.contains("owns").sum(), total)
    name = (entity := page.locator("button[data-id^=e]").first).inner_text()
    entity.click()
    shows(page, failed["facts"].str.contains(rf"\b{name}\b").sum(), total)


def test_a_failure_opens_to_the_prompt_that_the_model_read(opened, tiny_model):
    words = "lfc", "run", "--model", tiny_model, "--cases", 1, "--families", "simple"
    first, last = output(*words, "--dry-run")["samples"]
    output(*words)
    (page := opened()).click("summary")
    expect(page.locator(".opened")).to_contain_text("p and p' must get opposite answers")
    assert page.locator("pre").text_content() == last
    page.locator("input[type=radio]").first.check()
    assert page.locator("pre").text_content() == first
    assert page.locator(".subgraph .true .edge, .subgraph .false .edge").count() == 2


def test_hostile_names_and_replies_stay_text(opened):
    names = ATTACKS + HOSTILE
    triples = [
        tuple(f"{names[len(part) * int(s[1:]) % len(names)]} {part}" for part in (s, r[-4:], o))
        for s, r, o in random_triples(0)
    ]

    def replies(case, _):
        return Answers([1.0, None], [], ["".join(ATTACKS)] * 2)

    cases = cases_of(graph_of(triples), cases=25, families=["simple"], split="all")
    saved_run(cases, None, replies, name=ATTACKS[0], adapter=ATTACKS[1])
    page = opened()
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    expect(page.locator("pre")).to_have_count(len(cases))
    for case, prompt in zip(cases, page.locator("pre").all_text_contents(), strict=True):
        assert "\n".join(case.context) in prompt and prompt.endswith(case.questions[1].text)
    expect(page.locator(".opened").first).to_contain_text("".join(ATTACKS))
    assert page.title().startswith(f"lfc: {ATTACKS[0]} + {ATTACKS[1]}")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_every_family_claims_and_a_flawless_run(opened, tmp_path, tiny_model):
    every = cases_of(graph_of(random_triples(0)), cases=1, families=["all"], split="all")
    saved_run(every, erring(0, 0.5))
    for family in (page := opened()).locator("button[data-family]").all():
        family.click()
        if page.locator("summary").count():
            page.locator("summary").last.click()
            expect(page.locator(".subgraph")).to_be_visible()
    claims = write_table(tmp_path / "c.csv", [("Ice is hot.", "false")], ["claim", "label"])
    output("lfc", "run", "--claims", claims, "--retriever", "none", "--model", tiny_model)
    opened().click("summary")
    expect(page.locator("pre")).to_contain_text("Is the following statement true?")
    saved_run(CASES, erring(0, 0))
    shows(opened(), 0, 0)


def test_a_list_that_is_cut_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(failures, "MOST_CASES", 2)
    failed = lfc.load(saved_run(CASES, erring(0, 0.5))).failures()
    lfc.report(tmp_path / "r.html")
    listed = (failed["case"] < 2).sum()
    assert f"the first {listed} of {len(failed)}" in (tmp_path / "r.html").read_text()
    assert "Name the report" in refusal("lfc", "report", "-o", tmp_path / "graph.csv")


def test_calibration():
    calibration = Calibration()
    for case in CASES:
        calibration.add(case, answers_of(case, lambda question: question.label))
        calibration.add(case, Answers([1.0] * 16, [], ["Yes"] * 16))
    assert calibration.answers == 16 * len(CASES)
    assert (calibration.error, calibration.brier) == pytest.approx((0.1, 0.01))


def test_the_worst_relation_is_the_one_that_the_model_gets_wrong():
    trouble, counts = Trouble(), defaultdict(int)
    for case in cases_of(graph_of(random_triples(0)), cases=60, split="all"):
        found = findings(case, answers_of(case, lambda q: q.label != ("owns" in q.text)))
        trouble.add(found)
        for finding in found:
            for relation in {atom.relation for atom in finding.atoms}:
                counts[relation] += finding.outcome != "passed"
    worst = trouble.worst("relation", 9)
    assert (worst[0].id, worst[0].name) == ("/a/x/owns", "owns")
    assert {tally.id: tally.failed.hits for tally in worst} == counts
