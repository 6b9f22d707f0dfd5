"""What is taught, checked against the text that the model gets."""

import re
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from kgload.errors import LfcError
from lfc.logic.formula import render
from lfc.logic.grammar import draw_formula
from lfc.settings import SuiteSettings, TrainSettings
from lfc.suite.splits import split_of
from lfc.training.course import Course
from lfc.training.drills import is_held_out
from lfc.training.excerpt import excerpt
from lfc.training.material import from_cases, from_graph
from lfc.training.recipes import recipe_of
from tests.helpers import WordCounter, cases_of, graph_of, random_triples

TRIPLES = random_triples(0, entities=150, triples=1500)
GRAPH, NAMES = graph_of(TRIPLES), {name for triple in TRIPLES for name in triple}
ATOM = re.compile(r"[^()|]+ \| [^()|]+ \| [^()|]+")


def material_of(graph=GRAPH, cases=30, seed=0, **chosen):
    suite = SuiteSettings(cases=cases, seed=seed, context_tokens=800)
    return from_graph(graph, suite, TrainSettings(valid_cases=4, **chosen), WordCounter())


def course_of(seed=0, processes=1, **chosen):
    cases = material_of(seed=seed, **chosen).train
    return Course(cases, recipe_of(TrainSettings(**chosen)), seed, processes)


def lessons_of(course):
    return [lesson for step in range(course.steps) for lesson in course.lessons(step)]


def truth(statement, context):
    lines = set(context.split("\n"))
    if "?x" in statement:
        first, second = ATOM.findall(statement)
        names = {line.split(" | ")[2] for line in lines}
        linked = any({first.replace("?x", x), second.replace("?x", x)} <= lines for x in names)
        return linked == statement.startswith("THERE IS")
    return eval(ATOM.sub(lambda atom: str(int(atom[0] in lines)), statement).lower()) == 1


def shapes_of(lessons):
    return {ATOM.sub("_", statement) for lesson in lessons for statement in lesson.answers}


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from(["default", "paper"]))
def test_every_answer_follows_from_its_context_and_is_about_the_train_split(seed, recipe):
    lessons = lessons_of(course_of(seed, recipe=recipe, epochs=1))
    said = [answer for lesson in lessons for answer in lesson.answers.values()]
    assert 0.4 < sum(said) / len(said) < 0.6
    for context, answers in lessons:
        for statement, answer in answers.items():
            assert truth(statement, context) == answer, statement
            subjects = {atom.split(" | ")[0] for atom in ATOM.findall(statement)}
            assert set(map(split_of, subjects & NAMES)) <= {"train"}


def test_lessons_have_look_alike_names_that_give_no_answer_away():
    course = course_of(epochs=3)
    lessons = lessons_of(course)
    asked = [(s, yes) for x in lessons for s, yes in x.answers.items()]
    renamed = [yes for s, yes in asked if ATOM.fullmatch(s) and s.split(" | ")[2] not in NAMES]
    assert len(renamed) > 20
    assert 0.2 < sum(renamed) / len(renamed) < 0.8


def test_chains_are_also_taught_with_no_line_that_joins_their_ends():
    joined = []
    for context, answers in lessons_of(course_of(epochs=4)):
        ends = {tuple(line.split(" | ")[::2]) for line in context.split("\n")}
        for statement in (s for s, yes in answers.items() if yes and s.startswith("THERE IS")):
            first, second = (atom.split(" | ") for atom in ATOM.findall(statement))
            joined.append((first[0], second[2]) in ends)
    assert 0.2 < sum(joined) / len(joined) < 0.7


def test_facts_worded_as_sentences_keep_their_words(tmp_path):
    relations = GRAPH.relations_named
    (wording := tmp_path / "wording.tsv").write_text(
        "".join(f"{r}\t{{object}} | {r} of | {{subject}}\n" for r in relations)
    )
    cases = cases_of(GRAPH, split="train", families=["first-order"], cases=10, wording=wording)
    lessons = lessons_of(Course(cases, recipe_of(TrainSettings(families=["first-order"])), 0))
    assert {s for x in lessons for s in x.answers} <= {q.text for c in cases for q in c.questions}


def test_the_default_course_goes_from_single_facts_to_formulas_and_long_contexts():
    course = course_of(epochs=10)
    lessons = lessons_of(course)
    early, late = lessons[:10], lessons[-100:]
    assert shapes_of(early) == {"_"}
    assert max(shape.count("_") for shape in shapes_of(late)) == 5
    assert any(shape.startswith("FOR EVERY") for shape in shapes_of(late))
    assert max(len(x.context) for x in late) > 2 * max(len(x.context) for x in early)
    assert {case.origin.negatives for case in course.cases} == {"hard", "random"}
    rates = [course.learning_rate(step, step) for step in range(course.steps)]
    assert rates[0] < max(rates) == course.recipe.learning_rate > 20 * rates[-1] > 0


def test_the_papers_recipe():
    course = course_of(recipe="paper")
    assert (course.steps, course.recipe.rank) == (20 * 30, 16)
    assert shapes_of(lessons_of(course)) == {"_", "(_) AND (_)", "(_) OR (_)"}
    assert {a.source for case in course.cases for a in case.atoms} == {"graph", "random"}
    ((context, answers),) = course.lessons(0)
    (case,) = (case for case in course.cases if case.context == context.split("\n"))
    assert {atom.text for atom in case.atoms} <= answers.keys()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_families_choose_what_is_taught(recipe):
    lessons = lessons_of(course_of(recipe=recipe, epochs=1, families=["not", "syllogism"]))
    assert shapes_of(lessons) == {"NOT (_)", "(_) AND (_)", "_"}
    assert shapes_of(lessons_of(course_of(recipe=recipe, families=["or"]))) == {"(_) OR (_)"}


def test_shapes_that_are_held_out_are_never_drawn():
    rng = Random(0)
    formulas = [draw_formula(3, lambda: "p", rng) for _ in range(3000)]
    held, others = (
        {render(f, {"p": "_"}) for f in formulas if is_held_out(f) == out} for out in (True, False)
    )
    taught = shapes_of(lessons_of(course_of(families=["random"], epochs=10)))
    assert len(held) > 30
    assert not taught & held
    assert len(taught & others) > 30


def test_an_excerpt_keeps_what_makes_a_twin_hard():
    hard = 0
    for case in cases_of(GRAPH, cases=40, context_tokens=800):
        lines = excerpt(case, 0, Random(0))
        assert len(lines) <= len(case.atoms) < len(case.context)
        for twin in (atom for atom in case.atoms if atom.source not in ("graph", "random")):
            assert set(twin.text.split()) <= set(" ".join(lines).split())
            hard += 1
    assert hard > 60


def test_processes_share_each_epoch():
    course = course_of(recipe="paper", epochs=1, processes=2)
    contexts = [
        x.context for n in range(course.steps) for p in (0, 1) for x in course.lessons(n, p)
    ]
    assert sorted(contexts) == sorted("\n".join(case.context) for case in course.cases)


def test_a_suite_is_split_by_its_facts_whatever_it_says():
    cases = cases_of(GRAPH, split="all", families=["simple"], cases=200)
    material = from_cases(cases, TrainSettings())
    for split, some in ("train", material.train), ("valid", material.valid):
        assert {split_of(atom.subject) for case in some for atom in case.atoms} == {split}
    with pytest.raises(LfcError, match="--split train"):
        from_cases(cases_of(GRAPH, split="test"), TrainSettings())


def test_with_no_validation_cases_some_are_held_back():
    cases = cases_of(GRAPH, split="train", cases=30)
    train, valid, *_ = from_cases(cases, TrainSettings())
    assert (len(train), len(valid)) == (27, 3)
    assert not any(case in train for case in valid)


def test_what_the_context_does_not_settle_is_not_taught():
    (case,) = cases_of(GRAPH, split="train", cases=1)
    lost = case.atoms[0].text
    atoms, questions = (
        [structs.replace(part, supported=False) if part.text == lost else part for part in parts]
        for parts in (case.atoms, case.questions)
    )
    case = structs.replace(case, atoms=atoms, questions=questions)
    recipe = replace(recipe_of(TrainSettings()), epochs=20)
    taught = {text for x in lessons_of(Course([case], recipe, 0)) for text in x.answers}
    assert len(taught) > 10
    assert lost not in {atom for text in taught for atom in ATOM.findall(text)}


def test_a_graph_with_no_chains_trains_on_the_rest_unless_they_were_asked_for():
    graph = graph_of([(f"a{n}", "has", f"b{n * k % 17}") for n in range(60) for k in (1, 2, 3)])
    assert len(material_of(graph).train) == 30
    with pytest.raises(LfcError, match="no chain of facts for syllogism"):
        material_of(graph, families=["syllogism"])
    with pytest.raises(LfcError, match="too few"):
        material_of(graph_of([("a", "has", "b")]))
