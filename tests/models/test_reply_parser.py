"""Verdicts of text replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfc.models.reply_parser import get_reply_parser
from lfc.models.task import Task
from lfc.models.template import load_template

CLEAR_FORMATS = [
    "{}",
    " {}.\r\n",
    "{}\r\nThe list settles it.",
    '"{}"',
    "'{}.'",
    "\u201c{}\u201d",
    "`{}`",
    "**{}**",
    "```\n{}\n```",
    "[{}]",
    "({})",
    "{}, line 3 settles it.",
    "{}: line 3 settles it.",
    "{}\u2014line 3 settles it.",
    "{} \u2013 line 3 settles it.",
    "{} - line 3 settles it.",
    "{} the list settles it.",
    "{} it seems.",
    "Line 3 settles it. {}",
    "\\boxed{{{}}}",
    "So $\\boxed{{\\text{{{}}}}}$.",
    "<answer>{}</answer>",
    "<answer>\n{}\n</answer>",
    '{{"answer": "{}"}}',
    '```json\n{{"reason": "Line 3.", "answer": "{}"}}\n```',
    "{{'verdict': '{}', 'line': 3}}",
    "**Answer:** {}.",
    "Answer: `{}`",
    "So the answer is {}",
    "Answer: {} because of line 3",
    " No line says otherwise. Answer: {}",
]
UNCLEAR_REPLIES = [
    "",
    "I cannot say yes or no.",
    "I must answer Yes or No here",
    "I cannot answer. No information is given.",
    "There is no clear answer: no fact mentions it",
    'I must end with "Answer: Yes" or "Answer: No".',
    "No line mentions it, so",
    "No one knows.",
    "No idea.",
    "No, I cannot tell.",
    "No, I don't know",
    "Yes or no",
    "Yes and no.",
    "Yes, and no.",
    "Yes, or no?",
    "Yes?",
    "Yes if the list is complete.",
    "Yes. No.",
    "Yes/No",
    '"Yes" or "No"',
    '"Yes", "No"',
    "Yes: 50%, No: 50%",
    "Yesterday it was.",
    "Answer: Nothing fits",
    "Answer: Yes/No",
    "Answer: Yes, or No.",
    "\\boxed{Yes} or \\boxed{No}",
    "\\boxed{Maybe}",
    "<answer>Yes or No</answer>",
    "<answer>Yes</answer> Answer: No.",
    '{"answer": "Yes or No"}',
    '{"answer": "No idea"}',
    '{"answer": null, "confident": "No"}',
]


def parse(reply, prompt="plain"):
    return Task.judging(load_template(prompt)).reply_of(reply).probability


@pytest.mark.parametrize("reply_format", CLEAR_FORMATS)
@pytest.mark.parametrize(
    ("prompt", "yes", "no"),
    [("plain", "Yes", "No"), ("cot", "YES", "no"), ("true-false", "True", "False")],
)
def test_clear_reply_is_parsed(reply_format, prompt, yes, no):
    assert parse(reply_format.format(yes), prompt) == 1
    assert parse(reply_format.format(no), prompt) == 0


@pytest.mark.parametrize("reply", UNCLEAR_REPLIES)
@pytest.mark.parametrize("prompt", ["plain", "cot"])
def test_unclear_reply_has_no_verdict(reply, prompt):
    assert parse(reply, prompt) is None


def test_json_boolean_is_parsed():
    assert (parse('{"answer": true}'), parse('{"answer": false}')) == (1, 0)


def test_answer_word_inside_a_clause_is_ignored():
    assert parse("False, it is not true.", "true-false") == 0
    assert parse("Yes, no line contradicts it.") == 1
    assert parse("No, I cannot find it in the list.") == 0


@given(st.lists(st.sampled_from([*'.,:"`{}<>/ \n', "Yes", "No", " or ", "Answer:", "\\boxed"])))
def test_swapping_the_answer_words_negates_the_verdict(tokens):
    reply = "".join(tokens)
    verdict = get_reply_parser("Yes", "No").parse(reply)
    assert get_reply_parser("No", "Yes").parse(reply) == (None if verdict is None else not verdict)
