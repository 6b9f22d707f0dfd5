"""Asking a model the questions of a suite."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec import structs

from lfc.asking.asker import asking
from lfc.asking.resume import resumable_run
from lfc.backends.base import TokenCapError
from lfc.models.digest import file_digest
from lfc.models.task import Task
from lfc.models.template import Prompt, Template
from lfc.results.answers import Answered, Answers
from lfc.results.runs import ModelRecord, Run, RunFolder
from lfc.settings import ModelSettings
from lfc.suite.case import Case
from lfc.suite.file import read_suite, write_suite


def prompts_of(case: Case) -> list[Prompt]:
    context = "\n".join(case.context)
    return [Prompt(context, question.text) for question in case.questions]


@dataclass
class Extent:
    """Of the cases that have passed through `noting`."""

    cases: int = 0
    questions: int = 0
    longest: Case | None = None
    _most_text: int = 0

    def noting(self, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            self.cases += 1
            self.questions += len(case.questions)
            text = sum(map(len, case.context)) + max(len(q.text) for q in case.questions)
            if text >= self._most_text:
                self.longest, self._most_text = case, text
            yield case


def answer_suite(
    folder: RunFolder, cases: Iterable[Case], model: ModelSettings, template: Template
) -> Run:
    """If a token cap stops it, the run is of the cases that were answered whole."""
    extent, stopped = Extent(), None
    write_suite(extent.noting(cases), folder.suite)
    assert extent.longest
    task = Task.judging(template)
    with resumable_run(file_digest(folder.suite), task) as run, asking(model, task) as asker:
        try:
            groups = map(prompts_of, read_suite(folder.suite))
            asker.ask(groups, extent.questions, prompts_of(extent.longest))
        except TokenCapError as error:
            stopped = error
            run.is_interrupted = True

        def answered() -> Iterator[Answered]:
            for case in read_suite(folder.suite):
                if len(replies := asker.replies(prompts_of(case))) == len(case.questions):
                    yield case, Answers.of(replies)

        if stopped:
            if not next(answered(), None):
                raise stopped
            write_suite((case for case, _ in answered()), folder.suite)
        backend = asker.backend
        identity = structs.asdict(backend.identity)
        record = ModelRecord(**identity, prompt=template, frame=backend.frame(task))
        return folder.finish(record, answered(), asker.asked, backend.usage, extent.cases)
