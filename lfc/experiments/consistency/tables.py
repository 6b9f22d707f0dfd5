"""A table, or all of them, as an experiment."""

from kgload.errors import require
from lfc.experiments.consistency.bench import Bench
from lfc.experiments.consistency.scores import scores
from lfc.experiments.consistency.timings import checking_times, training_times
from lfc.experiments.pace import Planned
from lfc.settings import TABLES

TIMINGS = {"table-6": training_times, "table-7": checking_times}


def planned_tables(bench: Bench, name: str) -> Planned:
    settings = bench.settings
    require({"--edits is for mquake": not settings.edits})
    if name in TIMINGS:
        require({f"{name} takes no --methods or --tasks": not (settings.methods or settings.tasks)})
        return TIMINGS[name](bench)
    return scores(bench, [t for t in TABLES if name in (t, "consistency") and t not in TIMINGS])
