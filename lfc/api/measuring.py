"""The stages in order: store, suite, answers, metrics, annotations. The commands call these too.

torch and transformers take seconds to import, so they wait until the quick checks have passed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kgload.errors import LfcError, require
from kgload.files import validate_output_path
from kgload.library import open_graph, open_store
from kgload.progress import note, shown
from kgload.stores.base import Store
from lfc import output_kinds
from lfc.api import validation
from lfc.api.annotating import require_graph, run_annotated
from lfc.asking.asker import replies_to
from lfc.asking.cases import answer_suite, prompts_of
from lfc.backends.base import TokenCapError
from lfc.backends.choose import counting_tokenizer
from lfc.inputs.statements import Given
from lfc.logic.families import choose
from lfc.logic.parser import parse_statement
from lfc.models.task import Decoding, Task
from lfc.models.template import Prompt, load_template
from lfc.models.trained_prompt import resolve_prompt
from lfc.results.answers import Answers
from lfc.results.gate import Gate, GateError
from lfc.results.result import Result
from lfc.results.runs import new_run
from lfc.results.verdict import Verdict, verdict_of
from lfc.settings import (
    BUNDLED,
    DEFAULT_MODEL,
    Dataset,
    File,
    ModelSettings,
    StoreName,
    SuiteSettings,
    TrainSettings,
)
from lfc.suite.case import Case
from lfc.suite.claim_cases import ClaimCases
from lfc.suite.datasets import splits_of
from lfc.suite.file import SUFFIXES, read_suite, write_suite
from lfc.suite.graph_cases import GraphCases
from lfc.training.material import Material, from_cases, from_graph
from lfc.training.recipes import recipe_of
from lfc.training.record import read_record
from lfc.training.rules import require_trainable
from lfc.typecheck import validate_arguments

if TYPE_CHECKING:
    from lfc.asking.preview import Preview
    from lfc.models.tokenizer import Tokenizer
    from lfc.training.run import Trained

SUITE, MODEL, DECODING, TRAINING = SuiteSettings(), ModelSettings(), Decoding(), TrainSettings()


@validate_arguments
def build(
    path: File,
    suite: SuiteSettings = SUITE,
    *,
    store: StoreName = "local",
    model: str | ModelSettings = DEFAULT_MODEL,
) -> int:
    """Write a .jsonl or .parquet suite, measured by the model's tokenizer. Gives its cases."""
    model = _to_model_settings(model)
    if Path(path).suffix not in SUFFIXES:
        raise LfcError(f"Name the suite {Path(path).stem}.jsonl or {Path(path).stem}.parquet.")
    validation.validate_drawing(suite)
    validation.validate_store_is_read(suite, store)
    validation.validate_build_model(suite, model)
    _validate_suite_path(Path(path), suite)
    with open_store(store) as opened:
        return write_suite(_cases(opened, suite, model), Path(path))


@validate_arguments
def build_dataset(
    dataset: Dataset,
    folder: File,
    suite: SuiteSettings = SUITE,
    *,
    format: Literal["jsonl", "parquet"] = "jsonl",
    store: StoreName = "local",
    model: str | ModelSettings = DEFAULT_MODEL,
) -> dict[Path, int]:
    """Write one of the paper's data sets, a file a split. Gives each file's cases."""
    model = _to_model_settings(model)
    suite.reject_other_options(
        [*validation.RETRIEVAL_OPTIONS, "negatives", "cases"], "a data set has its own questions"
    )
    validation.validate_retrieval(suite)
    validation.validate_build_model(suite, model)
    validation.validate_output_directory(folder)
    parts = splits_of(dataset, suite)
    paths = {part.split: Path(folder) / f"{part.split}.{format}" for part in parts}
    for path in filter(Path.exists, paths.values()):
        _validate_suite_path(path, suite)
    with open_store(store) as opened:
        graph = open_graph(opened, parts[0].graph)  # Once, so that all are of one version.
        sources = {part.split: GraphCases(graph, part) for part in parts}
        tokenizer = _tokenizer(model)
        Path(folder).mkdir(parents=True, exist_ok=True)
        return {
            path: write_suite(_drawn(sources[split], tokenizer), path)
            for split, path in paths.items()
        }


@validate_arguments
def run(
    suite: SuiteSettings | File = SUITE,
    model: ModelSettings = MODEL,
    *,
    store: StoreName = "local",
    gate: Gate | None = None,
) -> Result:
    """Score a model on new cases or on a suite file. With Neo4j, also annotate the graph.

    Raises:
        GateError: The run finished, but did not pass `gate`.
        TokenCapError: The run stopped at the model's `token_cap`.
    """
    validation.validate_run(suite, model, store)
    validation.validate_model(model, counts_tokens=isinstance(suite, SuiteSettings))
    if gate and isinstance(suite, SuiteSettings) and not (suite.facts or suite.claims):
        gate.validate_families(choose(suite.families, suite.define))
    template = load_template(resolve_prompt(model.prompt, model))
    with open_store(store) as opened, new_run() as folder:
        if store == "neo4j" and not isinstance(suite, SuiteSettings):
            require_graph(opened, {case.origin for case in read_suite(Path(suite))})
        cases = _cases(opened, suite, model)
        if gate:  # Every case is consumed, and so validated, before the model is opened.
            cases = gate.validate_cases(cases)
        record = answer_suite(folder, cases, model, template)
        result = Result(record, run_annotated(opened, folder))
    if left := record.unanswered_cases:
        advice = "To go on, run it again" if model.cache else "With --no-cache it cannot go on"
        stopped = TokenCapError(
            f"The run stopped at its token cap, with {left:,} cases left. {advice}."
        )
        stopped.result = result
        raise stopped
    if gate and (violations := gate.find_violations(result)):
        raise GateError(result, violations)
    return result


def before_and_after(
    suite: SuiteSettings | File, model: ModelSettings, store: StoreName
) -> tuple[Result, Result]:
    """The default model without the bundled adapter and with it, on the same questions."""
    validation.validate_model(model)
    tuned = run(suite, replace(model, adapter=BUNDLED), store=store)
    return run(tuned.folder.suite, model, store=store), tuned  # The latest is the one to repair.


@validate_arguments
def dry_run(
    suite: SuiteSettings | File = SUITE, model: ModelSettings = MODEL, *, store: StoreName = "local"
) -> Preview:
    """Sample prompts and the token total of the same `run`. It asks and saves nothing."""
    validation.validate_run(suite, model, store)
    validation.validate_model(model, counts_tokens=True)
    if isinstance(suite, SuiteSettings):
        suite.reject_options(
            ["negator"], "a dry run asks no model; give it to `lfc build` and preview that suite"
        )
    task = Task.judging(load_template(resolve_prompt(model.prompt, model)))
    with open_store(store) as opened:
        cases = _cases(opened, suite, model)
        from lfc.asking.preview import preview

        return preview(cases, model, task)


@validate_arguments
def check(
    formula: str,
    suite: SuiteSettings = SUITE,
    model: ModelSettings = MODEL,
    *,
    store: StoreName = "local",
) -> Verdict:
    """Ask about one formula, its atoms and its negation. `suite` sets the graph and retrieval."""
    suite.reject_other_options(validation.RETRIEVAL_OPTIONS, "check asks only its formula")
    validation.validate_retrieval(suite)
    validation.validate_model(model, counts_tokens=True)
    if suite.retriever == "none":
        suite.reject_options(["seed"], "it orders the context, and --retriever none gives none")
    given = Given(parse_statement(formula))
    task = Task.judging(load_template(resolve_prompt(model.prompt, model)))
    with open_store(store) as opened:
        graph = open_graph(opened, suite.graph)
        source = GraphCases(graph, suite, [given])
        (case,) = source.draw(_tokenizer(model)).cases
    return verdict_of(case, Answers.of(replies_to(prompts_of(case), model, task)))


@validate_arguments
def generate(
    prompts: Sequence[str], model: ModelSettings = MODEL, decoding: Decoding = DECODING
) -> list[str]:
    """A reply to each prompt. The same prompt, seed and settings get the same reply."""
    validation.validate_model(model)
    model.reject_options(["prompt"], "generate sends each prompt as it is")
    if not decoding.temperature and (decoding.top_p != 1 or decoding.seed):
        raise LfcError("top_p and seed have no effect at temperature 0, which decodes greedily.")
    asked = [Prompt("", prompt) for prompt in prompts]
    return [reply.text or "" for reply in replies_to(asked, model, Task.writing(decoding))]


@validate_arguments
def train(
    output: File | None = None,
    suite: SuiteSettings | File = SUITE,
    model: ModelSettings = MODEL,
    training: TrainSettings = TRAINING,
    *,
    store: StoreName = "local",
) -> Trained:
    """Fine-tune on a graph, on claims or on a suite file. The same call resumes a stopped one."""
    validation.validate_model(model)
    validation.validate_store_is_read(suite, store)
    output_directory = validation.validate_output_directory(output)
    template = load_template(resolve_prompt(model.prompt, model))
    require_trainable(suite, model, template, training)
    if isinstance(suite, SuiteSettings):
        validation.validate_retrieval(suite)
        with open_store(store) as opened:
            _source(opened, suite, model)  # A wrong graph fails before torch is imported.
    from lfc.training.run import TrainingRun

    gather = partial(_material, store, suite, model, training)
    run = TrainingRun(model, template, training, recipe_of(training))
    return run.complete(output_directory, gather)


@validate_arguments
def curves(folders: Sequence[File], path: File) -> None:
    """Plot training runs, finished or not, into a .png, .svg or .pdf file."""
    require({"Give a list of at least one folder": folders})
    validate_output_path(Path(path), output_kinds.PLOT)
    from lfc.training.curves import plot

    plot({str(folder): read_record(Path(folder)) for folder in folders}, Path(path))


def _material(
    store: StoreName,
    suite: SuiteSettings | File,
    model: ModelSettings,
    training: TrainSettings,
    tokenizer: Tokenizer,
) -> Material:
    if not isinstance(suite, SuiteSettings):
        return from_cases(read_suite(Path(suite)), training, suite)
    if suite.claims:
        return from_cases(_drawn(ClaimCases(suite, model), tokenizer), training, suite)
    with open_store(store) as opened:
        return from_graph(open_graph(opened, suite.graph), suite, training, tokenizer)


def _source(store: Store, suite: SuiteSettings, model: ModelSettings) -> GraphCases | ClaimCases:
    if suite.claims:
        return ClaimCases(suite, model)
    return GraphCases(open_graph(store, suite.graph), suite)


def _validate_suite_path(path: Path, suite: SuiteSettings) -> None:
    inputs = suite.facts, suite.claims, suite.corpus, suite.wording
    validate_output_path(path, output_kinds.SUITE, inputs)


def _to_model_settings(model: str | ModelSettings) -> ModelSettings:
    return model if isinstance(model, ModelSettings) else ModelSettings(model=model)


def _tokenizer(model: ModelSettings) -> Tokenizer:
    note("Loading the tokenizer...")
    return counting_tokenizer(model)


def _cases(store: Store, suite: SuiteSettings | File, model: ModelSettings) -> Iterator[Case]:
    if isinstance(suite, SuiteSettings):
        return _drawn(_source(store, suite, model), _tokenizer(model))
    return read_suite(Path(suite))


def _drawn(source: GraphCases | ClaimCases, tokenizer: Tokenizer) -> Iterator[Case]:
    (wanted, cases), drawn = source.draw(tokenizer), 0
    for case in shown(cases, "Retrieving contexts", wanted):
        drawn += 1
        yield case
    if drawn < wanted:
        note(f"There are facts for only {drawn:,} of the {wanted:,} cases.")
