"""Declaring rules for a stored graph, and listing those in force."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kgload import history
from kgload.library import Copies, find_graph, open_newest_copy, open_stores, require_current
from kgload.progress import note
from kgload.rules.file import read_rules
from kgload.rules.rule import MIN_CONFIDENCE, Rule
from kgload.rules.rule_set import RuleSet
from kgload.stores.writing import locked


class RuleListing(NamedTuple):
    declared: list[Rule]
    mined: list[Rule]
    turned_off: list[Rule]  # Declared not to hold. These have relation ids, and the others names.


def list_rules(copies: Copies) -> RuleListing:
    """Return the rules in force for the newest of a graph's `copies`."""
    with open_newest_copy(copies) as graph, graph.reading():
        rule_set = RuleSet(graph)
        rules = rule_set.list_rules()
    return RuleListing(
        declared=[rule for rule in rules if rule_set.is_declared(rule)],
        mined=[rule for rule in rules if not rule_set.is_declared(rule)],
        turned_off=[r for r in graph.get_declared_rules() if r.confidence <= MIN_CONFIDENCE],
    )


def declare_rules(
    name: str, path: Path | None, stores: Sequence[str], clear: bool = False
) -> list[str]:
    """Add the rules in `path` to a graph, and return the names of the stores that changed.

    An attached graph has its rules in the local store alone.

    Args:
        clear: Whether to remove every declared rule first, including those of the source.
    """
    store_names = [store_name for store_name, _ in find_graph(name, stores)]
    changed = []
    with open_stores(store_names) as opened, locked(name, opened):
        newest = max(opened, key=lambda store: store.info(name).imported)
        require_current(newest, name)
        before = newest.info(name)
        rules = read_rules(path, newest.open(name)) if path else []
        kept = before.without_rules(before.declared_rules) if clear else before
        target = kept.with_added_rules(rules)
        for store in opened:
            info = store.info(name)
            if info.content_version != target.content_version:
                note(f"The {store.name} store has an older '{name}', which stays as it is.")
                continue
            store.update_info(info.with_rules_of(target))
            if info.version != target.version:
                history.record(name, target.version, is_default=False)
                changed.append(store.name)
    return changed
