"""What the experiments share: the sample, the methods that were chosen, and asking."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Any

from kgload.errors import LfcError
from kgload.library import EXAMPLE
from kgload.sources.options import DEFAULTS
from kgload.sources.read import read_source
from kgload.stores.base import Line
from kgload.stores.local import LocalGraph
from lfc.asking.asker import Consultant
from lfc.deduction.prompts import read_prompts
from lfc.deduction.pupil import Pupil
from lfc.deduction.run import ModelClosure
from lfc.editing.probes import known_by, unrelated
from lfc.inputs.seeds import Seed
from lfc.models.digest import digest
from lfc.models.task import Decoding, Task
from lfc.settings import ClosureSettings, ModelSettings, ReproduceSettings

PROMPTS = read_prompts(Path(__file__).with_name("prompts.toml"))
PROBES = 200
CHARTS = "paper: accuracy, read off its charts. Its tables are unavailable."
ABLATIONS = {"unchecked", "related-only", "multi-hop", "probabilistic", "contrastive"}
ABLATIONS |= {"closure-plain", "closure-correlative", "rehearsed"}


@dataclass(frozen=True)
class Study:
    settings: ReproduceSettings
    pupil: Pupil
    generator: ModelSettings

    @property
    def seed(self) -> int:
        return self.pupil.training.seed

    def methods(self, known: Collection[str]) -> list[str]:
        given = chosen(self.settings.methods, [*known, "all"], "--methods")
        usual = [name for name in known if name not in ABLATIONS]
        return list(known) if "all" in given else given or usual

    def tasks(self, known: Collection[str]) -> list[str]:
        """Empty if none were chosen."""
        return chosen(self.settings.tasks, known, "--tasks")

    def mixed[Item](self, items: Sequence[Item]) -> list[Item]:
        return Random(self.seed).sample(items, len(items))

    def in_split[Item](self, items: Sequence[Item], key: Callable[[Item], object]) -> list[Item]:
        """A third of any data set is for tuning, whatever the seed."""
        tunes = self.settings.split == "valid"
        return [x for x in self.mixed(items) if (int(digest(key(x)), 16) % 3 == 0) == tunes]

    def closure(self, seeds: Sequence[str], **options: Any) -> ModelClosure:
        settings = ClosureSettings(
            written_seeds=self.settings.written_seeds,
            recipe=self.settings.recipe or "paper",
            drop_conflicts=True,
            **options,
        )
        given = [Seed(text, True) for text in seeds]
        return ModelClosure(given, settings, self.generator, self.pupil)

    def replies(
        self, model: Consultant, asked: Sequence[str], tokens: int, shots: bool
    ) -> list[str]:
        """An untrained model needs examples to reply in few words."""
        bare = Task.writing(Decoding(most_tokens=tokens, stop=("\n",)))
        return model.texts(asked, PROMPTS["answer"].task(tokens) if shots else bare)

    @cached_property
    def known(self) -> list[Line]:
        """What the model knows of some facts of the example graph, before any edit."""
        return known_by(self._unrelated[::2], self.pupil.model)

    @cached_property
    def rehearsed(self) -> list[Line]:
        """The same of as many others."""
        return known_by(self._unrelated[1::2], self.pupil.model)

    @cached_property
    def _unrelated(self) -> list[Line]:
        graph = LocalGraph.in_memory(EXAMPLE, partial(read_source, EXAMPLE, DEFAULTS))
        return unrelated(graph, (), 2 * PROBES, 0)


def chosen(given: Sequence[str], known: Collection[str], option: str) -> list[str]:
    for name in given:
        if name not in known:
            raise LfcError(f"{option} has no '{name}' here. Choose from {', '.join(known)}.")
    return list(dict.fromkeys(given))
