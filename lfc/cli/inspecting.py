"""The commands that look into saved runs."""

from pathlib import Path

import click

import lfc
from kgload.commands import STORES, Commands, json_option, show
from lfc.cli import options
from lfc.settings import RunTable, StoreName, TableFormat

RUN = "RUN is an id or its last part, a run's folder, or its .zip file. By default, the latest."
run_argument = click.argument("run", required=False)


@click.command(epilog=RUN)
@run_argument
@click.option(
    "-o", "--output", type=options.FILE, default="report.html", show_default=True, help="The file."
)
@click.option(
    "--before",
    metavar="RUN",
    help="A run to set beside it.  [default: the same model's, with or without an adapter]",
)
@json_option
def report(run: str | None, output: Path, before: str | None, as_json: bool) -> None:
    """Write a run's scores and failures as one HTML file that works offline."""
    lfc.report(output, run, before=before)
    show(as_json, {"file": str(output)}, f"Wrote {output}.")


@click.command()
@click.argument("a", required=False)
@click.argument("b", required=False)
@options.tabling
@json_option
def compare(
    a: str | None, b: str | None, format: TableFormat | None, output: Path | None, as_json: bool
) -> None:
    """Show how run B differs from run A, on the checks that both asked.

    By default these are the two latest runs. If only one has an adapter, that one is B.
    """
    from lfc.results.comparison import comparison_data

    options.require_table_file(output, format, as_json)
    found = lfc.compare(a, b)
    options.show_table(found.table(), comparison_data(found), format, output, as_json)


@click.command(epilog=RUN)
@run_argument
@json_option
def annotate(run: str | None, as_json: bool) -> None:
    """Write a run into Neo4j, also one made elsewhere. Doing so again changes nothing."""
    from lfc.results.summary import link_text

    result = lfc.annotate(run)
    text = f"Run {result.id} is in Neo4j.\n\n{link_text(str(result.browser))}"
    show(as_json, {"run": result.id, "browser": result.browser}, text)


@click.command()
@click.option(
    "-o", "--output", type=options.FOLDER, default=".", show_default=True, help="The folder."
)
@json_option
def browser(output: Path, as_json: bool) -> None:
    """Write Neo4j Browser's favourites and style sheet."""
    files = list(map(str, lfc.browser_files(output)))
    text = f"Wrote {' and '.join(files)}. Drop each onto the page of Neo4j Browser."
    show(as_json, {"files": files}, text)


@click.command(epilog=RUN)
@run_argument
@json_option
def repair(run: str | None, as_json: bool) -> None:
    """Find the most probable answers that pass a run's checks."""
    from lfc.results.summary import repair_text

    repaired = lfc.repair(run)
    show(as_json, repaired, repair_text(repaired))


listing = options.Options(
    ("--store", {"type": STORES, "default": "local", "help": "neo4j lists the annotated ones."})
)


@click.group(cls=Commands, invoke_without_command=True)
@listing
@json_option
@click.pass_context
def runs(context: click.Context, store: StoreName, as_json: bool) -> None:
    """List, show, export and remove runs. By itself, it lists them."""
    if context.invoked_subcommand:
        options.refuse_given(["store"], f"Give {{}} after '{context.invoked_subcommand}'.")
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
    else:
        context.forward(list_runs)


@runs.command("list")
@listing
@json_option
def list_runs(store: StoreName, as_json: bool) -> None:
    """List runs, the latest first."""
    from lfc.results.summary import listing_text

    show(as_json, found := lfc.runs(store), listing_text(found))


@runs.command("show", epilog=RUN)
@run_argument
@json_option
def show_saved(run: str | None, as_json: bool) -> None:
    """Show a run's scores, and how it was made."""
    from lfc.results.summary import provenance_text

    show_run(as_json, result := lfc.load(run))
    if not as_json:
        click.echo(f"\n{provenance_text(result.record)}")


@runs.command(epilog=RUN)
@run_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    help="A .zip file for the whole run, or .csv, .jsonl or .parquet for a table.",
)
@click.option("--table", type=options.choice(RunTable), help="[default: answers]")
@json_option
def export(run: str | None, output: Path, table: RunTable | None, as_json: bool) -> None:
    """Write a run to a file."""
    lfc.export_run(output, run, table)
    show(as_json, {"file": str(output)}, f"Wrote {output}.")


@runs.command()
@click.argument("ids", metavar="RUN...", nargs=-1, required=True)
@click.option("--store", type=STORES, help="Only its folder, or only its annotations.")
@json_option
def remove(ids: tuple[str, ...], store: StoreName | None, as_json: bool) -> None:
    """Remove runs, with their annotations in Neo4j."""
    removed = {}
    for id in dict.fromkeys(ids):
        removed[id] = lfc.remove_run(id, store)
        click.echo(f"Removed {id} from {' and '.join(removed[id])}.", err=as_json)
    if as_json:
        show(as_json, removed, "")


def show_run(as_json: bool, result: lfc.Result) -> None:
    from lfc.results.summary import run_data, run_text

    show(as_json, run_data(result), "" if as_json else run_text(result))
