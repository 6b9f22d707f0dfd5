"""The command line's options, in the groups that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from kgload.commands import STORES, show
from lfc.settings import (
    DEFAULT_CASES,
    DEFAULT_CONCURRENCY,
    DEFAULT_MODEL,
    PROMPTS,
    BackendName,
    Dtype,
    Method,
    Negatives,
    Quantization,
    RecipeName,
    Retriever,
    Settings,
    Split,
    SuiteSettings,
    TableFormat,
    TrainSettings,
    format_option,
)

if TYPE_CHECKING:
    from lfc.results.tables import Table

type Command = Callable[..., None]
type Option = tuple[str, dict[str, Any]]
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


class Options:
    """Decorates a command with them."""

    def __init__(self, *options: Option) -> None:
        self._options = options

    def __call__(self, command: Command) -> Command:
        for name, settings in reversed(self._options):
            command = click.option(*name.split(), **settings)(command)
        return command

    def __add__(self, other: Options) -> Options:
        return Options(*self._options, *other._options)

    def parameters(self) -> list[str]:
        return [_key(name) for name, _ in self._options]

    def only(self, *kept: str) -> Options:
        return Options(*(option for option in self._options if option[0] in kept))


def with_defaults(*of: object) -> Callable[..., Option]:
    """Makes options that have the default of the setting of their name, if it has one."""
    defaults = {name: value for settings in of for name, value in vars(settings).items()}

    def option(name: str, help: str, *short: str, **settings: Any) -> Option:
        shown = "[default" not in help
        usual = {"help": help, "show_default": shown, "default": defaults.get(_key(name))}
        return " ".join([name, *short]), usual | settings

    return option


def _key(name: str) -> str:
    return name.partition("/")[0].removeprefix("--").replace("-", "_")


def take[T: Settings](kind: type[T], chosen: dict[str, Any]) -> T:
    """Remove the fields of `kind` from `chosen`, and build it from those on the command line."""
    values = {name: chosen.pop(name) for name in chosen.keys() & kind.__dataclass_fields__}
    explicit = {name: value for name, value in values.items() if is_given(name)}
    return kind(**explicit, explicit_options=tuple(explicit))


def names(_: object, __: object, text: str | None) -> tuple[str, ...] | None:
    return None if text is None else tuple(text.replace(",", " ").split())


def choice(literal: object) -> click.Choice[str]:
    return click.Choice(get_args(literal))


def is_given(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source not in (None, ParameterSource.DEFAULT)


def refuse_given(parameters: list[str], reason: str) -> None:
    """For options that would have no effect."""
    for name in parameters:
        if is_given(name):
            raise click.UsageError(reason.format(format_option(name)))


def require_table_file(output: Path | None, format: TableFormat | None, as_json: bool) -> None:
    """Before the work is done."""
    from kgload.files import validate_output_path
    from lfc.output_kinds import RESULT_TABLE
    from lfc.results.tables import format_of

    if output:
        validate_output_path(output, RESULT_TABLE)
        if not format:
            format_of(output)
    elif as_json:
        refuse_given(["format"], "{} has no effect: with --json, it is only for --output.")


def show_table(
    table: Table, data: object, format: TableFormat | None, output: Path | None, as_json: bool
) -> None:
    if output:
        table.write(output, format)
    show(as_json, data, table.text("text" if output else format or "text"))


_option = with_defaults(TrainSettings(), SuiteSettings())
tabling = Options(
    _option(
        "--format", "[default: by the ending of --output, else text]", type=choice(TableFormat)
    ),
    _option("--output", "Also write the table to a .md, .csv, .tex or .txt file.", "-o", type=FILE),
)
retrieval = Options(
    _option("--graph", "[default: the last import, else the bundled example]"),
    _option("--store", "Where the graph is read.", type=STORES, default="local"),
    _option("--model", "A Hugging Face id or a folder.", default=DEFAULT_MODEL),
    _option(
        "--revision",
        "The model's branch, tag or commit. For a server, a name under which its answers are "
        "cached.",
    ),
    _option(
        "--trust-remote-code",
        "Run the code that comes with the model.",
        is_flag=True,
        default=False,
    ),
    _option("--retriever", "Those with embeddings need `kgload embed`.", type=choice(Retriever)),
    _option("--hops", "How far from a fact to retrieve, 1 to 3."),
    _option("--context-tokens", "The budget of a context."),
    _option("--wording", "A table of relations and how to word them.", type=FILE),
    _option("--seed", "The same seed gives the same suite."),
)
drawing = Options(
    _option(
        "--families",
        "Or all, or any of and-or, or-and, commutative, associative, distributive, de-morgan, "
        "syllogism, first-order and random.",
        default=",".join(SuiteSettings().families),
        callback=names,
    ),
    _option("--define", "Add a family, as in 'if: a implies b == not a or b'.", multiple=True),
    _option("--negatives", "Hard false facts recombine the context.", type=choice(Negatives)),
    _option(
        "--cases", f"How many contexts.  [default: {DEFAULT_CASES}, or a whole file]", type=int
    ),
    _option("--split", "Which subjects' facts are asked.", type=choice(Split)),
    _option("--relation", "Test this relation, by id or name. Repeatable.", multiple=True),
    _option("--entity", "Test this entity, by id or name. Repeatable.", multiple=True),
    _option("--facts", "Test a file of your own triples or formulas.", type=FILE),
    _option("--claims", "Test a file of claims in running text, with no graph.", type=FILE),
    _option("--corpus", "Passages to retrieve from for --claims.", type=FILE),
    _option("--encoder", "The model that embeds --corpus."),
    _option(
        "--negator", "A model that writes the negations that --claims lacks, on the same backend."
    ),
)
asking = Options(
    _option(
        "--prompt",
        f"{', '.join(PROMPTS)} or a TOML file of your own.  [default: the adapter's, else plain]",
    ),
    _option("--backend", "[default: transformers, or openai with --url]", type=choice(BackendName)),
    _option("--adapter", "A peft adapter's folder or Hugging Face id, or bundled."),
    _option(
        "--allow-other-base",
        "Apply --adapter to a model that it was not trained on.",
        is_flag=True,
        default=False,
    ),
    _option("--device", "Such as cuda:1, cpu or auto.  [default: cuda, else mps, else cpu]"),
    _option("--dtype", "[default: the device's fastest]", type=choice(Dtype)),
    _option("--quantization", "Load smaller weights.", type=choice(Quantization)),
    _option("--label", "The label of a classifier that means true."),
    _option("--tensor-parallel", "GPUs that vLLM splits the model over.", type=int),
    _option("--workers", "Copies of the model, on this machine or at RAY_ADDRESS.", type=int),
    _option("--url", "An OpenAI-compatible server. Its key is read from LFC_API_KEY."),
    _option("--tokenizer", "Counts tokens for a server's model.  [default: the default model's]"),
    _option("--concurrency", f"Requests at once.  [default: {DEFAULT_CONCURRENCY}]", type=int),
    _option("--requests-per-minute", "The most that the server gets.", type=float),
    _option("--token-cap", "Stop before the server has counted more tokens.", type=int),
    ("--cache/--no-cache", {"default": True, "help": "Keep answers, and use those kept."}),
)
serving = asking.only(
    *("--backend", "--quantization", "--tensor-parallel", "--workers", "--url", "--tokenizer"),
    *("--concurrency", "--requests-per-minute", "--token-cap", "--cache/--no-cache"),
)
training = Options(
    _option("--recipe", "How to train.", type=choice(RecipeName)),
    _option("--method", "qlora keeps the model in 4 bits.", type=choice(Method)),
    _option("--families", "What to teach.  [default: the recipe's]", default=None, callback=names),
    _option("--cases", "How many contexts to draw.  [default: the recipe's]", type=int),
    _option("--epochs", "[default: the recipe's]", type=int),
    _option("--batch-cases", "In a step, for each process.  [default: the recipe's]", type=int),
    _option("--learning-rate", "[default: the recipe's]", type=float),
    _option("--rank", "Of the adapter.  [default: 16]", type=int),
    _option("--minutes", "Pass over steps so as to learn for no longer.", type=float),
    _option("--valid", "A suite that chooses the checkpoint.", type=FILE),
    _option("--valid-cases", "How many cases of a suite an evaluation scores."),
    _option(
        "--watch", "A suite to score too, for the curves. Repeatable.", type=FILE, multiple=True
    ),
    _option("--evaluations", "How many.  [default: 4, or one an epoch]", type=int),
    _option("--tasks", "Of lm-evaluation-harness, run at each epoch.", default="", callback=names),
    _option("--task-folder", "Has tasks of your own.", type=FOLDER),
    _option("--task-limit", "The most examples of a task.", type=int),
    _option("--save-seconds", "Between checkpoints.", type=float),
    _option("--low-memory", "Compute layers again for their gradients.", is_flag=True),
    _option("--merge", "Also export a whole model, into merged/.", is_flag=True),
)
