"""No option is ignored: it takes effect, or both interfaces reject it with the cause."""

import shutil
from dataclasses import fields
from pathlib import Path

import click
import numpy as np
import pytest

import lfc
from kgload import cli as kgload_cli
from lfc import (
    ClosureSettings,
    EditSettings,
    ModelSettings,
    ReproduceSettings,
    SuiteSettings,
    TrainSettings,
)
from lfc import cli as lfc_cli
from lfc.api import reproducing
from lfc.experiments.pace import Planned, Work
from lfc.suite.file import read_suite
from tests.backends.imitation import Imitation
from tests.helpers import ROOT, output, refusal, serving

SETTINGS_CLASSES = [
    SuiteSettings,
    ModelSettings,
    TrainSettings,
    ClosureSettings,
    EditSettings,
    ReproduceSettings,
    lfc.Decoding,
]
CLAIMS = "claims.csv"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(CLAIMS).write_text("claim,label,evidence\nOtters swim.,true,Otters can swim.\n")


def list_single_valued_options(command, path):
    for option in command.params:
        if isinstance(option, click.Option) and not option.multiple and len(path) > 1:
            if option.secondary_opts:
                yield [*path, option.opts[0], option.secondary_opts[0]]
            elif not option.is_flag:
                yield [*path, option.opts[0], "1", option.opts[-1], "2"]
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_single_valued_options(subcommand, [*path, name])


@pytest.mark.parametrize(("name", "main"), [("lfc", lfc_cli.main), ("kgload", kgload_cli.main)])
def test_every_repeated_single_valued_option_is_rejected(name, main):
    command_lines = list(list_single_valued_options(main, [name]))
    assert len(command_lines) > 20
    for arguments in command_lines:
        assert "takes one value, but is given 2 times" in refusal(*arguments), arguments


@pytest.mark.parametrize("settings_class", SETTINGS_CLASSES)
def test_every_field_rejects_wrong_types(settings_class):
    for field in fields(settings_class):
        annotation = str(field.type)
        invalid_values = [object(), [object()], b"bytes"]
        if "float" not in annotation:
            invalid_values.append(2.5)
        if "bool" not in annotation:
            invalid_values.append(True)
        if field.type in (int, int | None, float, float | None, bool, bool | None):
            invalid_values.append("1")
        if "None" not in annotation:
            invalid_values.append(None)
        for value in invalid_values:
            with pytest.raises(lfc.LfcError, match=rf"\.{field.name} must be"):
                settings_class(**{field.name: value})


def test_numpy_numbers_and_paths_are_converted():
    assert type(SuiteSettings(seed=np.int64(3)).seed) is int
    assert type(TrainSettings(learning_rate=np.float32(0.5)).learning_rate) is float
    model = ModelSettings(model=Path("model"), adapter=Path("bundled"))
    assert (model.model, model.adapter) == ("model", Path("bundled"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lfc.run(model="my-model"), "model of run must be a ModelSettings"),
        (lambda: lfc.run(ModelSettings()), "suite of run must be"),
        (lambda: lfc.run(gate=0.9), "must be a Gate"),
        (lambda: lfc.edit("edits.csv", train="no"), "must be True or False"),
        (lambda: lfc.remove_run("abc", "locale"), "'local' or 'neo4j'"),
        (lambda: lfc.generate(["a"], ModelSettings(prompt="cot")), "--prompt has no effect"),
        (lambda: lfc.generate(["a"], decoding=lfc.Decoding(top_p=0.5)), "at temperature 0"),
        (lambda: lfc.check("a(b, c)", SuiteSettings(cases=3)), "--cases has no effect"),
        (lambda: lfc.check("a(b, c)", SuiteSettings(claims=CLAIMS)), "--claims has no effect"),
        (lambda: lfc.closure(model=ModelSettings(prompt="cot")), "from ClosureSettings"),
        (lambda: lfc.train(CLAIMS), "is not a directory"),
        (lambda: lfc.estimate("table-1", training=TrainSettings(recipe="paper")), "--recipe has"),
    ],
)
def test_invalid_python_call_is_rejected(call, message):
    with pytest.raises(lfc.LfcError, match=message):
        call()


def run_claims(**settings):
    return lfc.run(SuiteSettings(claims=CLAIMS, **settings))


def run_closure(**settings):
    return lfc.closure(settings=ClosureSettings(**settings))


def run_edit(**settings):
    return lfc.edit("edits.csv", settings=EditSettings(**settings), train=False)


# A command line that ends in the ignored option, and the same call in Python.
IGNORED_OPTIONS = {
    f"run --claims {CLAIMS} --families=and": lambda: run_claims(families=["and"]),
    f"run --claims {CLAIMS} --negatives=random": lambda: run_claims(negatives="random"),
    f"run --claims {CLAIMS} --split=all": lambda: run_claims(split="all"),
    f"run --claims {CLAIMS} --hops=1": lambda: run_claims(hops=1),
    f"run --claims {CLAIMS} --graph=g": lambda: run_claims(graph="g"),
    f"run --claims {CLAIMS} --seed=1": lambda: run_claims(seed=1),
    f"run --claims {CLAIMS} --encoder=e": lambda: run_claims(encoder="e"),
    f"run --claims {CLAIMS} --retriever=embeddings": lambda: run_claims(retriever="embeddings"),
    f"run --claims {CLAIMS} --retriever=none --corpus=c": lambda: run_claims(
        retriever="none", corpus="c"
    ),
    f"run --claims {CLAIMS} --dry-run --negator=m": lambda: lfc.dry_run(
        SuiteSettings(claims=CLAIMS, negator="m")
    ),
    "run --facts f --split=all": lambda: SuiteSettings(facts="f", split="all"),
    "run --retriever none --context-tokens=50": lambda: lfc.run(
        SuiteSettings(retriever="none", context_tokens=50)
    ),
    "run --retriever embeddings --hops=1": lambda: lfc.run(
        SuiteSettings(retriever="embeddings", hops=1)
    ),
    "run --allow-other-base": lambda: lfc.run(model=ModelSettings(allow_other_base=True)),
    f"build -o s.jsonl --claims {CLAIMS} --store=neo4j": lambda: lfc.build(
        "s.jsonl", SuiteSettings(claims=CLAIMS), store="neo4j"
    ),
    "build --dataset nell-lfc -o out --relation=r": lambda: lfc.build_dataset(
        "nell-lfc", "out", SuiteSettings(relation=["r"])
    ),
    "train --suite s.jsonl --store=neo4j": lambda: lfc.train(None, "s.jsonl", store="neo4j"),
    f"train --claims {CLAIMS} --families=and": lambda: lfc.train(
        None, SuiteSettings(claims=CLAIMS), training=TrainSettings(families=["and"])
    ),
    "closure s.txt --written-seeds=5": lambda: run_closure(seeds="s.txt", written_seeds=5),
    "closure --drop-conflicts": lambda: run_closure(drop_conflicts=True),
    "closure --hops 0 --statements=2": lambda: run_closure(hops=0, statements=2),
    "closure s.txt --setting inference --teach=questions": lambda: run_closure(
        seeds="s.txt", setting="inference", teach="questions"
    ),
    "closure --no-train -o out --epochs=2": lambda: lfc.closure(
        "out", training=TrainSettings(epochs=2), train=False
    ),
    "edit edits.csv --no-mine --confidence=0.8": lambda: run_edit(mine=False, confidence=0.8),
    "edit edits.csv --hops 1 --paths=3": lambda: run_edit(hops=1, paths=3),
    "edit edits.csv --no-train --probes=3": lambda: run_edit(probes=3),
    "reproduce creak --prompt=2-shot": lambda: lfc.reproduce(
        "creak", model=ModelSettings(prompt="2-shot")
    ),
    "reproduce table-1 --written-seeds=5": lambda: lfc.reproduce(
        "table-1", ReproduceSettings(written_seeds=5)
    ),
    "reproduce table-7 --adapter=bundled": lambda: lfc.reproduce(
        "table-7", model=ModelSettings(adapter="bundled")
    ),
    "reproduce table-1 --graph example --adapter bundled --epochs=2": lambda: lfc.reproduce(
        "table-1",
        ReproduceSettings(graph="example"),
        ModelSettings(adapter="bundled"),
        TrainSettings(epochs=2),
    ),
}


@pytest.mark.parametrize("command_line", IGNORED_OPTIONS)
def test_both_interfaces_reject_an_ignored_option_alike(command_line):
    arguments = command_line.split()
    with pytest.raises(lfc.LfcError) as error:
        IGNORED_OPTIONS[command_line]()
    assert str(error.value).startswith(f"{arguments[-1].partition('=')[0]} has no effect: ")
    assert refusal("lfc", *arguments).strip() == str(error.value)


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        (f"run --claims {CLAIMS} --split test", "--split has no effect"),
        ("build -o s.jsonl --device cpu", "no model without --negator"),
        ("run --adapter=", "--adapter is empty"),
        ("closure --generator=", "--model is empty"),
        ("closure --generator-revision v1", "without --generator"),
        ("reproduce table-17 --graph example", "--graph has no effect"),
        ("compare --json --format csv", "--format has no effect"),
        ("reproduce table-1 --estimate -o t.md", "--output has no effect"),
    ],
)
def test_command_line_only_combination_is_rejected(command_line, message):
    assert message in refusal("lfc", *command_line.split())


def test_generator_is_rejected_if_no_method_uses_it(monkeypatch):
    def plan_prompting(study):
        return Planned([(study.pupil.model, Work(loads=1))], iter([]))

    monkeypatch.setitem(reproducing.PLANS, "creak", plan_prompting)
    assert "generate nothing" in refusal("lfc", "reproduce", "creak", "--generator", "large")


def test_context_tokens_limits_the_evidence_of_claims():
    evidence = [f"Otter number {index} can swim." for index in range(9)]
    row = f'{{"claim": "Otters swim.", "label": true, "evidence": {evidence}}}'
    Path("claims.jsonl").write_text(row.replace("'", '"'))
    build = "lfc", "build", "--claims", "claims.jsonl", "-o", "suite.jsonl", "--context-tokens"
    output(*build, 30)
    (case,) = read_suite(Path("suite.jsonl"))
    assert 20 < case.tokens <= 30
    assert case.context == evidence[: case.evidence_found]
    assert case.evidence_needed == 9
    assert not case.questions[0].supported
    assert "Raise --context-tokens" in refusal(*build, 3)


def test_negator_runs_with_the_backend_options(home):
    endpoint = Imitation(filters="no prompt has this")
    with serving(endpoint.handler()) as url:
        options = "--claims", CLAIMS, "--negator", "writer", "--url", url, "--no-cache"
        for command in ["run", "--model", "judge"], ["build", "-o", "suite.jsonl"]:
            endpoint.answered.clear()
            output("lfc", *command, *options)
            assert any("Claim: Otters swim." in text for text in endpoint.answered)
        assert "cannot limit --negator" in refusal("lfc", "run", *options, "--token-cap", 99)
    assert next(read_suite(Path("suite.jsonl"))).atoms[1].source == "model"
    assert not list(home.glob("cache/answers/*"))


def test_negator_uses_the_device_but_not_the_adapter(tiny_model):
    build = "lfc", "build", "--claims", CLAIMS, "--negator", tiny_model, "-o", "suite.jsonl"
    assert "no device 'abacus'" in refusal(*build, "--device", "abacus")
    suite = SuiteSettings(claims=CLAIMS, negator=tiny_model)
    assert lfc.build("suite.jsonl", suite, model=ModelSettings(adapter="bundled")) == 1


@pytest.mark.parametrize(
    ("command_line", "file_name"),
    [
        ("build -o mine.jsonl", "mine.jsonl"),
        ("build --facts mine.jsonl -o mine.jsonl", "mine.jsonl"),
        ("build --dataset nell-lfc -o .", "test.jsonl"),
        ("curves absent -o mine.png", "mine.png"),
        ("report", "report.html"),
        ("compare -o mine.md", "mine.md"),
        ("reproduce table-1 -o mine.csv", "mine.csv"),
        ("runs export -o mine.csv", "mine.csv"),
        ("runs export -o mine.zip", "mine.zip"),
        ("browser", "lfc.grass"),
        ("browser", "lfc-favourites.zip"),
    ],
)
def test_unrelated_output_file_is_rejected_before_any_work(command_line, file_name):
    Path(file_name).write_text("My own notes\n")
    assert "is not overwritten" in refusal("lfc", *command_line.split())
    assert Path(file_name).read_text() == "My own notes\n"


def test_earlier_outputs_are_replaced(home):
    shutil.copytree(ROOT / "tests/stored/0.6.0/home/runs", home / "runs")
    run_id = lfc.load().id
    for command_line in [
        "build --dataset wiki-lfc --graph example --cases 1 -o dataset",
        "report",
        f"compare {run_id} {run_id} -o table.tex",
        "runs export -o answers.csv",
        "runs export -o run.zip",
        "browser",
    ]:
        assert output("lfc", *command_line.split()) == output("lfc", *command_line.split())
