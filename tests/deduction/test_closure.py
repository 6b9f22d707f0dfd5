"""`lfc closure`, with a scripted generator behind a server and a tiny model that learns."""

import json
import math
from dataclasses import dataclass

import pytest

import lfc
from lfc.deduction.author import _items
from lfc.inputs.seeds import read_seeds
from tests.backends.imitation import Imitation
from tests.helpers import HOSTILE, command, output, refusal, serving, write_table

CAT, FISH, FUR, GILLS = "Ana is a cat.", "Ana is a fish.", "Ana has fur.", "Ana has gills."
SWIMS, WARM, RICH = "Ana swims.", "Ana is warm.", "Ana is rich."
BELIEFS = {CAT: 0.4, FUR: 0.9, FISH: 0.2, GILLS: 0.3, SWIMS: 0.1, WARM: 0.3, RICH: 0.9}
WRITES = {
    "must be true": {CAT: [FUR, RICH], FISH: [GILLS, SWIMS], FUR: [WARM]},
    "cannot be true": {CAT: [FISH, GILLS], FISH: [FUR]},
    "about the subject": {CAT: [FUR], "Who knows Ana?": [CAT]},
    "Combine it": {f"{CAT}\nKnown: {FUR}": [WARM]},
}


@dataclass
class Scripted(Imitation):
    """It believes BELIEFS, writes WRITES, and doubts that anything implies RICH."""

    fails_at: str = "nothing"

    def respond(self, body):
        text, logprobs = body["messages"][0]["content"], None
        if self.fails_at in text:
            return 401, {}
        self.answered.append(text)
        last = text.rpartition("Claim: ")[2].removesuffix("\n1.")
        if "True or False" in text:
            chances = {"True": (p := BELIEFS.get(last, 0.5)), "False": 1 - p}
            tops = [{"token": word, "logprob": math.log(p)} for word, p in chances.items()]
            said, logprobs = max(chances, key=chances.get), {"content": [{"top_logprobs": tops}]}
        elif "numbered list" in text:
            known = next((some for key, some in WRITES.items() if key in text), None)
            items = known.get(last, []) if known else [CAT, FISH]
            said = "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
        elif "short answer" in text:
            claim = text.rpartition("Sentence: ")[2].partition("\n")[0]
            said = f"What of {claim.rpartition(' ')[0]}? Answer: {claim.split()[-1][:-1]}"
        else:
            said = "I see." if text.endswith("Reasoning:") else "No" if RICH in text else "Yes"
            tops = [{"token": said, "logprob": -0.1}]
            logprobs = {"content": [{"top_logprobs": tops}]}
        choice = {"message": {"content": said}, "logprobs": body.get("logprobs") and logprobs}
        return 200, {"model": "m", "choices": [choice]}


@pytest.fixture
def generator():
    server = Scripted()
    with serving(server.handler()) as server.url:
        yield server


@pytest.fixture
def closure(generator, tiny_model, tmp_path):
    def words(*seeds):
        (path := tmp_path / "seeds.txt").write_text("\n".join(seeds))
        served = "--generator", "big", "--url", f"{generator.url}/v1", "--written-seeds", 2
        served = served[: 4 if seeds else None]
        return "lfc", "closure", *[path] * bool(seeds), "--model", tiny_model, *served

    return words


def verdicts(found):
    return {claim["text"]: claim["verdict"] for claim in found["claims"]}


def examples(folder):
    return [json.loads(line) for line in (folder / "examples.jsonl").read_text().splitlines()]


def test_a_trusted_seed_decides_what_passed_the_double_check(closure):
    found = output(*closure(CAT), "--no-train")
    assert verdicts(found) == {CAT: True, FUR: True, FISH: False, GILLS: False}
    assert [claim["text"] for claim in found["claims"] if claim["overturned"]] == [CAT]
    assert found["dropped_links"] == {"double-check": 1}
    assert verdicts(output(*closure(CAT), "--no-train", "--no-check"))[RICH]
    assert verdicts(output(*closure(CAT), "--no-train", "--hops", 2))[WARM]
    assert verdicts(output(*closure(CAT), "--no-train", "--hops", 0)) == {CAT: True}


def test_where_each_setting_gets_its_seeds(closure):
    def seeds(*words):
        claims = output(*words, "--no-train")["claims"]
        return {claim["text"]: claim["trusted"] for claim in claims if not claim["hop"]}

    assert seeds(*closure()) == {CAT: None, FISH: None}
    assert seeds(*closure(CAT), "--setting", "semi-supervised") == {CAT: True, FISH: None}
    assert seeds(*closure("Who knows Ana?"), "--setting", "transductive") == {CAT: None}
    inferred = output(*closure(CAT, FISH), "--setting", "inference")
    assert inferred["training"] is None
    assert [text for text, true in verdicts(inferred).items() if true] == [FUR]


def test_seeds_that_contradict_each_other(closure):
    message = refusal(*closure(CAT, "Bo is tall.", FISH), "--no-train")
    assert CAT in message and FISH in message and "Bo" not in message
    assert verdicts(output(*closure(CAT, FISH), "--no-train", "--drop-conflicts"))[FISH]
    denied = closure("Bo is tall.", "Bo isn't tall.")
    assert "Bo isn't tall." in refusal(*denied, "--no-train", "--drop-conflicts")
    assert all(
        verdicts(output(*closure("Some are tall.", "Some are not tall."), "--no-train")).values()
    )


def test_each_stage_is_saved_and_resumes(closure, generator, tmp_path):
    words = *closure(CAT), "--no-train", "-o", (folder := tmp_path / "out")
    generator.fails_at = "True or False"
    refusal(*words)
    assert json.loads((folder / "closure.json").read_text())["stages"] == [
        "seeds",
        "hop 1",
        "check 1",
    ]
    generator.fails_at, generator.answered = "nothing", []
    assert verdicts(output(*words)) == {CAT: True, FUR: True, FISH: False, GILLS: False}
    assert not any("numbered list" in text or "Reason" in text for text in generator.answered)
    assert "another value of: hops" in refusal(*words, "--hops", 2)
    (folder / "closure.json").write_text('{"format": 99}')
    assert "Upgrade lfc" in refusal(*words)
    assert "holds other files" in refusal(*words[:-1], tmp_path)


def test_verdicts_are_learnt_by_appendix_a(closure, tiny_model, tmp_path):
    folder = tmp_path / "out"
    setup = output(*closure(CAT), "-o", folder, "--epochs", 1)["training"]["setup"]
    named = "rank", "alpha_per_rank", "dropout", "learning_rate", "batch_cases", "warm_up_steps"
    assert [setup[name] for name in named] == [8, 4, 0.1, 1e-4, 4, 100]
    taught = {row["prompt"].rpartition("Claim: ")[2]: row["reply"] for row in examples(folder)}
    assert taught == {CAT: "True", FUR: "True", FISH: "False", GILLS: "False"}
    tuned = lfc.ModelSettings(model=tiny_model, adapter=folder / "adapter")
    assert lfc.generate(["Hello"], tuned, lfc.Decoding(most_tokens=1))
    assert "finished already" in command(*closure(CAT), "-o", folder, "--epochs", 1).stderr


def test_what_the_variants_and_editing_teach(closure, tmp_path):
    def taught(name, *words):
        output(*words, "-o", tmp_path / name, "--epochs", 1)
        return examples(tmp_path / name)

    soft = taught("soft", *closure(), "--variant", "probabilistic")
    assert {row["reply"] for row in soft if row["prompt"].endswith(CAT)} == {"True", "False"}
    assert sum(row["weight"] for row in soft if row["reply"] == "True") == pytest.approx(1)
    ranked = taught("ranked", *closure(CAT), "--variant", "contrastive", "--teach", "statements")
    pairs = {(row["reply"], row.get("rival", {}).get("reply")) for row in ranked}
    assert pairs == {(CAT, FISH), (CAT, GILLS), (FUR, None)}
    edited = taught("edited", *closure(CAT), "--setting", "editing")
    assert {row["reply"] for row in edited} == {"cat", "fur", "rich", "warm"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--setting", "editing"], "needs a file of seeds"),
        (["--hops", 9], "--hops must be"),
        (["--statements", 0], "--statements must be above 0"),
        (["--prompts", "nowhere.toml"], "nowhere.toml"),
        (["nowhere.txt"], "nowhere.txt"),
    ],
)
def test_refusals(words, cause):
    assert cause in refusal("lfc", "closure", *words)


def test_files_of_seeds(tmp_path):
    texts = [f"{text}, it is said" for text in HOSTILE if "\n" not in text]
    (tmp_path / "s.txt").write_text("\r\n\r\n".join(texts), encoding="utf-8-sig")
    assert read_seeds(tmp_path / "s.txt") == [(text, True) for text in texts]
    rows = [(text, ["", "FALSE"][n % 2]) for n, text in enumerate(texts)]
    table = write_table(tmp_path / "s.csv", rows, ["Statement", "Label"])
    assert read_seeds(table) == [(text, not label) for text, label in rows]


@pytest.mark.parametrize(
    ("name", "text", "seeds"),
    [
        ("s.txt", '"claim","label"\n"A, b.",false', [("A, b.", False)]),
        ("s.txt", "Text, too, is a medium.", [("Text, too, is a medium.", True)]),
        ("s.csv", 'The claim is false.\n"A, b."', [("The claim is false.", True), ("A, b.", True)]),
        ("s.txt", "A is b.\tfalse", None),
        ("s.txt", "A is b.;0", None),
    ],
)
def test_no_false_seed_is_taken_as_true(tmp_path, name, text, seeds):
    (tmp_path / name).write_text(text)
    if seeds:
        assert read_seeds(tmp_path / name) == seeds
    else:
        assert "Add a header" in refusal("lfc", "closure", tmp_path / name)


@pytest.mark.parametrize(
    "reply", [" A b.\n2. C d.\n3. Cut sho", "Here:\n\n1. A b.\n2) C d.\n\nClaim: E.\n1. F."]
)
def test_a_list_is_read_however_it_starts(reply):
    assert _items("1.", reply) == ["A b.", "C d."]


def get_probability(closure_data, text):
    return next(claim["probability"] for claim in closure_data["claims"] if claim["text"] == text)


@pytest.mark.parametrize("has_output", [False, True])
@pytest.mark.parametrize(
    ("revision", "cache", "expected"),
    [(None, True, 0.6), (None, False, 0.6), ("v1", False, 0.6), ("v1", True, 0.9)],
)
def test_finished_closure_is_reused_only_under_a_revision(
    generator, tmp_path, monkeypatch, has_output, revision, cache, expected
):
    (seeds := tmp_path / "seeds.txt").write_text(CAT)

    def get_belief():
        outcome = lfc.closure(
            tmp_path / "out" if has_output else None,
            lfc.ClosureSettings(seeds=seeds),
            generator=lfc.ModelSettings(url=generator.url, revision=revision, cache=cache),
            train=False,
        )
        return next(claim.probability for claim in outcome.graph.claims if claim.text == FUR)

    assert get_belief() == pytest.approx(0.9)
    monkeypatch.setitem(BELIEFS, FUR, 0.6)
    assert get_belief() == pytest.approx(expected)


@pytest.mark.parametrize("was_finished", [False, True])
def test_no_cache_reuses_no_stage_of_an_interrupted_run(
    closure, generator, tmp_path, monkeypatch, was_finished
):
    directory = tmp_path / "out"
    arguments = *closure(CAT), "--no-train", "--no-cache", "-o", directory
    if was_finished:
        output(*arguments)
    generator.fails_at = "True or False"
    refusal(*arguments)
    old_record = (directory / "closure.json").read_bytes()
    generator.fails_at = "nothing"
    monkeypatch.setitem(WRITES, "must be true", {CAT: [WARM]})
    assert set(verdicts(output(*arguments))) == {CAT, WARM, FISH, GILLS}
    assert (directory / "previous/1/closure.json").read_bytes() == old_record


@pytest.mark.parametrize("belief", [BELIEFS[FUR], 0.6])
def test_no_cache_regenerates_the_claims_of_an_unfinished_training(
    closure, generator, tmp_path, monkeypatch, belief
):
    directory = tmp_path / "out"
    arguments = *closure(CAT), "--no-train", "--no-cache", "-o", directory
    output(*arguments)
    (directory / "adapter").mkdir()
    (directory / "adapter/training.json").write_text("{")  # A truncated record is unfinished.
    is_changed = belief != BELIEFS[FUR]
    monkeypatch.setitem(BELIEFS, FUR, belief)
    assert get_probability(output(*arguments), FUR) == pytest.approx(belief)
    expected_parent = directory / "previous/1" if is_changed else directory
    assert list(directory.rglob("training.json")) == [expected_parent / "adapter/training.json"]


def test_claims_of_no_train_are_trained_without_new_requests(closure, generator):
    output(*closure(CAT), "--epochs", 1, "--no-train")
    generator.answered.clear()
    assert output(*closure(CAT), "--epochs", 1)["training"]["finished"]
    assert generator.answered == []


def test_replaced_closure_is_archived_once_the_new_one_is_complete(
    closure, generator, tmp_path, monkeypatch
):
    directory = tmp_path / "out"
    arguments = *closure(CAT), "-o", directory, "--epochs", 1, "--no-cache"
    output(*arguments)
    names = "closure.json", "examples.jsonl", "adapter/adapter_model.safetensors"
    old_files = [(directory / name).read_bytes() for name in names]
    monkeypatch.setitem(BELIEFS, FUR, 0.6)
    generator.fails_at = "True or False"
    refusal(*arguments)
    assert [(directory / name).read_bytes() for name in names] == old_files
    generator.fails_at = "nothing"
    assert get_probability(output(*arguments), FUR) == pytest.approx(0.6)
    assert [(directory / "previous/1" / name).read_bytes() for name in names] == old_files
    assert all((directory / name).exists() for name in names)
