"""Questions about a fact or a path, made from the names of its relations alone."""

from collections.abc import Sequence
from random import Random

from lfc.training.examples import Example, Topic

POSSESSIVES = 0.35
FRAMES = (
    "What is {whole}?",
    "Which is {whole}?",
    "Name {whole}.",
    "Can you tell me {whole}?",
    "What is the name of {whole}?",
    "Complete this: {whole} is",
    "Which {last} does {owner} have?",
    "For {owner}, what is the {last}?",
    "What {last} is linked to {owner}?",
    "Think of {owner}. Give its {last}.",
    "To which {last} does {owner} belong?",
    "{whole}:",
)


def question(subject: str, relation: str) -> str:
    return f"What is the {relation} of {subject}?"


def topic_of(path: Sequence[str]) -> Topic:
    """From the names of a subject, of relations, and of the object that they lead to."""
    (subject, *relations, last, object), rng = path, Random(str(path))

    def of(owner: str, relation: str) -> str:
        # "The creator of X's language" would be another question.
        possessive = owner.startswith(subject) and rng.random() < POSSESSIVES
        return f"{owner}'s {relation}" if possessive else f"the {relation} of {owner}"

    wordings = []
    for frame in FRAMES:
        owner = subject
        for relation in relations:
            owner = of(owner, relation)
        wordings.append(
            Example(frame.format(whole=of(owner, last), owner=owner, last=last), object)
        )
    return Topic(wordings)
