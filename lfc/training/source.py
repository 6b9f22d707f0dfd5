"""The user's data and options that training examples are derived from.

Unlike the examples, a source stays the same when a release changes how they are sampled.
"""

from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import msgspec

from kgload.stores.base import Graph
from lfc.models.digest import file_digest
from lfc.settings import File, SuiteSettings, TrainSettings

FILE_OPTIONS = {"facts", "wording", "claims", "corpus", "valid", "watch"}
VALIDATION_OPTIONS = {"valid", "valid_cases", "watch"}


class DataSource(msgspec.Struct, frozen=True):
    kind: Literal["graph", "file", "closure", "edit"]
    recipe: str
    options: dict[str, Any]  # JSON values, with a digest in place of each file's path.


def describe_graph_source(
    graph: Graph, suite: SuiteSettings, training: TrainSettings
) -> DataSource:
    options = _get_options(suite) | _get_validation_options(training)
    options |= {"graph": graph.info.name, "version": graph.info.version}
    return DataSource("graph", training.recipe, options)


def describe_file_source(suite: SuiteSettings | File, training: TrainSettings) -> DataSource:
    """`suite` is the path of a suite file, or settings with `claims`."""
    if isinstance(suite, SuiteSettings):
        options = _get_options(suite)
    else:
        options = {"suite": file_digest(Path(suite))}
    return DataSource("file", training.recipe, options | _get_validation_options(training))


def _get_validation_options(training: TrainSettings) -> dict[str, Any]:
    options = _get_options(training)
    return {name: value for name, value in options.items() if name in VALIDATION_OPTIONS}


def _get_options(settings: SuiteSettings | TrainSettings) -> dict[str, Any]:
    """Return the fields that differ from their defaults, so that a new field changes nothing."""
    options = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        is_sequence = isinstance(value, list | tuple)
        if not field.compare or (tuple(value) if is_sequence else value) == field.default:
            continue
        if field.name in FILE_OPTIONS:
            value = [file_digest(Path(path)) for path in (value if is_sequence else [value])]
        options[field.name] = list(value) if is_sequence else value
    return options
