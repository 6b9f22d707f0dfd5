"""The model that a closure or an edit is taught to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lfc.deduction.folder import ClosureFolder
from lfc.models.digest import by_content
from lfc.models.template import Template
from lfc.settings import ModelSettings, TrainSettings
from lfc.training.examples import Topic
from lfc.training.material import Material
from lfc.training.recipes import Recipe
from lfc.training.source import DataSource

if TYPE_CHECKING:
    from lfc.training.run import Trained

# As a run resumes. Any other new field of the settings would rename users' default directories.
MAY_CHANGE = "device", "save_seconds", "low_memory", "merge", "explicit_options", "allow_other_base"


@dataclass(frozen=True)
class Pupil:
    model: ModelSettings
    training: TrainSettings

    def taught(
        self,
        folder: ClosureFolder,
        topics: Sequence[Topic],
        recipe: Recipe,
        template: Template,
        source: DataSource | None = None,
    ) -> Trained:
        from lfc.training.run import TrainingRun

        run = TrainingRun(self.model, template, self.training, recipe)
        trained = run.complete(folder.adapter, lambda _: Material([], [], {}, topics, source))
        folder.save_topics(topics)
        return trained

    def after(self, trained: Trained) -> ModelSettings:
        if self.training.method == "full":
            return replace(self.model, model=str(trained.folder), revision=None)
        return replace(self.model, adapter=trained.folder)

    def key(self) -> list[object]:
        """For the name of a folder."""
        chosen = vars(self.model) | vars(self.training) | {"cache": True}
        chosen |= {name: by_content(chosen[name]) for name in ("model", "adapter")}
        return [str(value) for name, value in chosen.items() if name not in MAY_CHANGE]
