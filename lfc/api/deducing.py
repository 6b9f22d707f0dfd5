"""The API of closure and editing. The commands call these too."""

from dataclasses import replace
from pathlib import Path

from kgload.library import open_graph, open_store
from lfc.api import validation
from lfc.api.annotating import claims_annotated
from lfc.deduction.pupil import Pupil
from lfc.deduction.run import ModelClosure
from lfc.editing.run import Editing
from lfc.inputs.seeds import read_seeds
from lfc.models.provenance import find_training_record
from lfc.models.template import load_template
from lfc.models.trained_prompt import apply_trained_prompt, resolve_prompt
from lfc.results.outcome import Outcome
from lfc.settings import (
    ClosureSettings,
    EditSettings,
    File,
    ModelSettings,
    StoreName,
    TrainSettings,
)
from lfc.training.rules import require_trainable
from lfc.typecheck import validate_arguments

CLOSURE, EDIT = ClosureSettings(), EditSettings()
MODEL, TRAINING = ModelSettings(), TrainSettings()


@validate_arguments
def closure(
    output: File | None = None,
    settings: ClosureSettings = CLOSURE,
    model: ModelSettings = MODEL,
    training: TrainSettings = TRAINING,
    *,
    generator: ModelSettings | None = None,
    store: StoreName = "local",
    train: bool = True,
) -> Outcome:
    """Have a model write and judge what follows from seeds, and train on it. It resumes."""
    generator = generator or model
    output_directory = validation.validate_output_directory(output)
    # Training options name the default directory, where a later call finds the claims to train on.
    validation.validate_closure(settings, training, may_train=train or output is None)
    for model_settings in model, generator:
        validation.validate_model(model_settings)
        model_settings.reject_options(["prompt"], "closure reads it from ClosureSettings")
    trains = train and settings.setting != "inference"
    tuned_model = model if find_training_record(model) else generator
    settings = replace(settings, prompt=resolve_prompt(settings.prompt, tuned_model))
    if trains:
        require_trainable(None, model, load_template(settings.prompt), training)
    labelled = settings.setting not in ("transductive", "inference")
    seeds = read_seeds(Path(settings.seeds), labelled) if settings.seeds else []
    run = ModelClosure(seeds, settings, generator, Pupil(model, training), output_directory)
    with open_store(store):  # A server that does not answer fails now, and not in hours.
        pass
    graph = run.claims(for_training=trains)
    with open_store(store) as opened:
        outcome = Outcome(
            run.folder.path, graph, claims_annotated(opened, graph, run.folder.path, None)
        )
    return replace(outcome, trained=run.trained(graph)) if trains else outcome


@validate_arguments
def edit(
    edits: File,
    output: File | None = None,
    settings: EditSettings = EDIT,
    model: ModelSettings = MODEL,
    training: TrainSettings = TRAINING,
    *,
    store: StoreName = "local",
    train: bool = True,
) -> Outcome:
    """Derive what changed facts bring with them, and train on it. The graph stays as it is."""
    output_directory = validation.validate_output_directory(output)
    validation.validate_edit(settings, training, train)
    validation.validate_model(model)
    model = apply_trained_prompt(model)
    require_trainable(None, model, load_template(model.prompt), training)
    with open_store(store) as opened:
        graph = open_graph(opened, settings.graph)
        run = Editing(graph, Path(edits), settings, Pupil(model, training), output_directory)
        link = claims_annotated(opened, run.claims, run.folder.path, graph.info)
    return Outcome(run.folder.path, run.claims, link, *(run.trained() if train else ()))
