"""Scoring the model as it stands, with the metrics of `lfc run`."""

import math
import sys
from statistics import fmean

import torch

from lfc.asking.cases import prompts_of
from lfc.results.answers import Answers
from lfc.results.metrics import Baseline, measure
from lfc.suite.case import Case
from lfc.training.record import Scores
from lfc.training.student import Student
from lfc.training.team import Team


@torch.no_grad()
def scores_on(cases: list[Case], student: Student, team: Team) -> Scores:
    if not cases:
        return Scores(0, 0, {})
    mine = range(team.place, len(cases), team.size)
    found = dict(team.gathered([(n, student.replies(prompts_of(cases[n]))) for n in mine]))
    likelihoods = (
        (reply.mass or 0) * (chance if question.label else 1 - chance)
        for number, case in enumerate(cases)
        for question, reply in zip(case.questions, found[number], strict=True)
        if question.label is not None and (chance := reply.probability) is not None
    )
    metrics = measure((case, Answers.of(found[number])) for number, case in enumerate(cases))
    return Scores(
        len(cases),
        fmean(-math.log(max(likelihood, sys.float_info.epsilon)) for likelihood in likelihoods),
        {name: Baseline(f.accuracy, f.consistency) for name, f in metrics.families.items()},
    )
