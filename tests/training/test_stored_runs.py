"""Training runs, closures and answer caches that release 0.6.0 wrote, and changed recipes.

The files in tests/stored/0.6.0/resumable are never regenerated. The commands that wrote them are
the constants below, run in that directory.
"""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
import torch
from msgspec import structs

import lfc
from lfc.backends.local import LocalBackend
from lfc.deduction import run as closure_run
from lfc.editing.consequences import Consequences
from lfc.models.identity import Identity
from lfc.training import material, recipes
from lfc.training.loop import Learner
from lfc.training.record import read_record
from tests.backends.imitation import Imitation
from tests.deduction.test_closure import CAT, FISH, FUR, GILLS, Scripted, verdicts
from tests.helpers import ROOT, command, output, refusal, serving

MODEL = "--model model --dtype float32 --device cpu"
TRAINING = f"{MODEL} --rank 2 --save-seconds 1e-9"
TRAIN_ON_GRAPH = (
    f"lfc train --graph firms {TRAINING} --cases 12 --valid-cases 2 --context-tokens 150 "
    "--families simple,and --evaluations 2"
)
TRAIN_ON_CLAIMS = f"lfc train --claims claims.csv {TRAINING} --evaluations 1 -o unfinished-claims"
CLOSURE = (
    "lfc closure seeds.txt --generator HuggingFaceTB/SmolLM2-135M-Instruct --statements 2 "
    f"--no-check {TRAINING} --epochs 1"
)
SERVER_CLOSURE = (
    "lfc closure cat.txt --model model --generator big --backend openai --no-train "
    "-o unfinished-closure"
)
EDIT = f"lfc edit edits.csv --graph firms {TRAINING} --epochs 2 --probes 2"
UNFINISHED_RUN = Path("home/adapters/84ec25c44cfe")
FINISHED_CLOSURE = Path("home/closures/eff36b6cb3c0")
UNFINISHED_EDIT = Path("home/closures/265a90eb3a66")
CONTINUES = "continues from the checkpoint's weights"


@pytest.fixture(autouse=True)
def stored_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/0.6.0/resumable", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def step_weights(monkeypatch):
    """The trainable weights before each training step."""
    snapshots = []
    learn = Learner.learn

    def record_weights(learner, step, taken):
        snapshots.append({name: w.detach().clone() for name, w in learner.student.weights.items()})
        return learn(learner, step, taken)

    monkeypatch.setattr(Learner, "learn", record_weights)
    return snapshots


def change_sampler(monkeypatch):
    draw = material._draw

    def draw_with_other_seed(graph, tokenizer, suite, *arguments):
        cases = draw(graph, tokenizer, replace(suite, seed=suite.seed + 100), *arguments)
        return [
            structs.replace(case, origin=structs.replace(case.origin, seed=suite.seed))
            for case in cases
        ]

    monkeypatch.setattr(material, "_draw", draw_with_other_seed)


def change_recipe(monkeypatch):
    changes = {"learning_rate": 1e-3, "batch_cases": 3, "orthogonal": False, "alpha_per_rank": 1}
    monkeypatch.setitem(recipes.RECIPES, "default", replace(recipes.RECIPES["default"], **changes))
    monkeypatch.setattr(recipes, "QUICK", replace(recipes.QUICK, **changes))
    monkeypatch.setattr(recipes, "APPENDIX", replace(recipes.APPENDIX, **changes))


def run_command(command_line):
    result = command(*shlex.split(command_line))
    assert result.exit_code == 0, result.stderr
    return result.stderr


def interrupt_command(command_line, interrupted_step):
    learn = Learner.learn

    def learn_until_interrupt(learner, step, taken):
        if step >= interrupted_step:
            raise KeyboardInterrupt
        return learn(learner, step, taken)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "learn", learn_until_interrupt)
        assert "Aborted" in command(*shlex.split(command_line)).stderr


def load_checkpoint_weights(directory):
    return torch.load(directory / "lfc-checkpoint/latest.pt", weights_only=True)["weights"]


def read_files(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if "lock" not in path.name}


@pytest.mark.parametrize("change", [change_sampler, change_recipe])
@pytest.mark.parametrize("option", ["", f"-o {UNFINISHED_RUN}"])
def test_unfinished_run_continues_from_its_weights(change, option, step_weights, monkeypatch):
    expected_weights = load_checkpoint_weights(UNFINISHED_RUN)
    stored_record = read_record(UNFINISHED_RUN)
    change(monkeypatch)
    assert CONTINUES in run_command(f"{TRAIN_ON_GRAPH} {option}")
    torch.testing.assert_close(step_weights[0], expected_weights, rtol=0, atol=0)
    record = read_record(UNFINISHED_RUN)
    assert record.finished
    assert len(step_weights) == record.steps // 3  # It stopped after 4 steps of 6.
    assert record.earlier_evaluations == stored_record.evaluations
    assert json.loads((UNFINISHED_RUN / "adapter_config.json").read_text())["lora_alpha"] == 4
    assert "finished already" in run_command(f"{TRAIN_ON_GRAPH} {option}")
    assert list(UNFINISHED_RUN.parent.iterdir()) == [UNFINISHED_RUN]


def test_continued_run_resumes_exactly(monkeypatch):
    change_recipe(monkeypatch)
    interrupt_command(TRAIN_ON_GRAPH, 3)
    messages = run_command(TRAIN_ON_GRAPH)
    assert "Resuming at step 3 of 4" in messages
    assert CONTINUES not in messages


@pytest.mark.parametrize("change", [change_sampler, change_recipe])
def test_finished_run_stays_finished(change, monkeypatch):
    expected_files = read_files("finished")
    change(monkeypatch)
    assert "finished already" in run_command(f"{TRAIN_ON_GRAPH} -o finished")
    assert read_files("finished") == expected_files
    assert output(*f"lfc run --suite suite.jsonl {MODEL} --adapter finished".split())["asked"] == 16


@pytest.mark.parametrize("directory", ["finished", UNFINISHED_RUN, "new"])
@pytest.mark.parametrize(
    ("old", "new", "conflict"),
    [
        ("--cases 12", "--cases 10", "cases"),
        ("--cases 12", "--cases 14", "cases"),
        ("--context-tokens 150", "--context-tokens 200", "context_tokens"),
        ("--families simple,and", "", "families"),
        ("--rank 2", "", "rank"),
        ("--rank 2", "--rank 2 --epochs 2", "epochs"),
        ("--rank 2", "--rank 2 --seed 1", "seed"),
        ("--rank 2", "--rank 2 --hops 1", "hops"),
    ],
)
def test_other_options_are_rejected(directory, old, new, conflict, monkeypatch):
    if directory == "new":
        interrupt_command(f"{TRAIN_ON_GRAPH} -o new", 1)
    change_sampler(monkeypatch)
    message = refusal(*TRAIN_ON_GRAPH.replace(old, new).split(), "-o", directory)
    assert conflict in message.partition("another value of:")[2]


def test_changed_graph_is_rejected():
    output("kgload", "add", "firms", "edits.csv", "--store", "local")
    assert "version" in refusal(*TRAIN_ON_GRAPH.split(), "-o", UNFINISHED_RUN)


@pytest.mark.parametrize("change", [change_sampler, change_recipe])
def test_run_of_this_release_continues_after_a_later_change(change, step_weights, monkeypatch):
    shutil.rmtree(UNFINISHED_RUN)
    command_line = f"{TRAIN_ON_GRAPH} --relation audits --relation 'ships to'"
    interrupt_command(command_line, 2)
    (directory,) = UNFINISHED_RUN.parent.iterdir()
    expected_weights = load_checkpoint_weights(directory)
    change(monkeypatch)
    assert "relation" in refusal(*TRAIN_ON_GRAPH.split(), "-o", directory)
    step_weights.clear()
    assert CONTINUES in run_command(command_line)
    torch.testing.assert_close(step_weights[0], expected_weights, rtol=0, atol=0)


def test_finished_run_is_not_the_default_for_an_option_that_it_did_not_record():
    shutil.rmtree(UNFINISHED_RUN)
    shutil.move("finished", UNFINISHED_RUN)
    assert "finished already" not in run_command(f"{TRAIN_ON_GRAPH} --relation audits")


def test_unfinished_run_on_claims_continues_unless_the_file_changed(step_weights, monkeypatch):
    expected_weights = load_checkpoint_weights(Path("unfinished-claims"))
    change_recipe(monkeypatch)
    claims = Path("claims.csv").read_text()
    Path("claims.csv").write_text(claims.replace("Firm", "Shop"))
    assert "value of: data" in refusal(*TRAIN_ON_CLAIMS.split())
    Path("claims.csv").write_text(claims)
    assert CONTINUES in run_command(TRAIN_ON_CLAIMS)
    torch.testing.assert_close(step_weights[0], expected_weights, rtol=0, atol=0)


@pytest.mark.parametrize("option", ["", f"-o {UNFINISHED_EDIT}"])
def test_unfinished_edit_continues_from_its_weights(option, step_weights, monkeypatch):
    expected_weights = load_checkpoint_weights(UNFINISHED_EDIT / "adapter")
    assert "another value of" in refusal(*f"{EDIT} --hops 1 -o {UNFINISHED_EDIT}".split())
    change_recipe(monkeypatch)
    monkeypatch.setattr(Consequences, "compose", lambda *_: None)  # Derives fewer claims.
    assert CONTINUES in run_command(f"{EDIT} {option}")
    torch.testing.assert_close(step_weights[0], expected_weights, rtol=0, atol=0)
    assert read_record(UNFINISHED_EDIT / "adapter").finished


@pytest.mark.parametrize("option", ["", f"-o {FINISHED_CLOSURE}"])
def test_finished_closure_opens_without_its_generator(option, monkeypatch):
    expected_files = read_files(FINISHED_CLOSURE)
    change_recipe(monkeypatch)
    monkeypatch.delattr("lfc.asking.asker.open_backend")
    monkeypatch.delattr(closure_run, "judge")
    assert "finished already" in run_command(f"{CLOSURE} {option}")
    assert read_files(FINISHED_CLOSURE) == expected_files


@pytest.mark.parametrize("option", ["--recipe quick", "--teach statements"])
def test_finished_closure_rejects_other_training(option):
    expected_files = read_files(FINISHED_CLOSURE / "adapter")
    assert "another value of" in refusal(*f"{CLOSURE} {option} -o {FINISHED_CLOSURE}".split())
    assert read_files(FINISHED_CLOSURE / "adapter") == expected_files
    assert "finished already" in run_command(CLOSURE)


def test_unfinished_closure_runs_only_its_missing_stage(monkeypatch):
    server = Scripted()
    with serving(server.handler()) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        closure = output(*SERVER_CLOSURE.split())
    assert verdicts(closure) == {CAT: True, FUR: True, FISH: False, GILLS: False}
    assert sum("True or False" in prompt for prompt in server.answered) == 4
    assert not any("numbered list" in prompt or "Reason" in prompt for prompt in server.answered)


def truncate(path, fraction):
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * fraction)])


@pytest.mark.parametrize("fraction", [0, 0.5])
@pytest.mark.parametrize(
    ("path", "command_line"),
    [
        (UNFINISHED_RUN / "lfc-checkpoint/latest.pt", TRAIN_ON_GRAPH),
        (Path("finished/training.json"), f"{TRAIN_ON_GRAPH} -o finished"),
        (Path("finished/adapter_config.json"), f"{TRAIN_ON_GRAPH} -o finished"),
        (Path("finished/adapter_model.safetensors"), f"{TRAIN_ON_GRAPH} -o finished"),
        (FINISHED_CLOSURE / "closure.json", CLOSURE),
        (FINISHED_CLOSURE / "adapter/training.json", CLOSURE),
    ],
    ids=lambda value: value.name if isinstance(value, Path) else "",
)
def test_truncated_file_is_named_and_nothing_is_deleted(path, command_line, fraction):
    truncate(path, fraction)
    expected_files = read_files(path.parent)
    assert f"{path} is damaged" in refusal(*command_line.split())
    assert read_files(path.parent) == expected_files


@pytest.mark.parametrize("fraction", [0, 0.5])
def test_truncated_record_is_recovered_from_the_checkpoint(fraction):
    truncate(UNFINISHED_RUN / "training.json", fraction)
    assert "Resuming at step 4" in run_command(f"{TRAIN_ON_GRAPH} -o {UNFINISHED_RUN}")


def get_stored_run(is_match):
    (run,) = filter(is_match, (lfc.load(path.name) for path in Path("home/runs").iterdir()))
    return run, msgspec.convert(structs.asdict(run.record.model), Identity)


def test_cache_of_a_local_model_is_read(monkeypatch):
    stored_run, identity = get_stored_run(lambda run: run.record.model.backend == "transformers")
    get_identity = LocalBackend._identity
    # The versions of lfc and its libraries are part of the key.
    monkeypatch.setattr(
        LocalBackend,
        "_identity",
        lambda *arguments: structs.replace(get_identity(*arguments), engine=identity.engine),
    )
    assert output(*f"lfc run --suite suite.jsonl {MODEL}".split())["asked"] == 0
    assert lfc.load().answers().equals(stored_run.answers())


@pytest.mark.parametrize("has_logprobs", [True, False])
def test_cache_of_a_server_is_read_only_under_its_revision(has_logprobs):
    stored_run, identity = get_stored_run(
        lambda run: (
            run.record.model.backend == "openai" and has_logprobs != bool(run.metrics.from_text)
        )
    )
    server = Imitation()
    with serving(server.handler()) as url:
        # The server's port is part of the key.
        key = structs.replace(identity, engine=f"{url}/v1").key
        Path(f"home/cache/answers/1-{identity.key}.sqlite").rename(
            f"home/cache/answers/1-{key}.sqlite"
        )
        arguments = "lfc", "run", "--suite", "suite.jsonl", "--model", "m", "--url", url
        output(*arguments, "--revision", identity.revision)
        cached_answers = lfc.load().answers()
        assert server.answered == []
        assert output(*arguments)["asked"] == 16
    assert cached_answers["answer"].equals(lfc.load().answers()["answer"])
    # Replies such as \boxed{Yes} were stored as unreadable.
    assert stored_run.metrics.unreadable == (0 if has_logprobs else 16)
