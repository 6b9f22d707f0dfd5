"""Plots of training runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from kgload.errors import LfcError
from kgload.files import replacing
from lfc.training.record import Evaluation, Training

SUFFIXES = (".png", ".svg", ".pdf")
COLUMNS = 2
type Curves = dict[str, dict[str, list[tuple[float, float]]]]  # By panel, then by line.


def curves_of(runs: Mapping[str, Training]) -> Curves:
    """One run has a line for each family. Several have a line each, of their families' mean."""
    curves: Curves = defaultdict(lambda: defaultdict(list))
    for name, record in runs.items():
        for evaluation in record.evaluations:
            epoch = evaluation.after.cases / record.setup["cases"]
            for panel, family, value in _points(evaluation, by_family=len(runs) == 1):
                curves[panel][family or name].append((epoch, value))
    return curves


def plot(runs: Mapping[str, Training], path: Path) -> None:
    if path.suffix not in SUFFIXES:
        raise LfcError(f"Give {path} one of the endings {', '.join(SUFFIXES)}.")
    curves = curves_of(runs)
    if not curves:
        raise LfcError("There is nothing to plot yet. Wait for the run's first evaluation.")
    lines = list(dict.fromkeys(line for panel in curves.values() for line in panel))
    palette = matplotlib.colormaps["tab10" if len(lines) <= 10 else "tab20"]
    rows, drawn = math.ceil(len(curves) / COLUMNS), {}
    with matplotlib.rc_context({"text.parse_math": False}), replacing(path) as file:
        figure = Figure(figsize=(11, 3.2 * rows), layout="constrained")
        for number, (title, panel) in enumerate(curves.items(), 1):
            axes = figure.add_subplot(rows, COLUMNS, number, title=title, xlabel="epochs")
            for line, points in panel.items():
                color = palette(lines.index(line) % palette.N)
                (drawn[line],) = axes.plot(*zip(*points, strict=True), ".-", color=color)
                if points[0][0] == 0:  # Before training.
                    axes.axhline(points[0][1], color=color, linestyle="--", linewidth=0.6)
        figure.legend(list(drawn.values()), list(drawn), loc="outside right upper")
        figure.savefig(file, format=path.suffix[1:])


def _points(evaluation: Evaluation, by_family: bool) -> Iterator[tuple[str, str, float]]:
    for suite, scores in [("validation", evaluation.valid), *evaluation.watched.items()]:
        for rate in ("accuracy", "consistency") if scores.cases else ():
            for family, rates in (scores.families if by_family else {"": scores}).items():
                yield f"{suite}: {rate}", family, getattr(rates, rate)
    if evaluation.valid.cases:
        yield "validation: loss", "", evaluation.valid.loss
    if evaluation.train_loss is not None:
        yield "training: loss", "", evaluation.train_loss
    for task, value in evaluation.tasks.items():
        yield task, "", value
