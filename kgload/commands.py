"""What the two command lines share. It imports little, so that --help is quick."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from kgload.errors import LfcError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STORES = click.Choice(["local", "neo4j"])
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")


class Commands(click.Group):
    """Turns failures that a user can mend into one message and a non-zero exit."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LfcError, OSError) as error:
            raise click.ClickException(str(error)) from error

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, command_args = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _reject_repeated_options(click.Context(command, ctx, name), command_args)
        return name, command, command_args


def _reject_repeated_options(context: click.Context, args: list[str]) -> None:
    """Click keeps only the last value of an option that is not declared with `multiple`."""
    context.resilient_parsing = True  # The command's own parse reports syntax errors.
    _, _, parameters = context.command.make_parser(context).parse_args(list(args))
    for option, count in Counter(parameters).items():
        if count == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if option.secondary_opts or not option.is_flag:
            names = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{names} takes one value, but is given {count} times.", context)


def show(as_json: bool, data: object, text: str) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(data)) if as_json else text)


def table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """Aligned columns; those in `right` hold numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = [">" if column in right else "<" for column in range(len(widths))]
    layout = "  ".join(f"{{:{align}{width}}}" for align, width in zip(aligns, widths, strict=True))
    return "\n".join(layout.format(*row).rstrip() for row in rows)
