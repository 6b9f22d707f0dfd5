"""The commands that score a model on a graph, and train it to judge one."""

import os
from pathlib import Path
from typing import Any, Literal

import click

import lfc
from kgload.commands import json_option, show
from lfc.cli import options
from lfc.cli.inspecting import show_run
from lfc.cli.options import take
from lfc.settings import Dataset, ModelSettings, StoreName, SuiteSettings, TrainSettings

UNDER = 3  # Errors exit with 1 or 2.
GATE_OPTIONS = ["fail_under", "baseline", "max_drop"]
DRAWN_ALREADY = "A suite is drawn already: give {} to `lfc build`."


@click.command()
@options.retrieval
@options.drawing
@options.asking
@click.option("--suite", type=options.FILE, help="Score a file from `lfc build`; draw no cases.")
@click.option("--dry-run", is_flag=True, help="Show sample prompts and the token total.")
@click.option(
    "--fail-under",
    metavar="[TARGET=]FRACTION",
    multiple=True,
    help=f"Exit with {UNDER} if a smaller fraction of a family's checks is both right and "
    "consistent. TARGET is a family, a metric (accuracy, consistency or joint), or FAMILY:METRIC. "
    "Repeatable.",
)
@click.option("--baseline", metavar="RUN", help=f"Exit with {UNDER} if a family scores below it.")
@click.option(
    "--max-drop",
    metavar="[TARGET=]FRACTION",
    multiple=True,
    help="How far a score may fall below --baseline. Repeatable.  [default: 0]",
)
@json_option
def run(
    store: StoreName,
    suite: Path | None,
    dry_run: bool,
    fail_under: tuple[str, ...],
    baseline: str | None,
    max_drop: tuple[str, ...],
    as_json: bool,
    **chosen: Any,
) -> None:
    """Score a model. With --store neo4j, write the results into the graph.

    With no model given, score the default one before and after fine-tuning.
    """
    model = take(ModelSettings, chosen)
    if suite:
        options.refuse_given(list(chosen), DRAWN_ALREADY)
    source = suite or take(SuiteSettings, dict(chosen))
    if dry_run:
        options.refuse_given(GATE_OPTIONS, "A dry run scores nothing: leave out {}.")
        preview = lfc.dry_run(source, model, store=store)
        from lfc.asking.preview import preview_text

        show(as_json, preview, preview_text(preview))
    elif any(map(options.is_given, GATE_OPTIONS)):
        gate = lfc.Gate(fail_under, baseline=baseline, max_drop=max_drop)
        _show_gated(as_json, source, model, store, gate)
    elif _compares(model, chosen):
        _show_comparison(as_json, source, model, store)
    else:
        _show_gated(as_json, source, model, store, None)


@click.command()
@options.retrieval
@options.drawing
@options.asking.only("--device", "--dtype")
@options.serving
@click.option("--dataset", type=options.choice(Dataset), help="One of the paper's, into a folder.")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "parquet"]),
    default="jsonl",
    help="Of a data set's files.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    help="A .jsonl or .parquet file.",
)
@json_option
def build(
    store: StoreName,
    dataset: Dataset | None,
    format: Literal["jsonl", "parquet"],
    output: Path,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Write a suite, which can be scored with no store. Of the model, it uses the tokenizer.

    --device, --backend, --url and their like are those of --negator.
    """
    model = take(ModelSettings, chosen)
    if dataset:
        suite = take(SuiteSettings, chosen)
        files = lfc.build_dataset(dataset, output, suite, format=format, store=store, model=model)
    else:
        options.refuse_given(
            ["format"], "{} is for --dataset. A suite's format is its file's ending."
        )
        files = {output: lfc.build(output, take(SuiteSettings, chosen), store=store, model=model)}
    data = {"cases": sum(files.values()), "files": {str(path): n for path, n in files.items()}}
    show(as_json, data, "\n".join(f"Wrote {n:,} cases to {path}." for path, n in files.items()))


@click.command()
@click.argument("formula")
@options.retrieval
@options.asking
@json_option
def check(formula: str, store: StoreName, as_json: bool, **chosen: Any) -> None:
    """Ask a model about one formula, by names or ids.

    For example: "capital(France, Paris) and not borders(France, Japan)"
    """
    from lfc.results.verdict import verdict_text

    model = take(ModelSettings, chosen)
    verdict = lfc.check(formula, take(SuiteSettings, chosen), model, store=store)
    show(as_json, verdict, verdict_text(verdict))


@click.command()
@options.retrieval
@options.drawing.only(
    "--define", "--relation", "--entity", "--claims", "--corpus", "--encoder", "--negator"
)
@options.asking.only("--prompt", "--adapter", "--allow-other-base", "--device", "--dtype")
@options.training
@click.option("--suite", type=options.FILE, help="Train on a file from `lfc build`.")
@click.option("-o", "--output", type=options.FOLDER, help="[default: a folder in LFC_HOME]")
@json_option
def train(
    store: StoreName, suite: Path | None, output: Path | None, as_json: bool, **chosen: Any
) -> None:
    """Fine-tune a model on the train split. The same command resumes a run that was stopped.

    With --adapter, go on from one that was trained before, such as bundled.
    """
    model, training = take(ModelSettings, chosen), take(TrainSettings, chosen)
    if suite:
        options.refuse_given(list(chosen), DRAWN_ALREADY)
    source = suite or take(SuiteSettings, chosen | {"seed": training.seed})
    trained = lfc.train(output, source, model, training, store=store)
    from lfc.training.card import training_data, training_text

    if os.environ.get("RANK", "0") == "0":
        arguments = trained.record, trained.folder
        show(as_json, training_data(*arguments), training_text(*arguments))


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER)
@click.option("-o", "--output", required=True, type=options.FILE, help="A .png, .svg or .pdf file.")
def curves(folders: tuple[Path, ...], output: Path) -> None:
    """Plot the curves of one training run, or of several together."""
    lfc.curves(folders, output)
    click.echo(f"Wrote {output}.")


def _compares(model: ModelSettings, chosen: dict[str, Any]) -> bool:
    """Where the bundled adapter would be used as it was trained."""
    other = model.adapter or model.revision or chosen["claims"] or model.prompt != "plain"
    return not (other or options.is_given("model") or model.chosen_backend == "openai")


def _show_comparison(
    as_json: bool, suite: SuiteSettings | Path, model: ModelSettings, store: StoreName
) -> None:
    from lfc.api.measuring import before_and_after
    from lfc.results.summary import comparison_text, run_data

    bare, tuned = before_and_after(suite, model, store)
    text = "" if as_json else comparison_text(bare, tuned)
    show(as_json, run_data(bare) | {"tuned": run_data(tuned)}, text)


def _show_gated(
    as_json: bool,
    suite: SuiteSettings | Path,
    model: ModelSettings,
    store: StoreName,
    gate: lfc.Gate | None,
) -> None:
    try:
        show_run(as_json, lfc.run(suite, model, store=store, gate=gate))
    except lfc.TokenCapError as stopped:
        if stopped.result:
            show_run(as_json, stopped.result)
        raise
    except lfc.GateError as failure:
        show_run(as_json, failure.result)
        click.echo(failure, err=True)
        raise click.exceptions.Exit(UNDER) from None
