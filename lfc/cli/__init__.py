"""The `lfc` command. Each command imports what it needs, so that --help is quick."""

import click

from kgload.commands import Commands
from lfc.cli.deducing import closure, edit
from lfc.cli.inspecting import annotate, browser, compare, repair, report, runs
from lfc.cli.measuring import build, check, curves, run, train
from lfc.cli.reproducing import reproduce

MEASURING = [build, check, curves, run, train]
INSPECTING = [annotate, browser, compare, repair, report, runs]


@click.group(cls=Commands, commands=[*MEASURING, *INSPECTING, closure, edit, reproduce])
@click.version_option(package_name="lfc")
def main() -> None:
    """Measure whether a language model answers logically about a knowledge graph, and train it."""
