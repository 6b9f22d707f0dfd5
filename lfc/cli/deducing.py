"""The commands of closure and editing."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lfc
from kgload.commands import STORES, json_option, show
from lfc.cli import options
from lfc.cli.options import Options, choice, take
from lfc.settings import (
    ONLY_FOR,
    ClosureSettings,
    EditSettings,
    Implications,
    ModelSettings,
    Objective,
    Setting,
    StoreName,
    TopicRecipe,
    TrainSettings,
    Variant,
)

if TYPE_CHECKING:
    from lfc.results.outcome import Outcome

BY_SETTING = "[default: the setting's]"
_option = options.with_defaults(ClosureSettings())
_of_edit = options.with_defaults(EditSettings())

pupil = (
    options.retrieval.only("--model", "--revision", "--trust-remote-code")
    + options.asking.only("--adapter", "--allow-other-base", "--device", "--dtype")
    + options.training.only(
        "--method", "--epochs", "--batch-cases", "--learning-rate", "--rank", "--minutes"
    )
    + options.training.only("--save-seconds", "--low-memory")
    + Options(_option("--seed", "The same seed gives the same samples.", default=0))
)
product = options.training.only("--tasks", "--task-folder", "--task-limit", "--merge") + Options(
    _option("--output", "[default: a folder in LFC_HOME]", "-o", type=options.FOLDER),
    _option("--train/--no-train", "Or only show what follows.", default=True),
    _option(
        "--drop-conflicts", "Drop links that set trusted facts against each other.", is_flag=True
    ),
)
generating = (
    Options(
        _option("--generator", "The model that writes and judges.  [default: --model]"),
        _option(
            "--generator-revision",
            "Its commit or, for a server, a name under which its answers are cached.",
        ),
        _option("--written-seeds", "How many seeds it writes, if unsupervised."),
    )
    + options.serving
)


@click.command()
@click.argument("seeds", required=False, type=options.FILE)
@Options(
    _option(
        "--setting", "[default: supervised with SEEDS, else unsupervised]", type=choice(Setting)
    ),
    _option("--statements", "How many of each kind are written for a claim."),
    _option("--hops", "How often claims lead to further claims. 0 keeps the seeds alone."),
    _option("--implications", BY_SETTING, type=choice(Implications)),
    _option("--check/--no-check", f"Double-check each link.  {BY_SETTING}"),
    _option(
        "--variant", "Also marginals, or true claims ranked above false.", type=choice(Variant)
    ),
    _option("--teach", BY_SETTING, type=choice(Objective)),
    _option(
        "--prompt",
        "Judges a claim: a style, or a TOML file.  [default: the adapter's, else true-false]",
    ),
    _option("--prompts", "A TOML file of your own prompts for writing.", type=options.FILE),
    _option("--recipe", "How to train.", type=choice(TopicRecipe)),
    _option("--store", "neo4j also writes the claims there.", type=STORES, default="local"),
)
@product
@pupil
@generating
@json_option
def closure(
    output: Path | None, store: StoreName, train: bool, as_json: bool, **chosen: Any
) -> None:
    """Deductive Closure Training: write what follows from seeds, judge it, and train on it.

    SEEDS is a file of statements. --backend, --url and their like are the generator's. The same
    command resumes a run that was stopped.
    """
    settings = take(ClosureSettings, chosen)
    model, generator = models_of(chosen)
    training = take(TrainSettings, chosen)
    outcome = lfc.closure(
        output, settings, model, training, generator=generator, store=store, train=train
    )
    _show(as_json, outcome)


@click.command()
@click.argument("edits", type=options.FILE)
@options.retrieval.only("--graph", "--store", "--wording")
@Options(
    _of_edit("--rules", "A table of your own rules.", type=options.FILE),
    _of_edit("--mine/--no-mine", "Find rules in the graph.", default=True),
    _of_edit("--confidence", "The least that a mined rule needs."),
    _of_edit("--hops", "The longest paths through a new fact that are taught, 1 to 4."),
    _of_edit("--paths", "The most of each length, for each new fact."),
    _of_edit("--new-entities", "Take names that the graph lacks as new entities.", is_flag=True),
    _of_edit("--probes", "Unrelated facts that measure what is lost; as many are rehearsed."),
    _of_edit("--recipe", "How to train.", type=choice(TopicRecipe)),
)
@options.asking.only("--prompt")
@product
@pupil
@json_option
def edit(
    edits: Path, output: Path | None, store: StoreName, train: bool, as_json: bool, **chosen: Any
) -> None:
    """Show what changed facts bring with them, and teach it to a model. The graph is not changed.

    EDITS is a table of subject, relation and object. The label false takes a fact away.
    """
    settings, model = take(EditSettings, chosen), take(ModelSettings, chosen)
    training = take(TrainSettings, chosen)
    _show(as_json, lfc.edit(edits, output, settings, model, training, store=store, train=train))


def models_of(chosen: dict[str, Any]) -> tuple[ModelSettings, ModelSettings]:
    """The one that learns, and the one that writes."""
    name = chosen.pop("generator")
    revision = chosen.pop("generator_revision")
    if name is None:
        options.refuse_given(["generator_revision"], "{} has no effect without --generator.")
    served = {key: chosen.pop(key) for key in options.serving.parameters()}
    chosen["cache"] = served.pop("cache")  # Both models are asked questions.
    model = take(ModelSettings, chosen)
    explicit = [*model.explicit_options, *filter(options.is_given, served)]
    backend = served["backend"] or ("openai" if served["url"] else "transformers")
    pupil_only = [key for key in ("device", "dtype") if backend not in ONLY_FOR[key]]
    if backend == "openai" and not served["tokenizer"]:
        pupil_only.append("trust_remote_code")
    if name is not None:
        served |= {"model": name, "revision": revision}
        pupil_only += ["adapter", "allow_other_base"]
    served |= {key: getattr(ModelSettings, key) for key in pupil_only}
    explicit_options = tuple(key for key in explicit if key not in pupil_only)
    return model, replace(model, **served, explicit_options=explicit_options)


def _show(as_json: bool, outcome: Outcome) -> None:
    from lfc.results.outcome import outcome_data, outcome_text

    show(as_json, outcome_data(outcome) if as_json else None, outcome_text(outcome))
