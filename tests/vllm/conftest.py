import pytest
import torch
from transformers import AutoModelForCausalLM

from lfc.settings import DEFAULT_MODEL
from tests.scoring import plain_scores, save_adapter


@pytest.fixture(scope="session")
def real(tokenizer, tmp_path_factory):
    """The default model's plain scores, an adapter for it, and the scores with that."""
    model = AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    bare, lora = plain_scores(model, tokenizer), tmp_path_factory.mktemp("lora")
    options = {"r": 20, "lora_alpha": 2, "target_modules": ["q_proj", "v_proj", "down_proj"]}
    tuned = plain_scores(save_adapter(model, lora, **options), tokenizer)
    assert tuned != pytest.approx(bare, abs=0.02)
    return bare, lora, tuned
