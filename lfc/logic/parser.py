"""Reading formulas: over letters, as in `p and not q`, or over facts, as in `capital(a, b)`."""

import json
from functools import cache, lru_cache
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from kgload.errors import LfcError
from lfc.logic.formula import Formula, Junction, Link, Not, Variable, parts, rename, variables

LONGEST = 10_000
DEEPEST = 20
MOST_ATOMS = 32
MOST_PARTS = 200  # Atoms and operators, each time that they occur.

OPERATORS = r"""
?formula: implication | implication _IFF implication -> biconditional
?implication: disjunction | disjunction _IMPLIES implication -> conditional
?disjunction: conjunction (_OR conjunction)*
?conjunction: operand (_AND operand)*
?operand: _NOT operand -> negation | "(" formula ")" | atom
_IFF.2: /iff\b|<->|<=>|↔/i
_IMPLIES.2: /implies\b|->|=>|→/i
_OR.2: /or\b|\|\|?|\u2228/i
_AND.2: /and\b|&&?|∧/i
_NOT.2: /not\b|[!~¬]/i
%ignore /\s+/
"""
LETTERS = r"""
?atom: NAME -> variable | QUANTIFIER NAME "," NAME ")" -> link
QUANTIFIER.2: /(some|none)\(/
NAME: /[a-z]\w*'?/i
"""
FACTS = r"""
?atom: (QUOTED | RELATION) "(" (QUOTED | ENTITY) "," (QUOTED | ENTITY) ")" -> fact
QUOTED.2: /"(\\["\\]|[^"\\])*"/
RELATION: /[^\s(),"][^(),"]*/
ENTITY: /[^\s(),"][^(),]*/
"""


class Mention(NamedTuple):
    """A fact in a user's words: ids or names."""

    subject: str
    relation: str
    object: str


class Statement(NamedTuple):
    formula: Formula
    mentions: dict[str, Mention]  # By the formula's variables.


@v_args(inline=True)
class _Builder(Transformer[Token, Formula]):
    def biconditional(self, *operands: Formula) -> Formula:
        return Junction("iff", operands)

    def conditional(self, *operands: Formula) -> Formula:
        return Junction("implies", operands)

    def disjunction(self, *operands: Formula) -> Formula:
        return Junction("or", operands)

    def conjunction(self, *operands: Formula) -> Formula:
        return Junction("and", operands)

    def negation(self, operand: Formula) -> Formula:
        return Not(operand)

    def variable(self, name: str) -> Formula:
        return Variable(str(name))

    def link(self, quantifier: str, first: str, second: str) -> Formula:
        return Link("some" if quantifier == "some(" else "none", str(first), str(second))

    def fact(self, *words: Token) -> Formula:
        relation, subject, object = (
            json.loads(word, strict=False) if word.type == "QUOTED" else word.strip()
            for word in words
        )
        return Variable(json.dumps([subject, relation, object]))


@lru_cache(maxsize=4096)
def parse(text: str, slack: int = 0) -> Formula:
    return _read(text, LETTERS, "as in: p and not (q or r)", slack)


def parse_stored(text: str) -> Formula:
    """From a suite, which also asks the negation of a formula that is at the limits."""
    return parse(text, 1)


def parse_statement(text: str) -> Statement:
    advice = 'as in: capital(France, Paris) and not borders(France, "Korea, South")'
    formula = _read(text, FACTS, advice)
    names = {written: f"p{n}" for n, written in enumerate(variables(formula), 1)}
    mentions = {name: Mention(*json.loads(written)) for written, name in names.items()}
    return Statement(rename(formula, names), mentions)


@cache
def _parser(atoms: str) -> Lark:
    return Lark(OPERATORS + atoms, start="formula", parser="lalr", transformer=_Builder())


def _read(text: str, atoms: str, advice: str, slack: int = 0) -> Formula:
    if len(text) > LONGEST:
        raise LfcError(f"The formula has {len(text):,} characters, and the limit is {LONGEST:,}.")
    try:
        formula: Formula = _parser(atoms).parse(text)  # type: ignore[assignment]
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        place = len(text) if ended else error.pos_in_stream or 0
        start = max(0, place - 60)
        shown = "".join(c if c.isprintable() else " " for c in text[start : place + 30])
        raise LfcError(
            f"Cannot read the formula at column {place + 1}. Write it {advice}\n"
            f"  {shown}\n  {'^':>{place - start + 1}}"
        ) from error
    level, size = [formula], 0  # Level by level: recursion is safe only once the depth is known.
    for _ in range(DEEPEST + slack + 1):
        level, size = [part for whole in level for part in parts(whole)], size + len(level)
    if level:
        raise LfcError(f"The formula is nested past the limit of {DEEPEST} levels.")
    if size > MOST_PARTS + slack:
        raise LfcError(f"The formula has {size:,} parts, and the limit is {MOST_PARTS}.")
    if (count := len(variables(formula))) > MOST_ATOMS:
        raise LfcError(f"The formula has {count} atoms, and the limit is {MOST_ATOMS}.")
    return formula
