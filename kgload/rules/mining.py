"""Rules that a graph mostly obeys, estimated from a fixed sample of each relation."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from kgload.arrays import Indices, join_sorted, mark_group_heads, sort_distinct
from kgload.edges import Direction, ends_of, relations_of
from kgload.rules.edge_index import (
    KEY_BITS,
    MAX_OBJECTS_PER_SUBJECT,
    NAME_BITS,
    NAME_MASK,
    EdgeIndex,
    EdgeKeys,
    concatenate_keys,
)
from kgload.rules.rule import MIN_CONFIDENCE, Kind, Rule
from kgload.stores.base import ARRAY_OVERHEAD, CACHED_EDGES
from kgload.stores.cache import BatchCache

MIN_SUPPORT = 10
MAX_CARRIER_SYMMETRY = 0.1


class RuleMiner:
    """A rule's confidence is `hits / (trials + 1)`, so no mined rule is certain."""

    def __init__(self, edges: EdgeIndex) -> None:
        self._edges = edges
        self._get_second_steps = BatchCache(
            self._fetch_second_steps, CACHED_EDGES, lambda keys: len(keys) + ARRAY_OVERHEAD
        )

    def mine_single_premise_rules(self, relation: str) -> list[Rule]:
        """Return the single-valued, symmetric, inverse and subproperty rules of `relation`."""
        subjects, objects = self._edges.get_sample(relation)
        parallel_counts = self._count_relations(subjects, objects)
        del parallel_counts[relation]
        # A hub's sample may lack the edge to its neighbor, which then has it among its own.
        opposite_counts = self._count_relations(objects, subjects) | self._count_relations(
            subjects, objects, "incoming"
        )
        counts_by_kind: dict[Kind, Counter[str]] = {
            "subproperty": parallel_counts,
            "inverse": opposite_counts,
        }
        estimates = [
            (Rule(kind, relation, gives=name), hit_count, len(subjects))
            for kind, counts in counts_by_kind.items()
            for name, hit_count in counts.items()
        ]
        object_counts = np.unique_counts(subjects).counts
        single_count = int((object_counts == 1).sum())
        estimates.append((Rule("single-valued", relation), single_count, len(object_counts)))
        return _select_rules(estimates)

    def mine_chain_rules(self, relation: str) -> list[Rule]:
        """Return the chain and transitive rules whose first premise has `relation`."""
        subjects, objects = self._edges.get_sample(relation)
        if not len(subjects):
            return []
        middles = objects.tolist()
        fact_rows, second_steps = concatenate_keys(self._get_second_steps(middles), middles)
        distinct_subjects, subject_rows = np.unique_inverse(subjects)
        is_open = second_steps >> NAME_BITS != subjects[fact_rows]
        path_ends = (subject_rows[fact_rows] << 32 | second_steps >> NAME_BITS)[is_open]
        second_names = second_steps[is_open] & NAME_MASK
        trial_counts = np.bincount(second_names)

        owners, keys = self._edges.gather_keys(distinct_subjects.tolist(), "outgoing")
        conclusions = owners << KEY_BITS | keys
        conclusions = conclusions[mark_group_heads(conclusions, 1)]
        path_rows, conclusion_rows = join_sorted(path_ends, conclusions >> NAME_BITS)
        hits = second_names[path_rows] << NAME_BITS | conclusions[conclusion_rows] & NAME_MASK
        name_pairs, hit_counts = np.unique_counts(hits)
        is_supported = hit_counts >= MIN_SUPPORT

        names = self._edges.names
        estimates = (
            (Rule("chain", relation, names[then], names[gives]), hit_count, int(trial_counts[then]))
            for name_pair, hit_count in zip(
                name_pairs[is_supported].tolist(), hit_counts[is_supported].tolist(), strict=True
            )
            for then, gives in [divmod(name_pair, 1 << NAME_BITS)]
        )
        return [rule for rule in _select_rules(estimates) if not self._is_homophily(rule)]

    def _count_relations(
        self, entities: Indices, neighbors: Indices, direction: Direction = "outgoing"
    ) -> Counter[str]:
        """Count the pairs of parallel `entities` and `neighbors` that each relation links."""
        rows, keys = self._edges.gather_keys(entities.tolist(), direction)
        matches = keys >> NAME_BITS == neighbors[rows]
        links = sort_distinct(rows[matches] << NAME_BITS | keys[matches] & NAME_MASK)
        return Counter(self._edges.names[index] for index in (links & NAME_MASK).tolist())

    def _fetch_second_steps(self, entities: list[int]) -> Iterator[tuple[int, EdgeKeys]]:
        """Keep a few edges of each relation, so that one with many objects does not dominate."""
        edges_by_entity = self._edges.graph.outgoing(entities)
        for entity in entities:
            edges = edges_by_entity[entity]
            edges = edges[mark_group_heads(relations_of(edges), MAX_OBJECTS_PER_SUBJECT)]
            names = self._edges.name_index_by_number[relations_of(edges)]
            yield entity, ends_of(edges) << NAME_BITS | names

    def _is_homophily(self, rule: Rule) -> bool:
        """Whether `rule` copies a value along a symmetric relation, as a continent along borders.

        Neighbors often share a value, but one edit would spread over the whole graph.
        """
        if rule.gives not in (rule.relation, rule.then):
            return False
        graph = self._edges.graph
        carriers = graph.relations_named[rule.relation if rule.gives == rule.then else rule.then]
        return any(graph.relations[number].mirrored > MAX_CARRIER_SYMMETRY for number in carriers)


def _select_rules(estimates: Iterable[tuple[Rule, int, int]]) -> list[Rule]:
    """Keep the rules with enough support and confidence, from (rule, hit_count, trial_count)."""
    return [
        rule._replace(confidence=confidence).normalize()
        for rule, hit_count, trial_count in estimates
        if hit_count >= MIN_SUPPORT
        and (confidence := hit_count / (trial_count + 1)) > MIN_CONFIDENCE
    ]
