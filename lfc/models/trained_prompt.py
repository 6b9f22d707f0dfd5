"""A fine-tuned model is asked with the prompt that it was trained with, unless one is chosen."""

from dataclasses import replace

from kgload.progress import note
from lfc.models.provenance import find_training_record
from lfc.models.template import load_template
from lfc.settings import PROMPTS, DefaultPrompt, File, ModelSettings


def resolve_prompt(prompt: File, model: ModelSettings) -> File:
    """Return `prompt` if the user chose it, and otherwise the one `model` was trained with."""
    record = find_training_record(model)
    if not record or (trained_template := load_template(record)) == load_template(prompt):
        return prompt
    shipped_name = next((name for name in PROMPTS if load_template(name) == trained_template), None)
    if isinstance(prompt, DefaultPrompt):
        return shipped_name or record
    note(f"Using --prompt {prompt}, although the model was trained with {shipped_name or record}.")
    return prompt


def apply_trained_prompt(model: ModelSettings) -> ModelSettings:
    return replace(model, prompt=resolve_prompt(model.prompt, model))
