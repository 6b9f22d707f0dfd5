"""Extracts a verdict from the text of a reply."""

import re
from functools import cache

DECORATION = r"""[*_`"'\u201c\u201d\u2018\u2019]"""
# A marker that follows a quotation mark is a quote of the prompt's instruction.
ANSWER_MARKER = r'(?<!")answer\**(?::| is:?)'
# `{answer}` stands for the answer word. These formats delimit it themselves.
JSON_FORMAT = (
    r"""["'](?:(?:final[_ ])?answer|verdict|result)["']\s*:\s*["']?{answer}\.?["']?\s*(?:[,}]|$)"""
)
DELIMITED_FORMATS = (
    r"\\boxed\{\s*(?:\\text\w*\{\s*)?{answer}\.?\s*\}",
    r"<(?:answer|verdict|result|output)>\s*{answer}\.?\s*(?:</|\Z)",
    JSON_FORMAT,
    r"\A\s*[\[({]+\s*{answer}\.?\s*[\])}]+\.?\s*\Z",
)
CLAUSE_END = r"(?:[.,;:!\u3002]|[ \t\r]*$| because| since| [-(]| ?(?:[\u2013\u2014]|--))"
# "No" is not a determiner before these, as it is in "No line mentions it".
CLAUSE_START = r" (?:the|it|its|this|that|these|those|there|they|he|she|according)\b"
REFUSAL = (
    r"\W*(?:sorry\W+)?I(?: cannot| can['\u2019]t| do not| don['\u2019]t| am not|['\u2019]m not) "
    r"(?:say|tell|answer|determine|know|help|sure)\b"
)
ALTERNATIVE = r"(?:[,;:/(]|\b(?:and|or|but|maybe|perhaps|actually|wait))"
FLAGS = re.IGNORECASE | re.MULTILINE


class ReplyParser:
    """Parses replies for one pair of answer words."""

    def __init__(self, yes: str, no: str) -> None:
        # A JSON boolean is a verdict too, unless it is one of the answer words.
        self._verdicts = {"true": True, "false": False}
        self._verdicts |= {yes.strip().casefold(): True, no.strip().casefold(): False}
        words = f"({re.escape(yes.strip())}|{re.escape(no.strip())})"
        answer = f"{DECORATION}*{words}{DECORATION}*"
        self._delimited = [
            re.compile(pattern.replace("{answer}", answer), FLAGS) for pattern in DELIMITED_FORMATS
        ]
        self._delimited.append(re.compile(JSON_FORMAT.replace("{answer}", "(true|false)"), FLAGS))
        closed_answer = f"{answer}(?={CLAUSE_END}|{CLAUSE_START})(?!{REFUSAL})"
        self._marked = re.compile(rf"{ANSWER_MARKER}[\s*_]*{closed_answer}", FLAGS)
        self._sentence_initial = re.compile(rf"(?:^|(?<=[.!] ))[ \t]*{closed_answer}", FLAGS)
        self._alternative = re.compile(rf"{ALTERNATIVE}\s*{answer}(?={CLAUSE_END}|[?)])", FLAGS)
        self._answer_sentence = re.compile(
            rf"{ANSWER_MARKER}[\s*_]*{answer}(?:[.!\n]|{CLAUSE_END}[^.!\n]*[.!\n])", FLAGS
        )

    def find_end(self, reply: str) -> int | None:
        """Return the offset after the first complete sentence with "Answer:" and an answer word."""
        match = self._answer_sentence.search(reply)
        return match.end() if match else None

    def parse(self, reply: str) -> bool | None:
        """Return the verdict of `reply`, or None if it has none or has both.

        A delimited answer and the last answer after "Answer:" take precedence over answer words
        that start a sentence.
        """
        matches = [match for pattern in self._delimited for match in pattern.finditer(reply)]
        matches += list(self._marked.finditer(reply))[-1:]
        matches = matches or list(self._sentence_initial.finditer(reply))
        if matches:
            # As in "Yes, or no".
            matches += self._alternative.finditer(reply, min(match.end() for match in matches))
        verdicts = {self._verdicts.get(match[1].casefold()) for match in matches}
        return verdicts.pop() if len(verdicts) == 1 else None


@cache
def get_reply_parser(yes: str, no: str) -> ReplyParser:
    return ReplyParser(yes, no)
