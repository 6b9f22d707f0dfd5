"""From settings to a back end. Each imports its libraries only when it is chosen."""

from typing import TYPE_CHECKING

from kgload.errors import LfcError
from lfc.backends.base import Backend, require_extra
from lfc.settings import DEFAULT_MODEL, ModelSettings

if TYPE_CHECKING:
    from lfc.models.tokenizer import Tokenizer


def open_backend(settings: ModelSettings) -> Backend:
    if settings.workers:
        require_extra("ray", "ray", "--workers")
        from lfc.backends.cluster import Cluster

        return Cluster(settings)
    if settings.chosen_backend == "openai":
        from lfc.backends.server.backend import ServerBackend

        return ServerBackend(settings)
    from lfc.models.checkpoint import Checkpoint

    checkpoint = Checkpoint(settings)
    if settings.label and checkpoint.kind != "classifier":
        raise LfcError(f"--label is for classifiers, and {settings.model} is none.")
    if settings.chosen_backend == "vllm":
        require_extra("vllm", "vllm", "--backend vllm")
        from lfc.backends.vllm import VllmBackend

        return VllmBackend(settings, checkpoint)
    from lfc.backends.transformers.backend import TransformersBackend
    from lfc.backends.transformers.classifier import ClassifierBackend

    classifies = checkpoint.kind == "classifier"
    return (ClassifierBackend if classifies else TransformersBackend)(settings, checkpoint)


def counting_tokenizer(settings: ModelSettings) -> Tokenizer:
    """For the contexts' budget. A server's model need have no tokenizer that can be fetched."""
    from lfc.models.tokenizer import Tokenizer

    if settings.chosen_backend == "openai":
        name = settings.tokenizer or DEFAULT_MODEL
        return Tokenizer.load(name, trust_remote_code=settings.trust_remote_code)
    return Tokenizer.load(settings.model, settings.revision, settings.trust_remote_code)
