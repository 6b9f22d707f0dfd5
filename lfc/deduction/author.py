"""All that closure asks of a model."""

import math
import re
from collections.abc import Sequence
from random import Random

from lfc.asking.asker import Consultant
from lfc.deduction.claims import plain, says
from lfc.deduction.prompts import TEMPERATURE, FewShot
from lfc.models.task import Task
from lfc.models.template import Prompt, Template

SEED_TEMPERATURE = 0.9
SEEDS_A_LIST, SEED_TRIES = 3, 4
FIELDS = (
    *("actors", "animals", "athletes", "birds", "books", "buildings", "cars", "cities"),
    *("companies", "countries", "diseases", "drinks", "films", "food", "history", "holidays"),
    *("inventions", "islands", "languages", "mountains", "music", "myths", "painters", "planets"),
    *("plants", "politicians", "religions", "rivers", "scientists", "sports", "tools", "wars"),
)
TOKENS_A_SENTENCE = 40
ITEM = re.compile(r"\s*\d+[.)]\s+(.+)")


class Author:
    def __init__(
        self, model: Consultant, prompts: dict[str, FewShot], judging: Template, seed: int
    ) -> None:
        self._model, self._prompts, self._judging, self._seed = model, prompts, judging, seed

    def seeds(self, count: int) -> list[str]:
        """Fewer, if the model keeps repeating itself."""
        found: dict[str, str] = {}
        lists = math.ceil(count / SEEDS_A_LIST)
        fields = Random(self._seed).sample(FIELDS, min(len(FIELDS), lists))
        for turn in range(SEED_TRIES * math.ceil(lists / len(fields))):
            if len(found) < count:
                written = self.lists("seeds", fields, SEEDS_A_LIST, SEED_TEMPERATURE, turn)
                found |= {plain(text): text for some in written for text in some}
        return list(found.values())[:count]

    def lists(
        self,
        name: str,
        statements: Sequence[str],
        length: int,
        temperature: float = TEMPERATURE,
        turn: int = 0,
    ) -> list[list[str]]:
        """Without what is cut short, or is copied from the prompt's examples."""
        prompt, stop = self._prompts[name], f"{length + 1}. "
        task = prompt.task(length * TOKENS_A_SENTENCE, stop, temperature, self._seed + turn)
        replies = self._model.texts(statements, task, f"Writing by the prompt '{name}'")
        shown = set(map(plain, re.findall(r"(?m)^\w+[.:] (.+)", prompt.template)))
        return [
            [item for item in _items(prompt.start, reply)[:length] if plain(item) not in shown]
            for reply in replies
        ]

    def correlative(self, claims: Sequence[str], length: int) -> list[list[str]]:
        known = self.lists("related", claims, length)
        pairs = zip(claims, known, strict=True)
        return self.lists("correlative", [f"{c}\nKnown: {' '.join(k)}" for c, k in pairs], length)

    def checked(self, kind: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[bool, str]]:
        """Whether each link holds, and why. The answer is weighed, so none is unreadable."""
        prompt, title = self._prompts[f"check-{kind}"], f"Double-checking what {kind} what"
        asked = [f"A: {one}\nB: {other}" for one, other in pairs]
        task = prompt.task(TOKENS_A_SENTENCE, temperature=TEMPERATURE, seed=self._seed)
        reasons = self._model.texts(asked, task, title)
        reasoned = [
            Prompt("", f"{pair}\n{prompt.start} {reason}\nAnswer Yes or No.")
            for pair, reason in zip(asked, reasons, strict=True)
        ]
        replies = self._model.replies(reasoned, Task.judging(Template(prompt.template)), title)
        return [((r.probability or 0) > 0.5, why) for r, why in zip(replies, reasons, strict=True)]

    def probabilities(self, claims: Sequence[str]) -> list[float | None]:
        """Return the probability that each claim is true, or None for an unreadable reply."""
        prompts = [Prompt("", claim) for claim in claims]
        replies = self._model.replies(prompts, Task.judging(self._judging), "Scoring claims")
        return [reply.probability for reply in replies]

    def questions(self, claims: Sequence[str]) -> list[tuple[str, str] | None]:
        """None unless the answer is in the claim, and not in the question already."""
        task = self._prompts["question"].task(
            2 * TOKENS_A_SENTENCE, "Sentence:", TEMPERATURE, self._seed
        )
        replies = self._model.texts(claims, task, "Turning claims into questions")
        found = (re.match(r"(.+?\?)\s*Answer: *(.*\w.*)", reply) for reply in replies)
        return [
            (pair[1], pair[2].strip())
            if pair and says(claim, pair[2]) and not says(pair[1], pair[2])
            else None
            for claim, pair in zip(claims, found, strict=True)
        ]


def _items(start: str, reply: str) -> list[str]:
    """A list, to its first other line. A server's model may repeat the start, or lead up to it."""
    lines = [line for line in reply.splitlines() if line.strip()]
    if not any(line.lstrip().startswith("1. ") for line in lines[:2]):
        lines[:1] = [f"{start} {line}" for line in lines[:1]]
    items: list[str] = []
    for line in lines:
        if item := ITEM.fullmatch(line):
            items.append(" ".join(item[1].split()))
        elif items:
            break
    if items and not re.search(r"[.!?。]\W*$", items[-1]):
        items.pop()
    return [item for item in items if plain(item)]
