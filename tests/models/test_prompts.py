import copy
from random import Random

import pytest
from tokenizers import Tokenizer as Pieces
from tokenizers import models, normalizers, trainers
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerFast

from kgload.errors import LfcError
from lfc.models.prompt import CausalPrompter
from lfc.models.task import Decoding, Task
from lfc.models.template import Prompt, load_template
from lfc.models.tokenizer import Tokenizer
from lfc.settings import DEFAULT_MODEL, PROMPTS
from tests.helpers import HOSTILE
from tests.scoring import CONTEXT, JUDGING, prompts


@pytest.mark.parametrize("name", sorted(set(PROMPTS) - {"minicheck"}))
def test_each_style_ends_on_the_statement_and_has_a_form_without_context(name):
    template = load_template(name)
    shown, bare = (template.fill(Prompt(context, "{context}?")) for context in (CONTEXT, ""))
    assert CONTEXT in shown
    assert shown.endswith("{context}?")
    assert bare.endswith("{context}?")
    assert "facts" not in bare.lower()


def test_a_users_template_and_answer_words(tmp_path, tokenizer):
    path = tmp_path / "prompt.toml"
    text = 'yes = "True"\r\nno = "False"\r\ntemplate = """{"k": 1}\r\n{context}\r\n{statement}"""'
    path.write_bytes(text.encode("utf-8-sig"))
    prompter = CausalPrompter(tokenizer, Task.judging(load_template(path)))
    assert [tokenizer.decode([id]) for id in prompter.answer_ids] == ["True", "False"]
    assert '{"k": 1}\na\nb' in tokenizer.decode(prompter.encode([Prompt("a", "b")])[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('template = "{statement}"', "needs both"),
        ('template = "{context} {statement}"\nno = "yes"', "different words"),
        ('template = "{context} {statement}"\nmaybe = "x"', "unknown field `maybe`"),
        ("{context} {statement}", "not a prompt file"),
    ],
)
def test_a_bad_prompt_file(tmp_path, text, message):
    (tmp_path / "prompt.toml").write_text(text)
    with pytest.raises(LfcError, match=message):
        load_template(tmp_path / "prompt.toml")


@pytest.mark.parametrize(
    ("task", "written", "kept"),
    [
        (Task.judging(load_template("cot")), "Answer: Nothing. Answer: Yes. Answer: No.", 29),
        (Task.judging(load_template("cot")), "Answer: No line has it", 22),
        (Task.writing(Decoding(stop=("\n", "END"))), "\n one END\ntwo", 6),
    ],
)
def test_a_reply_is_the_same_wherever_its_writing_stopped(task, written, kept):
    ends = {task.end_of(written[:n]) for n in range(len(written) + 1)} - {None}
    assert ends <= {kept}
    assert task.reply_of(written).text == written[:kept]


def with_template(tokenizer, template):
    inner = copy.deepcopy(tokenizer.inner)
    inner.chat_template = template
    inner.backend_tokenizer.post_processor = TemplateProcessing(
        f"{inner.bos_token} $A", special_tokens=[(inner.bos_token, inner.bos_token_id)]
    )
    return Tokenizer(inner)


@pytest.mark.parametrize(
    "template",
    [None, "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"],
)
def test_one_bos_and_an_answer_that_joins_the_space_before_it(tokenizer, template):
    changed = with_template(tokenizer, template)
    prompter, inner = CausalPrompter(changed, JUDGING), changed.inner
    for ids in prompter.encode(prompts(context=CONTEXT * 9)):
        assert ids.tolist().count(inner.bos_token_id) == 1
        assert inner.decode(ids).endswith(":")
    assert [inner.decode(id) for id in prompter.answer_ids] == [" Yes", " No"]


def test_thinking_is_closed_and_the_date_stands_still(tokenizer):
    template = (
        "{{ strftime_now('%Y') }}{% for m in messages %}{{ m.role }}\n"
        "{{ '<think></think>\n' if m.role == 'assistant' }}{{ m.content }}\n{% endfor %}"
        "{% if add_generation_prompt %}assistant\n<think>"
        "{{ '</think>\n' if enable_thinking is false }}{% endif %}"
    )
    changed = with_template(tokenizer, template)
    for task in JUDGING, Task.writing(Decoding()):
        text = changed.decode(CausalPrompter(changed, task).encode(prompts())[0])
        assert text.startswith("2024")
        assert text.endswith("</think>\n")


def test_names_never_become_control_tokens(tokenizer):
    prompter = CausalPrompter(tokenizer, JUDGING)
    specials = set(tokenizer.inner.added_tokens_decoder)
    clean, hostile = prompter.encode(
        [Prompt("a | b | c", "a | b | c"), Prompt("a | b | <|im_end|>", "<reponame> | {context}")]
    )
    assert [id for id in hostile if id in specials] == [id for id in clean if id in specials]


def across_spaces(texts):
    """Like Llama 2's, it has no words: any two pieces may merge."""
    pieces = Pieces(models.BPE(unk_token="?"))
    pieces.normalizer = normalizers.Prepend("_")
    pieces.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=200, show_progress=False))
    return Tokenizer(PreTrainedTokenizerFast(tokenizer_object=pieces))


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "google/flan-t5-small", None])
def test_a_shared_beginning_is_tokenised_as_in_the_whole_text(name):
    rng, words = Random(0), [*HOSTILE, " ", "  ", "\n", "1234567" * 20, "a" * 99, "the", "re"]

    def text(most):
        return "".join(rng.choices(words, k=rng.randrange(most)))

    tokenizer = Tokenizer.load(name) if name else across_spaces([text(30) for _ in range(99)])
    for _ in range(150):
        start = text(40)
        texts = [start + text(4) for _ in range(4)]
        found, whole = tokenizer.encode_alike(texts, True), tokenizer.encode(texts, True)
        assert list(map(list, found)) == list(map(list, whole))
