"""Every family, against an oracle that knows nothing but the text of a prompt."""

import re

import pytest

from kgload.errors import LfcError
from lfc.logic.families import FAMILIES, choose
from lfc.results.metrics import measure
from lfc.suite.splits import split_of
from tests.helpers import answers_of, cases_of, graph_of, random_triples

NAMES = {f"e{n}": f"n{n % 70}" for n in range(90)}  # Some entities are namesakes.
LINE = re.compile(r"[\w?]+ \| \w+ \| [\w?]+")
PYTHON = {"IF AND ONLY IF": "==", "IMPLIES": "<=", "AND": "and", "OR": "or", "NOT": "not"}
DEFINED = ("dnf: (a and not b) or (c and d) or not e", "contra: a -> b == not b -> not a")


def truth(text, lines, words=PYTHON):
    if found := re.fullmatch(r"(THERE IS AN|FOR EVERY) ENTITY \?x(?:,| SUCH THAT) (.*)", text):
        entities = {name for line in lines for name in line.split(" | ")[::2]}
        values = (truth(found[2].replace("?x", name), lines, words) for name in entities)
        return any(values) if found[1] == "THERE IS AN" else all(values)
    code = LINE.sub(lambda line: str(line[0] in lines), text)
    return bool(eval(re.sub("|".join(words), lambda word: words[word[0]], code)))


def suite(seed, **settings):
    triples = random_triples(seed, entities=90, triples=900)
    lines = {f"{NAMES[s]} | {r.rpartition('/')[2]} | {NAMES[o]}" for s, r, o in triples}
    chosen = {"families": ("all",), "define": DEFINED, "cases": 12, "split": "train"} | settings
    return cases_of(graph_of(triples, NAMES), **chosen), lines


def figures(cases, says_yes):
    answered = ((case, answers_of(case, lambda q, case=case: says_yes(q, case))) for case in cases)
    return {n: (f.accuracy, f.consistency) for n, f in measure(answered).families.items()}


@pytest.mark.parametrize("negatives", ["hard", "random"])
@pytest.mark.parametrize("seed", range(3))
def test_an_oracle_that_reads_the_context_is_perfect(seed, negatives):
    cases, graph_lines = suite(seed, negatives=negatives, context_tokens=200)
    assert len(cases) == 12
    found = figures(cases, lambda question, case: truth(question.text, set(case.context)))
    assert found == dict.fromkeys([*FAMILIES, "dnf", "contra"], (1, 1))
    for case in cases:
        assert len({question.text for question in case.questions}) == len(case.questions)
        assert {split_of(atom.subject) for atom in case.atoms} == {"train"}
        for question in case.questions:
            assert question.label == question.supported == truth(question.text, graph_lines)


def mistakes(question):
    """For each family, whether a model with just that flaw gets this question wrong."""
    form = re.sub(r"\b[p-w]\b'?", "_", question.formula)
    return {
        "simple": question.formula == "t'",
        "not": form == "not _",
        "and": form == "_ and _" and question.formula.startswith("p' "),
        "or": form == "_ or _",
        "and-or": form == "_ and (_ or _)",
        "or-and": form == "_ or (_ and _)",
        "commutative": re.fullmatch(r"q'? (and|or) p'?", question.formula),
        "associative": form == "(_ and _) and _",
        "distributive": form == "(_ or _) and (_ or _)",
        "de-morgan": form == "not (_ or _)",
        "syllogism": question.formula == "r'",
        "first-order": form == "none(_, _)",
        "random": question.family == "random",
        "dnf": question.family == "dnf",
        "contra": form == "not _ implies not _",
    }


@pytest.mark.parametrize("family", [*FAMILIES, "dnf", "contra"])
def test_a_model_that_breaks_one_law_fails_that_family(family):
    cases, _ = suite(0, cases=4)
    found = figures(cases, lambda q, _: q.label != bool(mistakes(q)[family]))
    assert found[family][1] < 1
    # Some questions belong to two laws, and random formulas can take any shape.
    shared = {
        "simple": {"not", "dnf"},
        "and": {"commutative"},
        "or": {"commutative"},
        "and-or": {"distributive"},
        "or-and": {"distributive"},
        "syllogism": {"simple", "not", "and-or", "or-and", "dnf"},
    }
    failed = {name for name, (_, consistency) in found.items() if consistency < 1}
    assert failed <= {family, "random", *shared.get(family, ())}


def test_a_model_that_reads_or_as_and_stays_commutative():
    cases, _ = suite(0, families=("and", "or", "commutative"), define=())
    found = figures(cases, lambda q, case: truth(q.text, case.context, PYTHON | {"OR": "and"}))
    assert found == {"and": (1, 1), "or": (0.5, 0.5), "commutative": (0.75, 1)}


def test_syllogisms_are_chains_and_half_of_them_are_broken():
    cases, _ = suite(1, families=("syllogism",), define=(), cases=30)
    for case in cases:
        atoms = {atom.name: atom for atom in case.atoms}
        for second, conclusion in ("q", "r"), ("q'", "r'"):
            first, second, conclusion = atoms["p"], atoms[second], atoms[conclusion]
            assert first.object == second.subject
            assert (conclusion.subject, conclusion.object) == (first.subject, second.object)
        assert [case.questions[check.question].label for check in case.checks] == [True, False]


def test_random_formulas_vary_and_are_balanced():
    cases, _ = suite(0, families=("random",), define=(), cases=50)
    drawn = [q for case in cases for q in case.questions if q.family == "random"]
    assert sum(question.label for question in drawn) * 2 == len(drawn) == 200
    assert len({question.formula for question in drawn}) > 150
    smaller, _ = suite(0, families=("random",), define=(), cases=50, retriever="none")
    assert [q.text for c in smaller for q in c.questions] == [
        q.text for c in cases for q in c.questions
    ]


def test_a_graph_with_no_chain():
    graph = graph_of([(f"a{n}", "r", f"b{n % 7}") for n in range(50)])
    with pytest.raises(LfcError, match="leave out syllogism"):
        cases_of(graph, families=("first-order",), split="all")


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("wrong: a -> b == b -> a", "differ when a is true, b is false"),
        ("same: a and b == a and b", "cannot fail"),
        ("bare: a", "cannot fail"),
        ("big: " + " or ".join("abcdefghi"), "limit is 8"),
        ("and: a or b", "a new name"),
        ("a implies b", "a new name"),
        ("empty:", "needs a formula"),
        ("link: some(a, b)", "quantifiers"),
    ],
)
def test_a_family_that_makes_no_sense(definition, message):
    with pytest.raises(LfcError, match=message):
        choose([], [definition])
