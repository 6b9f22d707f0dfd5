"""Recovers the user's options from a record of release 0.6.0, which has no `source`."""

from collections.abc import Container
from typing import Any

import msgspec

from lfc.models.digest import digest
from lfc.suite.case import Case
from lfc.training.record import Request, Training

ALL_FAMILIES = [
    *("simple", "not", "and", "or", "and-or", "or-and", "commutative", "associative"),
    *("distributive", "de-morgan", "syllogism", "first-order", "random"),
]
# The values that each recipe could choose, by `setup["recipe"]` or the recipe for topics.
RECIPE_DEFAULTS: dict[str, dict[str, Container[Any]]] = {
    "default": {
        "families": [ALL_FAMILIES],
        "epochs": [1],
        "batch_cases": [2],
        "learning_rate": [2.5e-3],
        "rank": [16],
    },
    "paper": {
        "families": [["simple", "and", "or"]],
        "epochs": [20],
        "batch_cases": [1],
        "learning_rate": [2e-5],
        "rank": [16],
    },
    "topics paper": {
        "epochs": [1, 30, 60],
        "batch_cases": [4],
        "learning_rate": [1e-4],
        "rank": [8],
    },
    "topics quick": {
        "epochs": range(6, 91),
        "batch_cases": range(1, 33),
        "learning_rate": [3e-3],
        "rank": [16],
    },
}
FULL_LEARNING_RATE = 2e-5
DEFAULT_CASE_COUNTS = {"default": 2000, "paper": 1000}
MAX_PART_COUNT = 3  # Each part of a recipe was drawn with the next seed.
GRAPH_ORIGIN_KEYS = "graph", "version", "retriever", "hops", "context_tokens", "encoder"
UNRECORDED_OPTIONS = {"relation", "entity", "wording", "define", "valid", "valid_cases", "watch"}
CASE_FIELDS = "context", "tokens", "evidence_needed", "evidence_found"
NESTED_FIELDS = {
    "atoms": ("name", "subject", "relation", "object", "text", "label", "supported", "source"),
    "questions": ("text", "family", "label", "supported", "shortcut", "formula"),
    "checks": ("family", "question", "expected", "scored"),
}


def infer_recipe(record: Training) -> str:
    if record.setup["recipe"] != "topics":
        return str(record.setup["recipe"])
    return "paper" if "warm_up_steps" in record.setup else "quick"


def infer_overrides(record: Training) -> list[str]:
    """Return the recipe fields whose stored value only an option can have set."""
    prefix = "topics " if record.setup["recipe"] == "topics" else ""
    defaults = RECIPE_DEFAULTS[prefix + infer_recipe(record)]
    if record.setup["method"] == "full":
        defaults = defaults | {"learning_rate": [FULL_LEARNING_RATE]}
    return [name for name, values in defaults.items() if record.setup[name] not in values]


def has_unrecorded_options(request: Request) -> bool:
    return bool(request.source and UNRECORDED_OPTIONS & request.source.options.keys())


def find_data_conflicts(record: Training, request: Request) -> list[str]:
    """Return what the user changed, given that the examples differ from the stored digests."""
    assert request.source
    match request.source.kind:
        case "graph":
            return _find_graph_conflicts(record, request, request.source.options)
        case "file" if _digest_cases(request.cases, record) == record.setup["data"]:
            return []
        case "edit":  # The directory's closure.json has verified the edits and the rules.
            return []
    return ["data"]


def _find_graph_conflicts(record: Training, request: Request, options: dict[str, Any]) -> list[str]:
    stored_origins = record.setup["origins"]
    requested_origin = request.setup["origins"][0]
    conflicts = [
        name
        for name in GRAPH_ORIGIN_KEYS
        if {origin[name] for origin in stored_origins} != {requested_origin[name]}
    ]
    seed = options.get("seed", 0)
    if any((origin["seed"] - seed) % 2**32 >= MAX_PART_COUNT for origin in stored_origins):
        conflicts.append("seed")
    stored_count = record.setup["cases"]
    drawn_count = request.setup["cases"]
    max_count = options.get("cases", DEFAULT_CASE_COUNTS[request.setup["recipe"]])
    # If the graph has too few facts, the number of cases depends on the sampler.
    is_limited = drawn_count < max_count and drawn_count / 2 <= stored_count <= max_count
    if stored_count not in (max_count, drawn_count) and not is_limited:
        conflicts.append("cases")
    return conflicts


def _digest_cases(cases: list[Case], record: Training) -> str | None:
    """Compute `setup["data"]` over the fields that a case had, with the stored origins."""
    current_origins = list(dict.fromkeys(case.origin for case in cases))
    if len(current_origins) != len(record.setup["origins"]):
        return None
    stored_origins = dict(zip(current_origins, record.setup["origins"], strict=True))
    digests = []
    for case in cases:
        fields = {"format": 1, "origin": stored_origins[case.origin]}
        fields |= {name: getattr(case, name) for name in CASE_FIELDS}
        for name, item_fields in NESTED_FIELDS.items():
            items = getattr(case, name)
            fields[name] = [{key: getattr(item, key) for key in item_fields} for item in items]
        # Raw keeps the order of the keys, which `digest` would sort.
        digests.append(digest(msgspec.Raw(msgspec.json.encode(fields))))
    return digest(digests)
