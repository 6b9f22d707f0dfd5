"""Where a recipe puts its adapter, and how large that is."""

from peft import LoraConfig

from kgload.errors import require
from lfc.models.adapter import Adapter
from lfc.models.checkpoint import Checkpoint
from lfc.training.recipes import Recipe
from lfc.training.record import NAME


def lora_config(checkpoint: Checkpoint, recipe: Recipe) -> LoraConfig:
    frozen = range(int(recipe.frozen_share * checkpoint.config.get_text_config().num_hidden_layers))
    return LoraConfig(
        exclude_modules=rf"\D*\.({'|'.join(map(str, frozen))})\..*" if frozen else None,
        r=recipe.rank,
        lora_alpha=recipe.rank * recipe.alpha_per_rank,
        lora_dropout=recipe.dropout,
        target_modules="all-linear",
        task_type="CAUSAL_LM",
        revision=checkpoint.commit,
    )


def require_layout(adapter: Adapter, checkpoint: Checkpoint, recipe: Recipe) -> None:
    """To go on from an adapter, each of its weights must have a place, at the same scale."""
    ours, theirs = lora_config(checkpoint, recipe), adapter.config
    require(
        {
            f"{adapter.name} is no folder that `lfc train` wrote. Merge it into the model, and "
            "give that as --model": (adapter.folder / NAME).is_file()
        }
    )
    require(
        {
            f"To go on from {adapter.name}, give --rank {theirs.r}": ours.r == theirs.r,
            f"To go on from {adapter.name}, give the --recipe that trained it": (
                (ours.lora_alpha, ours.exclude_modules)
                == (theirs.lora_alpha, theirs.exclude_modules)
            ),
        }
    )
