"""Users choose what is tested, and how it is worded."""

import json

import pytest

from kgload.errors import LfcError
from kgload.library import open_graph, open_store
from lfc.results.metrics import measure
from lfc.settings import SuiteSettings
from lfc.suite.claim_cases import ClaimCases
from lfc.suite.file import read_suite, write_suite
from tests.helpers import WordCounter, answers_of, cases_of, write_table


@pytest.fixture
def world():
    with open_store("local") as store:
        return open_graph(store)


def write_json(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def true_texts(cases):
    return [atom.text for case in cases for atom in case.atoms if atom.label]


@pytest.mark.parametrize("relation", ["capital", "/country/capital"])
def test_by_relation(world, relation):
    cases = cases_of(world, relation=[relation], cases=30)
    assert len(cases) == 30
    assert {atom.relation for case in cases for atom in case.atoms} == {"/country/capital"}


def test_by_entity_at_either_end(world):
    cases = cases_of(world, entity=["Portugal", "country:NZ"], split="all", cases=1000)
    assert all("Portugal" in text or "New Zealand" in text for text in true_texts(cases))
    assert {"Spain | borders | Portugal", "Portugal | borders | Spain"} < set(true_texts(cases))


def test_by_both_even_if_that_leaves_one_fact(world):
    (case,) = cases_of(world, entity=["Peru"], relation=["capital"], split="all")
    assert case.atoms[0].text == "Peru | capital | Lima"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"relation": ["capitol"]}, "no relation 'capitol'. The nearest names are: capital"),
        ({"entity": ["portugl"]}, "no entity 'portugl'. The nearest names are: Portugal"),
        ({"entity": ["Singapore"]}, "Give one by its id: city:.*country:SG"),
        ({"entity": ["Europe"], "relation": ["capital"]}, "too small"),
    ],
)
def test_choices_that_find_nothing(world, settings, message):
    with pytest.raises(LfcError, match=message):
        cases_of(world, **settings)


def test_every_row_is_scored_once_and_true_triples_get_every_family(world, tmp_path):
    ends = ["Peru", "Bolivia", "country:AR", "Peru", "Spain"] * 5
    file = write_table(tmp_path / "facts.csv", [(end, "borders", "Brazil") for end in ends])
    cases = cases_of(world, facts=file)
    assert [case.atoms[0].subject for case in cases[:3]] == [
        "country:PE",
        "country:BO",
        "country:AR",
    ]
    assert all(text.endswith("borders | Brazil") for text in true_texts(cases))
    found = measure((case, answers_of(case, lambda _: False)) for case in cases).families
    assert (found["given"].n, found["given"].accuracy, found["and"].n) == (25, 0.2, 12)


def test_rows_that_no_family_can_use_are_still_asked(world, tmp_path, capsys):
    (tmp_path / "facts.csv").write_text("Peru,currency,Sol (PEN)\n")
    (case,) = cases_of(world, facts=tmp_path / "facts.csv", families=["all"])
    assert [check.family for check in case.checks] == ["given"]
    assert "1 true triples cannot" in capsys.readouterr().err


def test_atoms_of_a_labelled_formula_keep_the_graphs_truth_or_none(world, tmp_path):
    formulas = "capital(country:FR, Paris) or borders(Peru, Spain)", "is(a, b) and is(b, c)"
    rows = [{"formula": formula, "label": True, "context": "Prose."} for formula in formulas]
    rows.append({"formula": "not " * 20 + "capital(France, Paris)"})
    file = write_json(tmp_path / "facts.jsonl", rows)
    known, unknown, _ = cases = cases_of(world, facts=file)
    assert [atom.text for atom in known.atoms] == [
        "France | capital | Paris",
        "Peru | borders | Spain",
    ]
    assert [question.label for question in known.questions] == [True, False, True, False]
    assert [question.label for question in unknown.questions] == [None, None, True, False]
    write_suite(cases, tmp_path / "suite.parquet")
    assert list(read_suite(tmp_path / "suite.parquet")) == cases
    assert not any(case.context for case in cases_of(world, facts=file, retriever="none"))


@pytest.mark.parametrize(
    "content",
    [
        "capital(Peru, Lima) -> borders(Peru, Spain)\n\nnot borders(Peru, Spain)\n",
        "capital(Peru, Lima) -> borders(Peru, Spain)\r\nnot borders(Peru, Spain)",
        '\ufeffFormula,Label\n"capital(Peru, Lima) -> borders(Peru, Spain)",\n'
        '"not borders(Peru, Spain)",TRUE\n',
        'formula\n"capital(Peru, Lima) -> borders(Peru, Spain)"\n"not borders(Peru, Spain)"\n',
        '{"formula": "capital(Peru, Lima) -> borders(Peru, Spain)"}\n'
        '{"Formula": "not borders(Peru, Spain)"}\n',
    ],
)
def test_a_file_of_formulas(world, tmp_path, content):
    (tmp_path / "facts.txt").write_bytes(content.encode())
    first, second = cases_of(world, facts=tmp_path / "facts.txt")
    scored = [case.questions[case.checks[0].scored[0]] for case in (first, second)]
    assert [(question.text, question.label) for question in scored] == [
        ("(Peru | capital | Lima) IMPLIES (Peru | borders | Spain)", False),
        ("NOT (Peru | borders | Spain)", True),
    ]
    assert "Peru | capital | Lima" in first.context
    assert "Peru | borders | Spain" not in first.context


def test_own_labels_and_contexts(world, tmp_path):
    triple = {"subject": "Peru", "relation": "borders", "object": "Spain"}
    prose = ["Mordor lies east of Gondor.", "They share a border."]
    rows = [
        triple,
        triple | {"label": True},
        {"formula": "borders(Mordor, Gondor)", "label": "yes", "context": prose},
        triple | {"context": "Peru | borders | Spain"},
    ]
    cases = cases_of(world, facts=write_json(tmp_path / "facts.jsonl", rows))
    assert [[(q.label, q.supported) for q in case.questions] for case in cases] == [
        [(False, False), (True, True)],
        [(True, False), (False, True)],
        [(True, True), (False, False)],
        [(False, True), (True, False)],
    ]
    assert cases[2].context == prose


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"formula": "capital(Peru, Lima) and"}, "Cannot read the formula at column 24"),
        ({"formula": "capital(Peru, Limaa)"}, "nearest names are: Lima"),
        ({"formula": "capital(Peru, Lima)", "label": "maybe"}, "neither true nor false"),
        ({"formula": "capital(Peru, Lima)", "context": 3}, "text or a list"),
        ({"subject": "Peru", "object": "Lima"}, "relation is missing"),
    ],
)
def test_a_bad_row_is_named_by_its_line(world, tmp_path, row, message):
    path = write_json(tmp_path / "facts.jsonl", [{"formula": "capital(Peru, Lima)"}, row])
    with pytest.raises(LfcError, match=f"line 2: .*{message}"):
        cases_of(world, facts=path)


def wording(tmp_path, *rows):
    return write_table(tmp_path / "wording.csv", rows, ["relation", "wording"])


def test_a_wording_changes_contexts_and_questions_within_the_budget(world, tmp_path, tokenizer):
    file = wording(tmp_path, ("borders", "{object} is a direct neighbour of {subject}."))
    settings = {
        "relation": ["borders"],
        "context_tokens": 200,
        "families": ("all",),
        "split": "all",
    }
    plain, worded = (
        cases_of(world, tokenizer, wording=w, cases=5, **settings) for w in (None, file)
    )
    for before, case in zip(plain, worded, strict=True):
        subject, _, object = before.atoms[0].text.split(" | ")
        assert case.questions[0].text == f"{object} is a direct neighbour of {subject}."
        assert case.questions[0].text in case.context
        assert "| borders |" not in "".join([*case.context, *(q.text for q in case.questions)])
        assert [q.supported for q in case.questions] == [q.label for q in before.questions]
        assert 170 < tokenizer.count("\n".join(case.context)) == case.tokens <= 200


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("borders", "{subject} has a neighbour")], "needs .subject. and .object."),
        ([("country", "{subject} | capital | {object}")], "worded like"),
        ([("border", "{subject} by {object}")], "nearest names are: borders"),
        (
            [("capital", "{object} is in {subject}"), ("country", "{subject} is in {object}")],
            "worded like",
        ),
    ],
)
def test_a_wording_that_would_make_labels_wrong(world, tmp_path, rows, message):
    with pytest.raises(LfcError, match=message):
        cases_of(world, wording=wording(tmp_path, *rows))


CLAIMS = [
    {"claim": "Otters eat fish.", "label": "SUPPORTS", "evidence": "Otters hunt fish in rivers."},
    {
        "claim": "Venus has a moon.",
        "label": "REFUTES",
        "evidence": "No satellite orbits Venus.",
        "negation": "Venus has no moon.",
    },
    {"claim": "Orla owns a boat.", "label": "NOT ENOUGH INFO", "evidence": "Orla plays the cello."},
]


def claim_cases(**settings):
    return list(ClaimCases(SuiteSettings(**settings)).draw(WordCounter()).cases)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_claims_with_their_evidence(tmp_path, capsys, form):
    path, columns = tmp_path / f"claims.{form}", ["label", "claim", "negation", "evidence"]
    if form == "csv":
        write_table(path, [[row.get(column) for column in columns] for row in CLAIMS], columns)
    else:
        write_json(path, CLAIMS)
    cases = claim_cases(claims=path)
    assert [case.context for case in cases] == [[row["evidence"]] for row in CLAIMS[:2]]
    assert [(a.text, a.label, a.source) for case in cases for a in case.atoms] == [
        ("Otters eat fish.", True, "given"),
        ("It is false that: Otters eat fish.", False, "template"),
        ("Venus has a moon.", False, "given"),
        ("Venus has no moon.", True, "given"),
    ]
    assert "leaving out 1 claims" in capsys.readouterr().err


def test_claims_against_a_corpus_with_model_written_negations(tmp_path):
    filler = [f"Train {n} leaves from platform {n + 1}." for n in range(20)]
    (tmp_path / "corpus.txt").write_text("\n".join([*filler, CLAIMS[0]["evidence"]]))
    otters, venus = claim_cases(
        claims=write_json(tmp_path / "claims.jsonl", CLAIMS),
        corpus=tmp_path / "corpus.txt",
        negator="HuggingFaceTB/SmolLM2-135M-Instruct",
    )
    assert (len(otters.context), otters.context[0]) == (5, CLAIMS[0]["evidence"])
    assert (otters.evidence_found, venus.evidence_found, venus.evidence_needed) == (1, 0, 1)
    assert (otters.atoms[1].source, venus.atoms[1].source) == ("model", "given")
    assert "not" in otters.atoms[1].text


def test_claims_whose_evidence_is_not_text(tmp_path):
    path = write_json(tmp_path / "claims.jsonl", [CLAIMS[0] | {"evidence": [[[1, 2, "Otter", 0]]]}])
    with pytest.raises(LfcError, match=r"line 1: .*give --corpus"):
        claim_cases(claims=path)
    assert claim_cases(claims=path, retriever="none")[0].context == []


def test_the_real_fever_files(public_data):
    assert len(claim_cases(claims=public_data / "fever/fever_symmetric_dev.jsonl")) == 708
    pointers = public_data / "fever/paper_dev.jsonl.gz"
    assert len(claim_cases(claims=pointers, retriever="none")) == 6666


def test_rows_with_own_contexts_record_no_retrieval_and_reject_unused_options(world, tmp_path):
    row = {"subject": "Peru", "relation": "borders", "object": "Chile"}
    path = write_json(tmp_path / "facts.jsonl", [row | {"context": "Peru borders Chile."}])
    (case,) = cases_of(world, facts=path)
    assert (case.origin.retriever, case.origin.hops, case.origin.context_tokens) == ("given", 0, 0)
    for option, value in {"families": ["or"], "hops": 1, "context_tokens": 50}.items():
        with pytest.raises(LfcError, match=f"--{option.replace('_', '-')} has no effect"):
            cases_of(world, facts=path, **{option: value})
