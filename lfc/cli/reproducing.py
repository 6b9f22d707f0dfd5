"""The command that runs the two papers' experiments."""

from pathlib import Path
from typing import Any

import click

import lfc
from kgload.commands import json_option, show
from lfc.cli import options
from lfc.cli.deducing import generating, models_of, pupil
from lfc.cli.options import Options, choice, names, take
from lfc.settings import (
    EXPERIMENTS,
    STUDIES,
    ReproduceSettings,
    TableFormat,
    TopicRecipe,
    TrainSettings,
)

_option = options.with_defaults(ReproduceSettings())


def _sizes(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    return [click.INT(word, option, context) for word in names(context, option, text) or ()]


def _list(name: str, help: str, callback: object = names) -> options.Option:
    return _option(name, help, default="", callback=callback)


@click.command()
@click.argument("experiment", type=click.Choice(EXPERIMENTS), metavar="EXPERIMENT")
@Options(
    _option("--cases", "How many claims, cases or facts a row has."),
    _list("--methods", "Or all.  [default: all but ablations and variants]"),
    _list("--tasks", "[default: all, but for mquake's cf]"),
    _list("--edits", "Cases that mquake edits at once, as in 20,100.  [default: all]", _sizes),
    _option("--graph", "An imported graph to run a table on, in place of the paper's."),
    _option("--split", "valid is for tuning.", type=click.Choice(["valid", "test"])),
    _option(
        "--recipe",
        "For a table, quick is lfc train's default.  [default: paper for creak, else quick]",
        type=choice(TopicRecipe),
    ),
    _option("--estimate", "Only say how long it would take.", is_flag=True, default=False),
)
@options.asking.only("--prompt", "--label")
@pupil
@options.training.only("--evaluations", "--valid-cases")
@generating
@options.tabling
@json_option
def reproduce(
    experiment: str,
    estimate: bool,
    format: TableFormat | None,
    output: Path | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Run an experiment of either paper, and set the published figures beside the measured ones.

    \b
    Logical Consistency of Large Language Models in Fact-Checking:
      table-1, -3, -11, -19, -21   Before and after fine-tuning, and by instruction
      table-2, -13, -20            Formulas and laws that were not trained on
      table-6, -7                  The time to train, and to check a fact
      table-8, -9, -10             No context, a short one, and other retrievers
      table-12                     Prompt styles
      table-14, -15, -16           De Morgan's laws, syllogisms and quantifiers
      table-17                     Claims in running text
      table-18, -22, -23, -24      Beside MiniCheck and GPT-4o
      consistency                  All of these but the times
    Deductive Closure Training:
      creak, mquake, reversal      Its tables 1 and 2, 3, and 4

    It first estimates its time. The same command resumes one that was stopped. For a table,
    --adapter stands for the fine-tuning.
    """
    if estimate:
        options.refuse_given(["format", "output"], "{} has no effect: --estimate makes no table.")
    options.require_table_file(output, format, as_json)
    if experiment not in STUDIES:
        options.refuse_given(["generator"], f"{{}} is for {', '.join(STUDIES)}.")
    settings = take(ReproduceSettings, chosen)
    model, generator = models_of(chosen)
    arguments = experiment, settings, model, take(TrainSettings, chosen)
    data = {"experiment": experiment, "model": model.model}
    if estimate:
        from lfc.experiments.pace import duration_text

        seconds = lfc.estimate(*arguments, generator=generator)
        show(as_json, data | {"seconds": seconds}, f"It would take {duration_text(seconds)}.")
        return
    rows = lfc.reproduce(*arguments, generator=generator)
    from lfc.experiments.rows import rows_data, rows_table

    options.show_table(rows_table(rows), data | {"rows": rows_data(rows)}, format, output, as_json)
