"""Whether a model's probabilities mean what they say."""

from dataclasses import dataclass

from lfc.results.answers import Answers
from lfc.suite.case import Case

BINS = 10


@dataclass
class Bin:
    answers: int = 0
    believed: float = 0  # The sum of the probabilities of Yes.
    true: int = 0


class Calibration:
    """An answer that was read from text has no probability, and is left out."""

    def __init__(self) -> None:
        self._bins = [Bin() for _ in range(BINS)]
        self._squares = 0.0
        self.answers = 0

    def add(self, case: Case, answers: Answers) -> None:
        for n, (question, p) in enumerate(zip(case.questions, answers.probabilities, strict=True)):
            if p is not None and answers.reply(n) is None and question.label is not None:
                bin = self._bins[min(int(p * BINS), BINS - 1)]
                bin.answers += 1
                bin.believed += p
                bin.true += question.label
                self._squares += (p - question.label) ** 2
                self.answers += 1

    @property
    def bins(self) -> list[Bin]:
        return [bin for bin in self._bins if bin.answers]

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return sum(abs(bin.believed - bin.true) for bin in self._bins) / self.answers

    @property
    def brier(self) -> float:
        return self._squares / self.answers
