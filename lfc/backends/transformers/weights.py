"""Loading a checkpoint onto a device, at a precision, with an adapter."""

from typing import TYPE_CHECKING, Any

import torch
from transformers import BitsAndBytesConfig

from kgload.errors import LfcError
from kgload.loading import loading
from lfc.backends.transformers.memory import is_out_of_memory
from lfc.models.checkpoint import Checkpoint
from lfc.settings import Quantization

if TYPE_CHECKING:
    from lfc.models.adapter import Adapter


def load_model(
    checkpoint: Checkpoint,
    device: str,
    dtype: torch.dtype,
    quantization: Quantization | None,
    adapter: Adapter | None,
) -> Any:
    options = checkpoint.options | {"dtype": dtype, "device_map": device}
    if quantization:
        options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
            **{f"load_in_{quantization}": True},
            bnb_4bit_quant_type="nf4",
            bnb_4bit_compute_dtype=dtype,
        )
    if getattr(checkpoint.config, "attn_logit_softcapping", None):
        options["attn_implementation"] = "eager"  # The fused kernel leaves the cap out.
    try:
        with loading(checkpoint.name):
            model, report = checkpoint.auto_class.from_pretrained(
                checkpoint.name, output_loading_info=True, **options
            )
            if missing := report["missing_keys"]:  # transformers would make them up.
                raise ValueError(f"It has no weights for {min(missing)}.")
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise LfcError(
            f"{checkpoint.name} does not fit into the memory of {device}. To score it, use "
            "--quantization or --device auto; to train it, --method qlora."
        ) from error
    if adapter:
        from peft import PeftModel

        from lfc.backends.transformers.lora import streamline

        tuned = PeftModel.from_pretrained(model, adapter.folder, autocast_adapter_dtype=False)
        # Added to coarser weights, much of a small change would be rounded away.
        exact = dtype == torch.float32 and not getattr(model, "is_quantized", False)
        # Embeddings may be tied, and merging into one would change the other.
        embeddings = model.get_input_embeddings(), model.get_output_embeddings()
        exact &= not any(hasattr(layer, "base_layer") for layer in embeddings)
        model = tuned.merge_and_unload() if exact else tuned.get_base_model()
        streamline(model)
    return model.eval()
