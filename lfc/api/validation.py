"""Options that a function would ignore are rejected here, for the CLI and for Python alike."""

from pathlib import Path

from kgload.errors import LfcError
from lfc.deduction.plan import Plan
from lfc.settings import (
    ClosureSettings,
    EditSettings,
    File,
    ModelSettings,
    StoreName,
    SuiteSettings,
    TrainSettings,
)

TOKENIZER_OPTIONS = "model", "revision", "trust_remote_code"
RETRIEVAL_OPTIONS = "graph", "retriever", "hops", "context_tokens", "wording", "seed"
NO_TRAINING = "nothing is trained with --no-train or --setting inference"


def validate_retrieval(suite: SuiteSettings) -> None:
    if suite.retriever == "none":
        suite.reject_options(
            ["hops", "context_tokens", "corpus"], "--retriever none gives no context"
        )
    if suite.retriever == "embeddings":
        suite.reject_options(["hops"], "--retriever embeddings searches the whole graph")


def validate_drawing(suite: SuiteSettings) -> None:
    """Validate `suite` for `build`, `run` and `dry_run`."""
    validate_retrieval(suite)
    if suite.claims and not suite.cases:
        suite.reject_options(["seed"], "without --cases, every claim is asked in the file's order")


def validate_build_model(suite: SuiteSettings, model: ModelSettings) -> None:
    """A Python caller may pass the settings that it will score with, so only flags are checked."""
    if not suite.negator:
        unused = (name for name in model.explicit_options if name not in TOKENIZER_OPTIONS)
        model.reject_options(unused, "`lfc build` runs no model without --negator")


def validate_model(model: ModelSettings, counts_tokens: bool = False) -> None:
    """`counts_tokens` is whether the caller budgets contexts or estimates their length."""
    if not model.adapter:
        model.reject_options(["allow_other_base"], "no --adapter is given")
    if model.chosen_backend == "openai" and not counts_tokens:
        model.reject_options(
            ["tokenizer", "trust_remote_code"],
            "a server's model needs a local tokenizer only to budget new contexts",
        )


def validate_run(suite: SuiteSettings | File, model: ModelSettings, store: StoreName) -> None:
    """Validate what `run` and `dry_run` share."""
    if not isinstance(suite, SuiteSettings):
        return
    validate_drawing(suite)
    if suite.claims and store == "neo4j":
        raise LfcError(
            "Claims are about no graph, so there is none to annotate. Use --store local."
        )
    if suite.negator and model.token_cap:
        raise LfcError(
            "--token-cap cannot limit --negator and the scoring together. Write the suite with "
            "`lfc build --negator` and a cap of its own, then give it as --suite."
        )


def validate_store_is_read(suite: SuiteSettings | File, store: StoreName) -> None:
    """For functions that write nothing to `store`."""
    if store != "local" and (not isinstance(suite, SuiteSettings) or suite.claims):
        raise LfcError("--store has no effect: --suite and --claims read no graph.")


def validate_closure(settings: ClosureSettings, training: TrainSettings, may_train: bool) -> None:
    plan = Plan.of(settings, bool(settings.seeds))
    if not plan.written_seeds:
        settings.reject_options(
            ["written_seeds"], "it is for --setting unsupervised or semi-supervised"
        )
    if not plan.trusts:
        settings.reject_options(["drop_conflicts"], f"--setting {plan.setting} trusts no seed")
    if not plan.hops:
        reason = "--hops 0 writes no links"
        settings.reject_options(["implications", "check"], reason)
        if plan.setting != "transductive":
            settings.reject_options(["statements"], reason)
    if plan.setting == "inference" or not may_train:
        reject_training_options(training, NO_TRAINING)
        settings.reject_options(["recipe"], NO_TRAINING)
    if plan.setting == "inference":
        settings.reject_options(["teach"], NO_TRAINING)
        if settings.variant == "contrastive":
            settings.reject_options(["variant"], NO_TRAINING)


def validate_edit(settings: EditSettings, training: TrainSettings, train: bool) -> None:
    if not settings.mine:
        settings.reject_options(["confidence"], "--no-mine mines no rules")
    if settings.hops == 1:
        settings.reject_options(["paths"], "--hops 1 teaches no paths")
    if not train:
        reject_training_options(training, NO_TRAINING)
        settings.reject_options(["recipe", "probes", "wording"], NO_TRAINING)


def reject_training_options(training: TrainSettings, reason: str) -> None:
    """The seed remains, since it also seeds sampling."""
    training.reject_other_options(["seed"], reason)


def validate_output_directory(output: File | None) -> Path | None:
    if output is None:
        return None
    if output == "":
        raise LfcError("--output is empty. Give a directory, or leave it out.")
    existing = next(path for path in (Path(output), *Path(output).parents) if path.exists())
    if not existing.is_dir():
        raise LfcError(f"Cannot write into {output}: {existing} is not a directory.")
    return Path(output)
