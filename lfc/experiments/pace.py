"""How long an experiment will take: its work in tokens, at a pace that is timed beforehand."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from lfc.asking.asker import Consultant
from lfc.experiments.rows import Row
from lfc.models.task import Decoding, Task
from lfc.models.template import Prompt, load_template
from lfc.settings import ModelSettings, TrainSettings
from lfc.training.recipes import Recipe

PROMPTS, LINES, LINE_TOKENS, REPLY_TOKENS = 16, 30, 12, 6
READS_A_LESSON = 2  # A token's gradient costs about as much again as reading it.
DECODINGS_A_STEP = 5  # Both are bound by going through all weights, whatever the batch.


@dataclass(frozen=True)
class Work:
    read: float = 0
    written: float = 0
    taught: float = 0
    steps: float = 0
    loads: float = 0
    most_seconds: float | None = None  # Of the teaching.

    @classmethod
    def of_asking(cls, model: ModelSettings, context: float, questions: float, each: float) -> Work:
        """A server reads the context anew for each question."""
        contexts = questions if model.chosen_backend == "openai" else 1
        return cls(read=contexts * context + questions * each)

    @classmethod
    def of_course(
        cls, recipe: Recipe, lessons: float, each: float, training: TrainSettings
    ) -> Work:
        shown, limit = lessons * recipe.epochs, training.minutes and 60 * training.minutes
        return cls(
            taught=shown * each, steps=shown / recipe.batch_cases, loads=1, most_seconds=limit
        )


type Jobs = list[tuple[ModelSettings, Work]]


class Planned(NamedTuple):
    """An experiment whose options and data have been checked. Taking its rows runs it."""

    jobs: Jobs
    rows: Iterator[Row]


class Pace(NamedTuple):
    """Seconds for each."""

    read: float
    written: float
    load: float

    def seconds(self, work: Work) -> float:
        teaching = work.taught * READS_A_LESSON * self.read
        teaching += work.steps * DECODINGS_A_STEP * PROMPTS * self.written
        asking = work.read * self.read + work.written * self.written + work.loads * self.load
        return asking + min(teaching, work.most_seconds or teaching)


def seconds_for(jobs: Jobs) -> float:
    by_model = defaultdict(list)
    for model, work in jobs:
        by_model[model].append(work)
    return sum(sum(map(_timed(model, some).seconds, some)) for model, some in by_model.items())


def duration_text(seconds: float) -> str:
    for unit, size in ("days", 86_400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return "under 2 minutes"


def _timed(settings: ModelSettings, works: Iterable[Work]) -> Pace:
    def seconds(part: str, prompts: list[Prompt], task: Task) -> float:
        start = time.monotonic()
        model.replies(prompts, task, f"Timing how the model {part}")
        return time.monotonic() - start

    lines = [f"Mill {n} | lies beside | River {n}" for n in range(LINES)]
    judging = Task.judging(load_template("plain"))
    counting = Task.writing(Decoding(most_tokens=REPLY_TOKENS, start="1, 2, 3, 4,"))
    with closing(Consultant(replace(settings, cache=False))) as model:
        model.asker(judging)  # This imports its libraries, which happens only once.
        load = seconds("starts", [Prompt("", lines[0])], judging)
        read = seconds(
            "reads", [Prompt("\n".join(lines), line) for line in lines[:PROMPTS]], judging
        )
        read /= Work.of_asking(settings, LINES * LINE_TOKENS, PROMPTS, LINE_TOKENS + 5).read
        written = 0.0
        if any(work.written or work.steps for work in works):
            written = seconds(
                "writes", [Prompt("", f"Count to {n}0.") for n in range(PROMPTS)], counting
            )
    # Each prompt's own few tokens are read before any is written.
    return Pace(
        read, max(written / PROMPTS - 15 * read, written / PROMPTS / 4) / REPLY_TOKENS, load
    )
