"""A server's answers are reused only to resume an unfinished run, or under `--revision`."""

from contextlib import closing
from contextvars import Context

import pytest

import lfc
from lfc.asking.asker import Consultant
from lfc.asking.resume import resumable_run
from lfc.models.task import Task
from lfc.models.template import Prompt, load_template
from tests.backends.imitation import Imitation
from tests.helpers import command, output, refusal, serving

PROMPTS = [f"Prompt {index}" for index in range(20)]


@pytest.fixture(params=["null", "both"])
def server(request):
    server = Imitation(logprobs=request.param)
    with serving(server.handler()) as server.url:
        yield server


def get_settings(server, **options):
    return lfc.ModelSettings(model="m", url=server.url, **options)


def replace_model(server):
    """Invert every answer but that to the probe prompt."""
    get_belief = server.belief
    server.belief = lambda text: get_belief(text) if "Ada |" in text else 1 - get_belief(text)


def run_suite(settings):
    suite = lfc.SuiteSettings(cases=1, context_tokens=100)
    return lfc.run(suite, settings).answers()["answer"].to_list()


def check_formula(settings):
    return repr(lfc.check("capital(France, Paris)", model=settings))


def generate_replies(settings):
    return lfc.generate(PROMPTS, settings)


@pytest.mark.parametrize("call", [run_suite, check_formula, generate_replies])
def test_finished_run_is_reused_only_under_a_revision(call, server, home):
    pinned_settings = get_settings(server, revision="v1")
    first_result = call(get_settings(server))
    assert not list(home.glob("cache/**/*.sqlite"))
    assert call(pinned_settings) == first_result
    replace_model(server)
    assert call(get_settings(server)) != first_result
    assert call(pinned_settings) == first_result


def test_only_the_same_run_resumes_and_only_once(server):
    arguments = "lfc", "run", "--model", "m", "--url", server.url, "--context-tokens", 100
    server.failures = [200] * 11 + [402]
    refusal(*arguments, "--cases", 2, "--concurrency", 1)
    assert output(*arguments, "--cases", 1)["asked"] == 16
    assert output(*arguments, "--cases", 2, "--no-cache")["asked"] == 32
    resumed = command(*arguments, "--cases", 2)
    assert "Resuming an unfinished run" in resumed.stderr
    assert lfc.load().record.asked == 32 - 10
    assert output(*arguments, "--cases", 2)["asked"] == 32


def interrupt_generation(server):
    server.failures = [200] * 11 + [402]
    with pytest.raises(lfc.LfcError, match="402"):
        generate_replies(get_settings(server, concurrency=1))
    server.answered.clear()


def test_generation_resumes(server):
    interrupt_generation(server)
    generate_replies(get_settings(server))
    assert sorted(server.answered[1:]) == PROMPTS[10:]


def test_run_does_not_resume_on_a_model_that_answers_the_probe_differently(server):
    server.belief = lambda _: 0.9
    interrupt_generation(server)
    server.belief = lambda _: 0.1
    assert generate_replies(get_settings(server)) == ["No."] * len(PROMPTS)


def test_finished_step_is_kept_until_the_outer_run_finishes(server):
    with pytest.raises(KeyboardInterrupt), resumable_run("experiment"):
        expected = generate_replies(get_settings(server))
        raise KeyboardInterrupt
    replace_model(server)
    with resumable_run("experiment"):
        assert generate_replies(get_settings(server)) == expected
    with resumable_run("experiment"):
        assert generate_replies(get_settings(server)) != expected


def test_concurrent_identical_run_shares_no_answers(server):
    def count_requests():
        with closing(Consultant(get_settings(server))) as model:
            asker = model.asker(Task.judging(load_template("plain")))
            asker.ask([[Prompt("", "A prompt")]], 1, [Prompt("", "A prompt")])
            return asker.asked

    with resumable_run("same key"):
        assert count_requests() == 1
        assert Context().run(resumable_run("same key")(count_requests)) == 1
        assert count_requests() == 0


def test_damaged_fingerprint_is_ignored(server, home):
    expected = generate_replies(get_settings(server))
    (path,) = home.glob("cache/servers/*/*")
    path.write_text("{")
    assert generate_replies(get_settings(server)) == expected
