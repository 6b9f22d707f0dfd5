"""The API of the two papers' experiments."""

from kgload.errors import LfcError, require
from kgload.progress import note
from lfc.api import validation
from lfc.asking.resume import resumable_run
from lfc.deduction.pupil import Pupil
from lfc.experiments.consistency.bench import Bench
from lfc.experiments.consistency.tables import planned_tables
from lfc.experiments.creak import creak
from lfc.experiments.mquake import mquake
from lfc.experiments.pace import Planned, duration_text, seconds_for
from lfc.experiments.reversal import reversal
from lfc.experiments.rows import Row
from lfc.experiments.study import Study
from lfc.models.template import load_template
from lfc.models.trained_prompt import apply_trained_prompt
from lfc.settings import EXPERIMENTS, STUDIES, ModelSettings, ReproduceSettings, TrainSettings
from lfc.training.rules import OF_MODEL, require_trainable
from lfc.typecheck import validate_arguments

SAMPLE, MODEL, TRAINING = ReproduceSettings(), ModelSettings(), TrainSettings()
PLANS = dict(zip(STUDIES, (creak, mquake, reversal), strict=True))


@validate_arguments
def reproduce(
    experiment: str,
    settings: ReproduceSettings = SAMPLE,
    model: ModelSettings = MODEL,
    training: TrainSettings = TRAINING,
    *,
    generator: ModelSettings | None = None,
) -> list[Row]:
    """A row for each task and method of an experiment. The same call resumes a stopped one."""
    planned = _planned(experiment, settings, model, training, generator)
    duration = duration_text(seconds_for(planned.jobs))
    note(f"Estimated time: {duration}, less any part that is done already.")
    with resumable_run(experiment, repr(settings), training.seed):
        return list(planned.rows)


@validate_arguments
def estimate(
    experiment: str,
    settings: ReproduceSettings = SAMPLE,
    model: ModelSettings = MODEL,
    training: TrainSettings = TRAINING,
    *,
    generator: ModelSettings | None = None,
) -> float:
    """Roughly the seconds that the same `reproduce` takes in all. It times a few prompts."""
    return seconds_for(_planned(experiment, settings, model, training, generator).jobs)


def _planned(
    experiment: str,
    settings: ReproduceSettings,
    model: ModelSettings,
    training: TrainSettings,
    generator: ModelSettings | None,
) -> Planned:
    require({f"The experiments are {', '.join(EXPERIMENTS)}": experiment in EXPERIMENTS})
    validation.validate_model(model, counts_tokens=experiment not in STUDIES)
    training.reject_options(
        ["recipe", "families"], "an experiment has its own; its recipe is in ReproduceSettings"
    )
    if experiment != "creak":
        settings.reject_options(["written_seeds"], "it is for creak")
    plan = _plan_study if experiment in STUDIES else _plan_tables
    planned = plan(experiment, settings, model, training, generator or model)
    if not any(work.taught for _, work in planned.jobs):
        reason = f"{experiment} trains nothing with this model and these methods"
        validation.reject_training_options(training, reason)
        settings.reject_options(["recipe"], reason)
    return planned


def _plan_tables(
    experiment: str,
    settings: ReproduceSettings,
    model: ModelSettings,
    training: TrainSettings,
    generator: ModelSettings,
) -> Planned:
    """The command line gives the backend's options to `generator`, which is the scored model."""
    require({f"--generator is for {', '.join(STUDIES)}": generator.model == model.model})
    overridden = (name for name in OF_MODEL if getattr(model, name) != getattr(generator, name))
    model.reject_options(overridden, "a table's one model runs with the backend's options")
    if experiment == "table-6":
        reason = "table-6 times one short epoch of the paper's recipe, from no adapter"
        settings.reject_options(["recipe", "split"], reason)
        training.reject_options(["epochs", "minutes", "evaluations", "valid_cases"], reason)
        generator.reject_options(["adapter"], reason)
        generator.reject_other_options(OF_MODEL, "table-6 only trains")
    if experiment == "table-17":
        settings.reject_options(["graph"], "table-17 asks claims in running text")
    if experiment == "table-7":
        generator.reject_options(["adapter", "cache"], "table-7 times the base model, uncached")
    return planned_tables(Bench(settings, apply_trained_prompt(generator), training), experiment)


def _plan_study(
    experiment: str,
    settings: ReproduceSettings,
    model: ModelSettings,
    training: TrainSettings,
    generator: ModelSettings,
) -> Planned:
    reason = "it is for the tables of the paper on consistency"
    settings.reject_options(["graph"], reason)
    for model_settings in model, generator:
        model_settings.reject_options(["prompt", "label"], reason)
    validation.validate_model(generator)
    require_trainable(None, model, load_template(model.prompt), training)
    planned = PLANS[experiment](Study(settings, Pupil(model, training), generator))
    if generator != model and not any(job_model == generator for job_model, _ in planned.jobs):
        raise LfcError(
            "--generator and its backend's options have no effect: these methods generate nothing."
        )
    return planned
