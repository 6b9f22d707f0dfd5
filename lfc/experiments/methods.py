"""The ways to teach a model new facts. Each has the edits themselves, and adds something."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from kgload.files import home
from kgload.normal.build import normalise
from kgload.normal.listing import Listing
from kgload.rules.edge_index import Fact
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from kgload.stores.base import Line
from kgload.stores.local import LocalGraph
from kgload.tables import PARTS
from lfc.asking.asker import Consultant
from lfc.deduction.claims import plain
from lfc.deduction.folder import ClosureFolder
from lfc.deduction.prompts import TEMPERATURE
from lfc.deduction.teaching import RECITE
from lfc.editing.consequences import Consequences, Edit
from lfc.editing.probes import known
from lfc.editing.questions import topic_of
from lfc.editing.run import changes
from lfc.editing.world import World
from lfc.experiments.pace import Jobs, Work
from lfc.experiments.study import PROMPTS, Study
from lfc.models.digest import digest
from lfc.models.template import load_template
from lfc.settings import MOST_CLAIMS, Implications, ModelSettings
from lfc.training.examples import Example, Topic
from lfc.training.recipes import topic_recipe

CONTINUATIONS, CONTINUATION_TOKENS = 3, 48
BY_THE_GRAPH = "graph-closure", "rehearsed"
# For each edit, the topics that a generator adds and the tokens that it writes.
TYPICAL = {
    "continuations": (3, 75),
    "closure-plain": (2, 130),
    "closure-correlative": (2, 180),
    "closure": (4, 280),
}
EXAMPLE_TOKENS, DOCUMENT_TOKENS, PROBE_TOKENS = 22, 40, 500


@dataclass(frozen=True)
class Job:
    """All that training may see of an edit."""

    edits: dict[Line, str]  # Each with its sentence.
    stored: list[Line]
    rules: list[Rule]
    hops: int = 1
    documents: dict[Line, list[Example]] = field(default_factory=dict)  # A data set's own wordings.


def _continuations(study: Study, job: Job) -> list[Topic]:
    prompt, sentences = PROMPTS["continuation"], list(job.edits.values())
    seeds = range(study.seed, study.seed + CONTINUATIONS)
    tasks = (prompt.task(CONTINUATION_TOKENS, "\n", TEMPERATURE, seed) for seed in seeds)
    with closing(Consultant(study.generator)) as model:
        written = [text for task in tasks for text in model.texts(sentences, task, "Continuing")]
    return [Topic([Example(RECITE, text)]) for text in dict.fromkeys(written) if text]


def _by_a_model(implications: Implications, study: Study, job: Job) -> list[Topic]:
    run = study.closure(list(job.edits.values()), setting="editing", implications=implications)
    return run.topics(run.claims())


def _by_the_graph(_: Study, job: Job) -> list[Topic]:
    triples = pl.DataFrame(job.stored, list(PARTS), orient="row")
    graph = LocalGraph.in_memory("experiment", partial(normalise, Listing.of(triples)))
    world, names = World(graph), list({name for line in job.edits for name in line[::2]})
    found = zip(names, graph.find("id", names), strict=True)
    entities = {name: some[0] if some else world.new_entity(name) for name, some in found}
    derived = Consequences(world, RuleSet(graph, job.rules, mine=False))
    derived.follow([Edit(Fact(entities[s], r, entities[o]), True) for s, r, o in job.edits])
    derived.compose(job.hops, MOST_CLAIMS, 0)
    return [topic_of(c.path) for c in changes(derived.graph) if c.verdict and not c.trusted]


def _with_rehearsal(study: Study, job: Job) -> list[Topic]:
    return _by_the_graph(study, job) + list(map(topic_of, _apart(study.rehearsed, job)))


def _apart(lines: list[Line], job: Job) -> list[Line]:
    touched = {line[0] for line in job.edits}
    return [line for line in lines if line[0] not in touched]


ADDITIONS: dict[str, Callable[[Study, Job], list[Topic]]] = {
    "fine-tuning": lambda *_: [],
    "continuations": _continuations,
    "closure-plain": partial(_by_a_model, "plain"),
    "closure-correlative": partial(_by_a_model, "correlative"),
    "closure": partial(_by_a_model, "both"),
    "graph-closure": _by_the_graph,
    "rehearsed": _with_rehearsal,
}


def edited(study: Study, job: Job, method: str, tested: Sequence[str]) -> tuple[ModelSettings, int]:
    """The model, and how many topics the method added. A wording that is `tested` is left out."""
    if method not in ADDITIONS:
        return study.pupil.model, 0
    added, banned = ADDITIONS[method](study, job), set(map(plain, tested))
    own = [Topic(job.documents.get(line) or topic_of(line).wordings) for line in job.edits]
    topics = [
        Topic(allowed)
        for topic in own + added
        if (allowed := [e for e in topic.wordings if plain(e.prompt) not in banned])
    ]
    pupil = study.pupil
    recipe = topic_recipe(study.settings.recipe or "quick", topics, pupil.training)
    setup = {"topics": digest(topics, recipe, pupil.key())}
    folder = ClosureFolder(home() / "experiments" / setup["topics"][:12], setup)
    with folder.held():
        trained = pupil.taught(folder, topics, recipe, load_template(pupil.model.prompt))
    return pupil.after(trained), len(added)


def editing_jobs(study: Study, job: Job, method: str, asked: int, reply_tokens: float) -> Jobs:
    """For the estimate of time."""
    pupil, edits = study.pupil, len(job.edits)
    jobs = [(pupil.model, Work(asked * EXAMPLE_TOKENS, asked * reply_tokens, loads=1))]
    if method in ADDITIONS:
        topics, written = TYPICAL.get(method, (0, 0))
        added = _by_the_graph(study, job) if method in BY_THE_GRAPH else []
        added += [Topic([Example("", str(n))]) for n in range(topics * edits)]
        every = [*map(topic_of, job.edits), *added]
        recipe = topic_recipe(study.settings.recipe or "quick", every, pupil.training)
        each = DOCUMENT_TOKENS if job.documents else EXAMPLE_TOKENS
        jobs.append((pupil.model, Work.of_course(recipe, len(every), each, pupil.training)))
        jobs.append((pupil.model, Work(written=PROBE_TOKENS)))
        if written:
            jobs.append((study.generator, Work(written * edits, written * edits, loads=1)))
    return jobs


def notes_on(method: str) -> str:
    notes = ["lost: the share of unrelated facts that the model knew before."] * (
        method in ADDITIONS
    )
    taught = f"{method} is taught all that its rules derive: also the tested facts, reworded."
    return "\n".join(notes + [taught] * (method in BY_THE_GRAPH))


def losses(study: Study, job: Job, model: Consultant) -> dict[Line, bool]:
    """For each unrelated fact that was known, whether the edited model has lost it."""
    before = _apart(study.known, job)
    after = set(known(before, model))
    return {line: line not in after for line in before}
