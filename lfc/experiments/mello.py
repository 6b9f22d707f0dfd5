"""MeLLo (Zhong et al., 2023): each step's guess is set against a retrieved edit."""

from collections.abc import Sequence

from msgspec import structs

from kgload.commands import DEFAULT_ENCODER
from kgload.vectors.encoder import Encoder
from lfc.asking.asker import Consultant
from lfc.experiments.study import PROMPTS

MOST_STEPS, TOKENS_A_LINE = 5, 32


def mello(questions: Sequence[str], edits: Sequence[str], model: Consultant) -> list[str]:
    """If the model never says that it is done, its last step's answer counts."""
    encoder = Encoder(DEFAULT_ENCODER)
    memory, notes, answers = (
        encoder.encode(edits),
        dict(enumerate(questions)),
        [""] * len(questions),
    )

    def next_lines(start: str) -> dict[int, str]:
        task = structs.replace(PROMPTS["mello"], start=start).task(TOKENS_A_LINE)
        lines = dict(zip(notes, model.texts(notes.values(), task, "MeLLo"), strict=True))
        for number, line in lines.items():
            notes[number] += f"\n{start} {line}"
        return lines

    for _ in range(MOST_STEPS):
        steps = next_lines("Next:")
        for number, step in steps.items():
            if step.lower().startswith("answer"):
                answers[number] = step[len("answer") :].strip(": ")
                del notes[number]
        if not notes:
            break
        next_lines("Guess:")
        asked = encoder.encode([steps[number].removeprefix("ask ") for number in notes])
        for number, nearest in zip(notes, (asked @ memory.T).argmax(1), strict=True):
            notes[number] += f"\nRetrieved: {edits[nearest]}"
        for number, line in next_lines("So:").items():
            answers[number] = line
    return answers
