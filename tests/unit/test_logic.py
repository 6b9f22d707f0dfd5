import math
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgload.errors import LfcError
from lfc.logic.formula import Junction, Not, Variable, evaluate, notation, render, variables
from lfc.logic.parser import parse, parse_statement
from lfc.logic.solver import most_probable

NAMES = ["p", "q", "note", "oral"]
formulas = st.recursive(
    st.sampled_from(NAMES).map(Variable),
    lambda parts: (
        parts.map(Not)
        | st.builds(
            Junction,
            st.sampled_from(["and", "or"]),
            st.lists(parts, min_size=2, max_size=3).map(tuple),
        )
        | st.builds(Junction, st.sampled_from(["implies", "iff"]), st.tuples(parts, parts))
    ),
    max_leaves=12,
)
TRUTHS = [dict(zip(NAMES, values, strict=True)) for values in product([False, True], repeat=4)]


@given(formulas)
def test_notation_reads_back(formula):
    assert parse(notation(formula)) == formula


@given(formulas)
def test_the_rendered_text_has_the_truth_that_python_gives_it(formula):
    shown = render(formula, {name: name for name in NAMES})
    code = shown.replace("IF AND ONLY IF", "==").replace("IMPLIES", "<=").lower()
    assert [evaluate(formula, t) for t in TRUTHS] == [eval(code, dict(t)) for t in TRUTHS]


@pytest.mark.parametrize("read", [parse, parse_statement])
@given(st.lists(st.sampled_from([*"pq'(), \"\\\n&!", "not", "and", "->", "r(a,b)"]), max_size=12))
def test_any_text_is_read_or_refused(read, words):
    try:
        assert read("".join(words))
    except LfcError as error:
        assert "column" in str(error)


@given(st.tuples(*[st.text(min_size=1, max_size=8)] * 3))
def test_any_name_can_be_quoted(names):
    subject, relation, object = ('"' + re.sub(r'(["\\])', r"\\\1", name) + '"' for name in names)
    assert parse_statement(f"{relation}({subject}, {object})").mentions == {"p1": names}


def test_bare_names_may_hold_spaces_and_keywords():
    formula, mentions = parse_statement(
        "NOT time zone(Trinidad and Tobago, America/Port of Spain) or notable(/m/01, O'Hare) "
        "and not(time zone(Trinidad and Tobago,America/Port of Spain))"
    )
    assert formula == parse("not p1 or p2 and not p1")
    assert list(mentions.values()) == [
        ("Trinidad and Tobago", "time zone", "America/Port of Spain"),
        ("/m/01", "notable", "O'Hare"),
    ]


def test_precedence_and_symbols():
    spelled = parse("((((not p) and q) or q') implies (r implies s)) iff t")
    assert parse("not p and q or q' implies r implies s iff t") == spelled
    assert parse("¬p ∧ q | q' -> r => s <-> t") == spelled


def test_a_syntax_error_points_at_its_place():
    with pytest.raises(LfcError, match="column 15") as caught:
        parse_statement("capital(France)) and x")
    *_, text, pointer = str(caught.value).splitlines()
    assert text[pointer.index("^") :] == ")) and x"


def test_rendering():
    lines = {"p": "a | r | b", "q": "c | s | d"}
    assert render(parse("p"), lines) == "a | r | b"
    assert render(parse("p and not q"), lines) == "(a | r | b) AND (NOT (c | s | d))"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("not " * 21 + "p", "20 levels"),
        ("!" * 9000 + "p", "20 levels"),
        ("p->" * 3000 + "p", "20 levels"),
        (" or ".join(f"p{n}" for n in range(33)), "33 atoms"),
        ("p or " * 300 + "p", "302 parts"),
        ("p or " * 1_000_000 + "p", "characters"),
    ],
    ids=range(6),
)
def test_formulas_past_a_limit_are_refused(text, message):
    with pytest.raises(LfcError, match=message):
        parse(text)


def test_formulas_at_the_limits_are_read():
    assert evaluate(parse("not " * 20 + "p"), {"p": True})
    assert len(variables(parse(" or ".join(f"p{n}" for n in range(32))))) == 32


@given(st.lists(formulas, max_size=3), st.tuples(*[st.floats(0.01, 0.99)] * 4))
def test_the_solver_agrees_with_brute_force(constraints, chances):
    beliefs = dict(zip(NAMES, chances, strict=True))

    def probability(truth):
        return math.prod(p if truth[name] else 1 - p for name, p in beliefs.items())

    allowed = [truth for truth in TRUTHS if all(evaluate(c, truth) for c in constraints)]
    found = most_probable(beliefs, constraints)
    if allowed:
        assert found in allowed
        assert probability(found) == pytest.approx(max(map(probability, allowed)), rel=1e-3)
    else:
        assert found is None
