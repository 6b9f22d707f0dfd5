"""The file of declared rules: a table or JSON Lines with a rule in each row."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import get_args

import polars as pl

from kgload.errors import LfcError
from kgload.lookup import RelationLookup
from kgload.rules.rule import Kind, Rule
from kgload.sources.titles import Columns
from kgload.sources.user_records import Record, read_records
from kgload.stores.base import Graph

REQUIRED_COLUMNS: Columns = {"rule": {"rule", "kind"}, "relation": {"relation"}}
OPTIONAL_COLUMNS: Columns = {name: {name} for name in ("then", "gives", "confidence")}
ARGUMENTS_BY_KIND = {"inverse": ["gives"], "subproperty": ["gives"], "chain": ["then", "gives"]}
KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}


def read_rules(path: Path, graph: Graph) -> list[Rule]:
    """Return the rules of `path` with relation ids. The file may have ids or names.

    `gives` may be a relation that the graph lacks, which other rules can then refer to.
    """
    records = read_records(path, REQUIRED_COLUMNS, OPTIONAL_COLUMNS)
    new_relations = {record.text("gives") for record in records if record.has("gives")}
    lookup = RelationLookup(graph)

    def find_id(text: str) -> str:
        if text in new_relations and not lookup.find_numbers(text):
            return text
        return graph.relations[lookup.require_numbers(text)[0]].id

    rules: dict[tuple[str, ...], Rule] = {}
    for record in records:
        kind = _read_kind(record)
        columns = ["relation", *ARGUMENTS_BY_KIND.get(kind, ())]
        texts = {column: record.text(column) for column in columns}
        with record.blamed():
            for column in "then", "gives":
                if record.has(column) and column not in texts:
                    raise LfcError(f"a {kind} rule takes no '{column}'.")
            ids = {column: find_id(text) for column, text in texts.items()}
            rule = Rule(kind, **ids, confidence=_read_confidence(record)).normalize()
            if rules.setdefault(rule.key, rule) != rule:
                raise LfcError(f"'{rule.text}' has another confidence in an earlier row.")
    return list(rules.values())


def get_rule_table(rules: Iterable[Rule]) -> pl.DataFrame:
    """Return `rules` in the columns that `read_rules` reads."""
    rows = [
        (
            rule.kind,
            rule.relation,
            rule.then if "then" in arguments else None,
            rule.gives if "gives" in arguments else None,
            rule.confidence,
        )
        for rule in rules
        for arguments in [ARGUMENTS_BY_KIND.get(rule.kind, ())]
    ]
    schema = dict.fromkeys(["rule", "relation", "then", "gives"], pl.String)
    return pl.DataFrame(rows, {**schema, "confidence": pl.Float64}, orient="row")


def _read_kind(record: Record) -> Kind:
    word = record.text("rule").lower().replace(" ", "-").replace("_", "-")
    with record.blamed():
        if word not in KINDS:
            raise LfcError(f"'{word}' is none of the rules {', '.join(KINDS)}.")
    return KINDS[word]


def _read_confidence(record: Record) -> float:
    text = str(record.fields["confidence"]) if record.has("confidence") else "1"
    with suppress(ValueError):
        if 0 <= (confidence := float(text)) <= 1:
            return confidence
    raise LfcError(f"the confidence '{text}' is not a number from 0 to 1, such as 0.9.")
