"""An edit, from the user's files to an adapter."""

from pathlib import Path
from typing import TYPE_CHECKING

from kgload.progress import note
from kgload.rules.file import read_rules
from kgload.rules.rule_set import RuleSet
from kgload.stores.base import Graph, Line
from lfc.deduction.claims import Claim, Claims
from lfc.deduction.edit_directory import open_edit_directory
from lfc.deduction.pupil import Pupil
from lfc.deduction.teaching import verdict
from lfc.editing.consequences import Consequences
from lfc.editing.probes import Disturbance, disturbance, known_by, sample_negatives, unrelated
from lfc.editing.questions import topic_of
from lfc.editing.world import World
from lfc.inputs.edits import read_edits
from lfc.inputs.wording import read_wording
from lfc.models.digest import digest
from lfc.models.template import load_template
from lfc.retrieval.phrasing import Phrasing
from lfc.settings import EditSettings
from lfc.soundness.doubts import DoubtFinder
from lfc.training.examples import Topic
from lfc.training.recipes import topic_recipe
from lfc.training.source import DataSource

if TYPE_CHECKING:
    from lfc.training.run import Trained

VERDICTS = 5  # Times an epoch. A Yes and a No that differ in one name are slow to tell apart.


def changes(graph: Claims) -> list[Claim]:
    """The edits, and whatever is otherwise than the stored graph says."""
    return [c for c in graph.claims if c.trusted is not None or c.verdict != c.stored]


class Editing:
    """All that it needs of the graph is read as it is made."""

    def __init__(
        self, graph: Graph, edits: Path, settings: EditSettings, pupil: Pupil, output: Path | None
    ) -> None:
        self._settings, self._pupil, world = settings, pupil, World(graph)
        self._template, seed = load_template(pupil.model.prompt), pupil.training.seed
        wording = settings.wording
        with graph.reading():
            self._phrasing = read_wording(Path(wording), graph) if wording else Phrasing()
            declared = read_rules(Path(settings.rules), graph) if settings.rules else []
            found = Consequences(
                world, RuleSet(graph, declared, settings.mine, settings.confidence)
            )
            found.follow(read_edits(edits, world, settings.new_entities), settings.drop_conflicts)
            found.compose(settings.hops, settings.paths, seed)
            touched = {name for claim in found.graph.claims for name in claim.path}
            others = unrelated(graph, touched, 2 * settings.probes, seed)
            doubts = DoubtFinder(RuleSet(graph, declared), strict=True)
            self._negatives = sample_negatives(others[1::2], doubts, seed)
        self.claims, self._probes, self._rehearsed = found.graph, others[::2], others[1::2]
        self.folder = open_edit_directory(
            output,
            graph.info,
            self.claims,
            settings,
            pupil,
            digest(declared),
            self._phrasing.templates,
        )
        with self.folder.held() as record:
            record.graph, record.stages = self.claims, ["rules"]
            self.folder.save(record)

    def trained(self) -> tuple[Trained, Disturbance]:
        """Of the unrelated facts, half are kept fresh in training, and half show what was lost."""
        pupil = self._pupil
        note(f"Teaching {len(changes(self.claims)):,} edits and consequences.")
        knew = set(known_by(self._probes + self._rehearsed, pupil.model))
        topics = self._edited() + self._kept([line for line in self._rehearsed if line in knew])
        recipe = topic_recipe(self._settings.recipe, topics, pupil.training)
        options = {"probes": self._settings.probes, "wording": digest(self._phrasing.templates)}
        source = DataSource("edit", self._settings.recipe, options)
        trained = pupil.taught(self.folder, topics, recipe, self._template, source)
        before = [line for line in self._probes if line in knew]
        after = known_by(before, pupil.after(trained))
        return trained, disturbance(len(self._probes), before, set(after))

    def _edited(self) -> list[Topic]:
        claims = changes(self.claims)
        topics = [topic_of(claim.path) for claim in claims if claim.verdict]
        for claim in claims:
            if len(claim.path) == 3:
                subject, relation, object = claim.path
                topics += [self._judged((subject, relation, object), claim.verdict)] * VERDICTS
        return topics

    def _kept(self, lines: list[Line]) -> list[Topic]:
        """Each also with another's object, so that neither Yes nor No becomes a habit."""
        topics = []
        for line in lines:
            judged = self._judged(line, True).wordings
            if line in self._negatives:
                judged = [*judged, *self._judged(self._negatives[line], False).wordings]
            topics += [topic_of(line), Topic(judged)]
        return topics

    def _judged(self, line: Line, is_true: bool) -> Topic:
        return Topic([verdict(self._phrasing.text(line), is_true, self._template)])
