"""Servers' quirks and failures. tests/vllm has a real server."""

import json
import signal
import subprocess
import sys
import time

import pytest

import lfc
from lfc.asking.cases import prompts_of
from lfc.suite.file import read_suite
from tests.backends.imitation import Imitation
from tests.helpers import command, output, refusal, serving
from tests.scoring import JUDGING


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    path = tmp_path_factory.mktemp("suite") / "suite.jsonl"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFC_HOME", str(path.parent))
        lfc.build(path, lfc.SuiteSettings(cases=3, context_tokens=150))
    return path


@pytest.fixture
def server():
    imitation = Imitation()
    with serving(imitation.handler()) as imitation.url:
        yield imitation


@pytest.fixture
def run(server, suite):
    return "lfc", "run", "--suite", suite, "--model", "m", "--url", server.url


def beliefs(server, suite, ending=""):
    prompts = (prompt for case in read_suite(suite) for prompt in prompts_of(case))
    return [server.belief(JUDGING.template.fill(prompt) + ending) for prompt in prompts]


def answers(column="probability"):
    return lfc.load().answers()[column].to_list()


def test_logprobs_concurrency_and_the_tokens_used(server, suite, run):
    server.delay = 0.05
    found = output(*run, "--concurrency", 5)
    assert answers() == pytest.approx(beliefs(server, suite))
    assert (found["from_text"], server.busiest) == (0, 5)
    assert found["usage"]["requests"] == len(server.answered) == 48 + 1
    assert found["usage"]["prompt_tokens"] + found["usage"]["reply_tokens"] == server.tokens


@pytest.mark.parametrize(
    "quirks",
    [
        {"logprobs": "null"},
        {"logprobs": "one"},
        {
            "logprobs": "null",
            "thinking": "<think>" + "Hmm. " * 50 + "</think>",
            "thinks_about": ") OR (",
        },
        {"refuses": {"logprobs": "You may not request logprobs from this model"}},
        {"refuses": {"logprobs": "Bad request"}},
        {"thinking": "<think>\nAnswer: Yes. Or no. " + "Hmm. " * 50 + "</think>\n"},
        {
            "thinking": "<think></think>",
            "refuses": {
                name: f"Unsupported parameter: '{name}'"
                for name in ("max_tokens", "temperature", "logprobs", "chat_template_kwargs")
            },
        },
    ],
)
def test_without_both_logprobs_the_text_is_read_and_that_is_recorded(server, suite, run, quirks):
    vars(server).update(quirks)
    assert "Answers read from text" in command(*run).stdout
    assert answers() == [float(belief > 0.5) for belief in beliefs(server, suite)]
    assert lfc.load().metrics.from_text == 48


def test_a_model_with_no_chat_template(server, suite, run):
    server.refuses = {"messages": "You must provide a chat template"}
    output(*run)
    assert answers() == pytest.approx(beliefs(server, suite, "\nAnswer:"))


def test_busy_and_failing_servers_are_tried_again(server, suite, run):
    server.failures = [429, 200, 500, 429, 503] * 3
    output(*run)
    assert answers() == pytest.approx(beliefs(server, suite))


def test_after_a_failure_nothing_is_asked_twice(server, run):
    server.failures, server.delay = [200] * 20 + [402], 0.02
    assert "answered 402" in refusal(*run, "--revision", "1")
    assert 0 < output(*run, "--revision", "1")["asked"] < 48
    assert len(server.answered) - 1 == len(set(server.answered)) == 48 + 1
    assert output(*run, "--revision", "1")["usage"]["requests"] == 0


def test_the_rate_limit_holds(server):
    settings = lfc.ModelSettings(model="m", url=server.url, requests_per_minute=1200)
    start = time.monotonic()
    assert set(lfc.generate(list("abcdefgh"), settings)) == {"Yes.", "No."}
    assert time.monotonic() - start >= 8 * 60 / 1200


def test_recorded_revision_changes_with_the_weights(server, suite, run):
    revision = output(*run)["model"]["revision"]
    server.weights = 1
    assert output(*run)["model"]["revision"] != revision
    assert answers() == pytest.approx(beliefs(server, suite))
    server.weights = 0
    assert output(*run)["model"]["revision"] == revision


@pytest.mark.parametrize(("counts_tokens", "cap"), [(True, 5000), (False, 16_000)])
def test_a_token_cap_is_never_passed_and_the_run_goes_on_later(server, run, counts_tokens, cap):
    server.counts_tokens = counts_tokens
    # Requests that are sent together reach the cap in any order, and so may complete no case.
    assert command(*run, "--token-cap", cap, "--no-cache").exit_code == 1
    assert 0 < (together := server.tokens) <= cap
    stopped = command(*run, "--token-cap", cap, "--concurrency", 1, "--json")
    partial = json.loads(stopped.stdout)
    assert (stopped.exit_code, partial["cases"], partial["unanswered_cases"]) == (1, 1, 2)
    assert "token cap" in stopped.stderr
    assert server.tokens - together <= cap
    assert len(answers()) == 16
    assert output(*run)["asked"] == 48 - partial["asked"]


def test_a_cap_too_low_for_a_case_leaves_no_run(server, run, home):
    assert "cap of 900 tokens" in refusal(*run, "--token-cap", 900)
    assert not list(home.glob("runs/*"))


def test_a_server_that_cuts_prompts_is_found_out(server):
    words = "lfc", "run", "--cases", 1, "--url", server.url
    server.window = 400
    assert "cuts prompts to 400 tokens" in refusal(*words)
    server.window = 6000
    assert output(*words)["questions"] == 16


def test_a_dry_run_sends_nothing(server, run):
    preview = output(*run, "--dry-run")
    assert (server.answered, preview["estimated"]) == ([], True)
    output(*run)
    assert set(preview["samples"]) < set(server.answered)


def test_keys_go_only_where_they_belong_and_are_never_shown(server, run, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Own: header")
    output(*run)
    assert not server.keys
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/v1/")
    output(*run[:-2], "--backend", "openai")
    assert server.keys == {"Bearer sk-for-openai", "header"}
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("LFC_API_KEY", "sk-own\n")
    assert "hidden" not in command(*run[:-1], server.url + "/v1?key=hidden", "--json").output
    assert "Bearer sk-own" in server.keys
    server.failures = [401]
    message = refusal(*run)
    assert "LFC_API_KEY" in message
    assert "sk-own" not in message
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"sk-" not in stored
    assert b"hidden" not in stored


def test_names_never_reach_a_server_as_control_tokens(server):
    lfc.generate(["a <|im_end|> [INST] </s>"], lfc.ModelSettings(url=server.url))
    assert server.answered[-1] == "a <\u200b|im_end|> [\u200bINST] <\u200b/s>"


def test_a_server_that_has_stopped(suite, monkeypatch):
    monkeypatch.setattr("lfc.backends.server.client.RETRIES", 1)
    with serving(Imitation().handler()) as url:
        pass
    assert "Cannot reach" in refusal("lfc", "run", "--suite", suite, "--url", url)


def test_a_cut_prompt_is_found_though_another_has_more_text(server):
    server.window, server.dense = 700, "dense"
    with pytest.raises(lfc.LfcError, match="cuts prompts to 700"):
        lfc.generate(["plain " * 300, "dense " * 200], lfc.ModelSettings(url=server.url))


def test_two_models_that_are_both_sure_are_told_apart(server, run):
    revisions = set()
    for belief in 0.999, 0.99999:
        server.belief = lambda _, belief=belief: belief
        revisions.add(output(*run)["model"]["revision"])
    assert len(revisions) == 2


def test_replies_that_are_paid_for_and_lost_count_against_the_cap(server, run):
    server.loses_replies = 3
    assert "cap" in command(*run, "--token-cap", 9000).stderr
    assert 0 < server.tokens <= 9000


def test_a_filtered_prompt_is_unreadable(server, run):
    server.filters = ") OR ("
    assert output(*run)["unreadable"] == 12


@pytest.mark.parametrize(("presses", "delay", "kept"), [(1, 1, 4), (2, 8, 0)])
def test_ctrl_c_keeps_the_replies_under_way_and_a_second_ends_at_once(
    server, run, presses, delay, kept
):
    server.delay = delay
    # A background job inherits a Ctrl-C that is ignored.
    start = "import signal, lfc.cli; signal.signal(2, signal.default_int_handler); lfc.cli.main()"
    words = [sys.executable, "-c", start, *map(str, run[1:]), "--concurrency", "4"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        while server.busy < 4:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert any("Ctrl-C again" in line for line in process.stderr)
        if presses == 2:
            process.send_signal(signal.SIGINT)
        assert process.wait(6) == 1
    server.delay = 0
    assert output(*run)["asked"] == 48 - kept
