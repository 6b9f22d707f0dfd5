"""A peft adapter, known by its content, and checked against its model."""

import copy
import warnings
from typing import Any

import peft
import torch
from peft.utils.save_and_load import get_peft_model_state_dict, load_peft_weights

from kgload.errors import LfcError
from kgload.loading import loading
from lfc.models.checkpoint import Checkpoint
from lfc.models.digest import files_digest
from lfc.models.provenance import (
    ADAPTER_FILES,
    TRAINING_RECORD,
    locate_adapter,
    read_training_setup,
)
from lfc.models.weight_comparison import ModelReference, compare_weights
from lfc.settings import File


class Adapter:
    def __init__(self, name: File) -> None:
        self.name = str(name)
        self.folder = locate_adapter(name)
        with loading(self.name, kind="a peft adapter"):
            described, *weights = ((self.folder / file).is_file() for file in ADAPTER_FILES)
            if not (described and any(weights)):
                raise ValueError(f"It needs {ADAPTER_FILES[0]} and {ADAPTER_FILES[1]}.")
            self.config: Any = peft.PeftConfig.from_pretrained(str(self.folder))
        if self.config.is_prompt_learning or getattr(self.config, "alora_invocation_tokens", None):
            raise LfcError(f"The adapter {name} works on the prompt. Give one such as a LoRA.")
        self.digest = files_digest([self.folder / file for file in ADAPTER_FILES])

    def require_fit(self, checkpoint: Checkpoint) -> None:
        self._validate_shapes(checkpoint)
        if not checkpoint.settings.allow_other_base:
            self._validate_base_model(checkpoint)

    def _get_base_model(self) -> ModelReference | None:
        if setup := read_training_setup(self.folder / TRAINING_RECORD):
            return ModelReference(setup.model, setup.revision)
        name = self.config.base_model_name_or_path
        return ModelReference(name, self.config.revision) if name else None

    def _validate_base_model(self, checkpoint: Checkpoint) -> None:
        """Any model of the same architecture takes the weights, which then mean nothing."""
        base = self._get_base_model()
        model = ModelReference(checkpoint.name, checkpoint.revision)
        if not base or base.revision == model.revision:
            return
        if base.name == model.name and base.revision in (None, checkpoint.settings.revision):
            return
        if is_equal := compare_weights(base, model):
            return
        revision = f" (revision {base.revision})" if base.revision else ""
        cause = "cannot be shown to have the same" if is_equal is None else "has other"
        raise LfcError(
            f"The adapter {self.name} was trained on {base.name}{revision}, and {model.name} "
            f"(revision {model.revision}) {cause} weights. Give the former as --model, or insist "
            "with --allow-other-base."
        )

    def _validate_shapes(self, checkpoint: Checkpoint) -> None:
        """Engines pass over weights whose names they do not know, and then change nothing."""
        with loading(self.name, kind="a peft adapter"):
            stored = load_peft_weights(str(self.folder), device="cpu")
        misfit = f"The adapter {self.name} does not fit {checkpoint.name}"
        trained_on = f"It was trained on {self.config.base_model_name_or_path or 'another model'}."
        try:
            with torch.device("meta"), warnings.catch_warnings(action="ignore"):
                bare = checkpoint.auto_class.from_config(
                    copy.deepcopy(checkpoint.config),
                    trust_remote_code=checkpoint.options["trust_remote_code"],
                )
                model = peft.get_peft_model(bare, copy.deepcopy(self.config))
                needed = get_peft_model_state_dict(model, save_embedding_layers=False)
                allowed = get_peft_model_state_dict(model, save_embedding_layers=True)
        except ValueError as error:
            raise LfcError(f"{misfit}: the model lacks its modules. {trained_on}") from error
        shapes = {name: weight.shape for name, weight in allowed.items()}
        odd = {name for name, weight in stored.items() if shapes.get(name) != weight.shape}
        if odd := odd or needed.keys() - stored.keys():
            raise LfcError(f"{misfit}, as in {min(odd)}. {trained_on}")
