"""Rewrites docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from kgload.cli import main as kgload
from lfc.cli import main as lfc

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
WIDTH = 110


def sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=WIDTH, max_content_width=WIDTH)
    yield f"{'###' if parent else '##'} {context.command_path}"
    yield f"```text\n{command.get_help(context)}\n```"
    for inner_name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from sections(inner, inner_name, context)


def reference() -> str:
    intro = "`scripts/command_reference.py` writes this page from `--help`."
    parts = ["# Commands", intro, *sections(kgload, "kgload", None), *sections(lfc, "lfc", None)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
