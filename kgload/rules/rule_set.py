"""The rules in force for a graph: the declared ones, and those mined from its triples."""

from collections.abc import Callable, Iterable
from functools import cache, partial

import polars as pl

from kgload.names import readable, relation_name
from kgload.rules.edge_index import EdgeIndex
from kgload.rules.mining import RuleMiner
from kgload.rules.rule import MIN_CONFIDENCE, Rule
from kgload.stores.base import Graph


class RuleSet:
    """Rules over relation names. A relation is mined when its rules are first requested.

    Args:
        extra_rules: Declared rules that add to, or override, those stored with `graph`.
        mine: Whether to mine rules.
        min_mined_confidence: Mined rules with a lower confidence are not in force.
    """

    def __init__(
        self,
        graph: Graph,
        extra_rules: Iterable[Rule] = (),
        mine: bool = True,
        min_mined_confidence: float = MIN_CONFIDENCE,
    ) -> None:
        self.edges = EdgeIndex(graph)
        self._mine = mine
        self._min_mined_confidence = min_mined_confidence
        rules = _resolve_names(graph, [*graph.get_declared_rules(), *extra_rules])
        self._declared_by_key = {rule.key: rule for rule in rules}
        self.declared_rules = [
            rule for rule in self._declared_by_key.values() if rule.confidence > MIN_CONFIDENCE
        ]
        miner = RuleMiner(self.edges)
        self.get_mined_single_premise_rules = cache(
            partial(self._mine_rules, miner.mine_single_premise_rules)
        )
        self.get_mined_chain_rules = cache(partial(self._mine_rules, miner.mine_chain_rules))
        self.get_rules = cache(self._collect_rules)

    def list_rules(self) -> list[Rule]:
        """Return every rule in force: the declared ones, then the mined ones by confidence."""
        mined = [
            rule
            for relation in self.edges.names
            for rule in self.get_rules(relation)
            if not self.is_declared(rule)
        ]
        return self.declared_rules + sorted(mined, key=lambda rule: (-rule.confidence, rule))

    def is_declared(self, rule: Rule) -> bool:
        return rule.key in self._declared_by_key

    def is_turned_off(self, rule: Rule) -> bool:
        """Whether `rule` is declared not to hold, by a confidence of 0.5 or less."""
        declared = self._declared_by_key.get(rule.key) if self._declared_by_key else None
        return declared is not None and declared.confidence <= MIN_CONFIDENCE

    def _collect_rules(self, relation: str) -> list[Rule]:
        """Return the rules in force whose first premise has `relation`."""
        mined = self.get_mined_chain_rules(relation) + self.get_mined_single_premise_rules(relation)
        return sorted(mined) + [rule for rule in self.declared_rules if rule.relation == relation]

    def _mine_rules(self, mine_rules: Callable[[str], list[Rule]], relation: str) -> list[Rule]:
        return [
            rule
            for rule in (mine_rules(relation) if self._mine else ())
            if rule.confidence >= self._min_mined_confidence and not self.is_declared(rule)
        ]


def _resolve_names(graph: Graph, rules: list[Rule]) -> list[Rule]:
    """Replace relation ids with names. An id without triples is named as an import would."""
    if not rules:
        return []
    ids = pl.DataFrame({"id": list({id for rule in rules for id in rule[1:4] if id})})
    derived = ids.with_columns(name=readable(relation_name(pl.col("id")), pl.col("id")))
    names = {"": "", **dict(derived.iter_rows()), **{r.id: r.name for r in graph.relations}}
    return [
        Rule(kind, names[relation], names[then], names[gives], confidence).normalize()
        for kind, relation, then, gives, confidence in rules
    ]
