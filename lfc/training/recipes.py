"""The recipes: which cases they draw, and how they learn from them."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lfc.logic.families import FAMILIES
from lfc.settings import Negatives, TopicRecipe, TrainSettings
from lfc.training.examples import Topic


class Part(NamedTuple):
    """Of the cases that are drawn from a graph."""

    share: float
    negatives: Negatives
    chained: bool = False


@dataclass(frozen=True, kw_only=True)
class Recipe:
    families: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()  # The first is also the kind of the validation cases.
    cases: int = 0
    epochs: int
    batch_cases: int
    learning_rate: float
    weight_decay: float
    decay_share: float  # The part of the course over which the rate falls to 0.
    warm_up_steps: int | None = None  # With these, it falls from their end on.
    rank: int = 16
    alpha_per_rank: int
    dropout: float
    frozen_share: float  # The lowest layers get no adapter, and so need no gradients.
    drills: bool  # Formulas are drawn anew over shortened contexts, from easy to hard.
    orthogonal: bool  # Muon, and not AdamW.


RECIPES = {
    "default": Recipe(
        families=tuple(FAMILIES),
        parts=(Part(0.4, "hard"), Part(0.5, "hard", chained=True), Part(0.1, "random")),
        cases=2000,
        epochs=1,
        batch_cases=2,
        learning_rate=2.5e-3,
        weight_decay=0.1,
        decay_share=0.8,
        alpha_per_rank=2,
        dropout=0,
        frozen_share=0.27,
        drills=True,
        orthogonal=True,
    ),
    "paper": Recipe(
        families=("simple", "and", "or"),
        parts=(Part(1, "random"), Part(1, "random", chained=True)),
        cases=1000,
        epochs=20,
        batch_cases=1,
        learning_rate=2e-5,
        weight_decay=0.001,
        decay_share=0.97,
        alpha_per_rank=1,
        dropout=0.1,
        frozen_share=0,
        drills=False,
        orthogonal=False,
    ),
}
FULL_LEARNING_RATE = 2e-5

# Appendix A of Deductive Closure Training.
APPENDIX = Recipe(
    epochs=30,
    batch_cases=4,
    learning_rate=1e-4,
    weight_decay=0,
    decay_share=1,
    warm_up_steps=100,
    rank=8,
    alpha_per_rank=4,
    dropout=0.1,
    frozen_share=0,
    drills=False,
    orthogonal=False,
)
QUICK = replace(
    RECIPES["default"], families=(), epochs=6, learning_rate=3e-3, weight_decay=0, drills=False
)
QUICK_STEPS, QUICK_BATCHES = 90, (4, 32)
SHORT_EPOCHS = 12  # One for each wording, while that takes at most twice the steps.
REPETITIONS = 16  # Of each distinct reply. A new name takes longer to learn than a new use of one.


def get_overrides(settings: TrainSettings) -> list[str]:
    """Return the fields of the recipe that `settings` sets."""
    names = "families", "epochs", "batch_cases", "learning_rate", "rank"
    return [name for name in names if getattr(settings, name)]


def is_taught(family: str, chosen: Container[str]) -> bool:
    """Claims, and a user's own families, always are."""
    return family in chosen or family not in FAMILIES


def recipe_of(settings: TrainSettings) -> Recipe:
    return _adjusted(RECIPES[settings.recipe], settings)


def topic_recipe(
    name: TopicRecipe,
    topics: Sequence[Topic],
    settings: TrainSettings,
    epochs: int = APPENDIX.epochs,
) -> Recipe:
    """`epochs` is the paper's number."""
    if name == "paper":
        return _adjusted(replace(APPENDIX, epochs=epochs), settings)
    (least, most), count = QUICK_BATCHES, len(topics)
    batch = min(max(count * QUICK.epochs // QUICK_STEPS, least), most, count)
    replies = len({topic.wordings[0].reply for topic in topics})
    fewest = QUICK_STEPS / math.ceil(count / batch)
    needs = REPETITIONS * replies / count, fewest, QUICK.epochs, min(SHORT_EPOCHS, 2 * fewest)
    return _adjusted(replace(QUICK, batch_cases=batch, epochs=math.ceil(max(needs))), settings)


def _adjusted(recipe: Recipe, settings: TrainSettings) -> Recipe:
    """With what the user has set."""
    if settings.method == "full":
        recipe = replace(recipe, learning_rate=FULL_LEARNING_RATE, orthogonal=False)
    named = settings.families or recipe.families
    return replace(
        recipe,
        families=tuple(name for name in FAMILIES if name in named or "all" in named),
        epochs=settings.epochs or recipe.epochs,
        batch_cases=settings.batch_cases or recipe.batch_cases,
        learning_rate=settings.learning_rate or recipe.learning_rate,
        rank=settings.rank or recipe.rank,
    )
