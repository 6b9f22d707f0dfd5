"""What training cannot be asked to do. These checks are quick, and come first."""

from kgload.errors import require
from lfc.backends.base import require_extra
from lfc.logic.families import choose
from lfc.models.template import Template
from lfc.settings import File, ModelSettings, SuiteSettings, TrainSettings

OF_MODEL = (
    *("model", "revision", "trust_remote_code", "prompt", "device", "dtype"),
    *("adapter", "allow_other_base"),
)
OF_CASES = "recipe", "families", "valid", "valid_cases", "watch"
NOT_OF_SUITE = {
    "families": "training reads it from TrainSettings",
    "negatives": "the recipe chooses the negatives. For others, train on a suite file",
    "split": "training chooses its own splits",
    "facts": "to train on facts of your own, import them as a graph",
}


def require_trainable(
    suite: SuiteSettings | File | None,
    model: ModelSettings,
    template: Template,
    settings: TrainSettings,
) -> None:
    """With no suite, it is a closure or an edit that is taught."""
    choose(settings.families or ["all"], suite.define if isinstance(suite, SuiteSettings) else ())
    used_options = (*OF_MODEL, "cache") if suite is None else OF_MODEL
    model.reject_other_options(used_options, "it is for scoring, not for a model that is trained")
    rules: dict[str, object] = {}
    rules["Train with a prompt that asks for an answer at once"] = not template.reasoning_tokens
    rules["For several GPUs, use `accelerate launch -m lfc train`"] = model.device != "auto"
    rules["--method full cannot go on from an --adapter. Give a merged --model"] = not (
        model.adapter and settings.method == "full"
    )
    if suite is None:
        settings.reject_options(OF_CASES, "closure and editing do not read it from TrainSettings")
    if isinstance(suite, SuiteSettings):
        for name, reason in NOT_OF_SUITE.items():
            suite.reject_options([name], reason)
        if suite.claims:
            settings.reject_options(["families"], "--claims has only the family claim")
        rules["With --retriever none there is no context to learn to answer from"] = (
            suite.retriever != "none"
        )
    require(rules)
    if settings.method == "qlora":
        require_extra("bitsandbytes", "quantize", "--method qlora")
    if settings.tasks:
        require_extra("lm_eval", "harness", "--tasks")
