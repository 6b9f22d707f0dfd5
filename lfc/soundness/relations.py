"""What a graph reveals about the logic of its relations, beyond the rules that can be mined."""

from collections import Counter
from functools import cache
from itertools import chain

import numpy as np

from kgload.rules.edge_index import OPPOSITE
from kgload.rules.inference import BackwardChainer
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.soundness.kinds import EntityKinds, Role

MIN_SYMMETRY_RATIO = 0.05  # A relation with this fraction of mirrored triples has no direction.
MIN_ONE_TO_ONE_RATIO = 0.8
MAX_DIFFERENT_KIND_OVERLAP = 0.1
MIN_SAME_KIND_OVERLAP = 0.5
REVERSE_PROBE_COUNT = 7
PATH_PROBE_COUNT = 3
CYCLE_PROBE_STATES = 1000
MIN_CYCLIC_COMPONENT_SIZE = 4
LARGE_COMPONENT_SIZE = 20
MAX_NETWORK_DEPTH = 20


class RelationTraits:
    """Each trait is computed once for a relation, from fixed samples.

    Args:
        strict: Whether a one-to-one relation needs a declaration to have a direction. Its ends
            can differ in kind although it is symmetric, as with husbands and wives.
    """

    def __init__(self, rules: RuleSet, strict: bool) -> None:
        self._rules = rules
        self._edges = rules.edges
        self._strict = strict
        self._kinds = EntityKinds(rules.edges)
        relations = rules.edges.graph.relations
        self.mirrored_relations = {r.name for r in relations if r.mirrored >= MIN_SYMMETRY_RATIO}
        self.is_directed = cache(self._is_directed)
        self.is_dense = cache(self._is_dense)
        self.may_be_inverse = cache(self._may_be_inverse)
        self.may_be_transitive = cache(self._may_be_transitive)
        self.get_sampled_entities = cache(self._collect_sampled_entities)
        self._get_stored_inverses = cache(self._probe_stored_inverses)
        self._is_one_way_within_kind = cache(self._check_one_way_within_kind)

    def find_path_inverses(self, relation: str) -> list[str]:
        """Return the relations that may be inverses within a transitive `relation`.

        A hierarchy can be stored partly as "part of" and partly as "contains", and an equivalence
        as one edge for each member, which makes `relation` its own inverse.
        """
        if self._rules.is_turned_off(Rule("transitive", relation)):
            return []
        inverses = set(self._get_stored_inverses(relation)) if self._has_paths(relation) else set()
        if self._is_one_way_within_kind(relation):
            inverses.add(relation)
            if self.may_be_transitive(relation):
                roles = (Role(relation, direction) for direction in OPPOSITE)
                adjacent = set().union(*map(self._kinds.find_adjacent_relations, roles))
                candidates = filter(self._is_one_way_within_kind, adjacent)
                inverses.update(name for name in candidates if self.may_be_inverse(name, relation))
        return [
            name
            for name in sorted(inverses)
            if name == relation or all(map(self.may_be_transitive, (relation, name)))
        ]

    def _collect_sampled_entities(self, relation: str) -> set[int]:
        return set(np.concatenate(self._edges.get_sample(relation)).tolist())

    def _is_directed(self, relation: str) -> bool:
        """Whether there is evidence that r(a, b) does not imply r(b, a).

        A low fraction of mirrored triples is none: a symmetric relation is often stored once.
        """
        declared_keys = {rule.key for rule in self._rules.declared_rules}
        symmetry = Rule("symmetric", relation)
        if self._rules.is_turned_off(symmetry) or Rule("asymmetric", relation).key in declared_keys:
            return True
        return (
            symmetry.key not in declared_keys
            and relation not in self.mirrored_relations
            and not (self._strict and self._is_one_to_one(relation))
            and self._get_end_overlap(relation) < MAX_DIFFERENT_KIND_OVERLAP
        )

    def _is_one_to_one(self, relation: str) -> bool:
        sample = self._edges.get_sample(relation)
        return all(len(set(ends.tolist())) >= MIN_ONE_TO_ONE_RATIO * len(ends) for ends in sample)

    def _get_end_overlap(self, relation: str) -> float:
        return self._kinds.get_overlap(Role(relation, "outgoing"), Role(relation, "incoming"))

    def _has_paths(self, relation: str) -> bool:
        subjects, objects = self._edges.get_sample(relation)
        return not set(subjects.tolist()).isdisjoint(objects.tolist())

    def _probe_stored_inverses(self, relation: str) -> dict[str, float]:
        """Map each relation that reverses several probed facts to the fraction that it reverses."""
        subjects, objects = (
            e[:REVERSE_PROBE_COUNT].tolist() for e in self._edges.get_sample(relation)
        )
        counts = Counter(
            chain(*map(set, map(self._edges.find_relations, objects, subjects, strict=True)))
        )
        return {name: count / len(subjects) for name, count in counts.items() if count > 1}

    def _check_one_way_within_kind(self, relation: str) -> bool:
        """Whether `relation` joins entities of one kind, and mostly has no stored inverse."""
        return max(self._get_stored_inverses(relation).values(), default=0) <= 0.5 and (
            self._has_paths(relation) or self._get_end_overlap(relation) >= MIN_SAME_KIND_OVERLAP
        )

    def _may_be_inverse(self, premise: str, conclusion: str) -> bool:
        """Whether `premise` joins the kinds of entities that `conclusion` joins, in reverse."""
        if premise == conclusion:
            return not self.is_directed(premise)
        if self._rules.is_turned_off(Rule("inverse", premise, gives=conclusion)):
            return False
        return all(
            self._kinds.get_overlap(Role(premise, direction), Role(conclusion, opposite))
            >= MAX_DIFFERENT_KIND_OVERLAP
            for direction, opposite in OPPOSITE.items()
        )

    def _may_be_transitive(self, relation: str, inverse: str | None = None) -> bool:
        """False if it is declared not to be, or has a large strongly connected component.

        Transitivity would link all pairs of such a component, as in a network of borders.

        Args:
            inverse: A relation whose reversed edges count as edges of `relation`.
        """
        rules = [Rule("transitive", relation).normalize()]
        if inverse:
            rules.append(Rule("inverse", inverse, gives=relation))
        elif self._rules.is_declared(rules[0]):
            return not self._rules.is_turned_off(rules[0])
        chainer = BackwardChainer(self._edges, rules, CYCLE_PROBE_STATES)
        half_size = len(self.get_sampled_entities(relation)) // 2
        min_size = min(LARGE_COMPONENT_SIZE, max(MIN_CYCLIC_COMPONENT_SIZE, half_size))
        for entity in self._select_probes(relation):
            forward = chainer.find_reachable(entity, relation, "outgoing")
            if len(forward.paths) < min_size:
                continue
            backward = chainer.find_reachable(entity, relation, "incoming")
            # In a large network both searches branch too quickly to meet.
            is_network = not (forward.is_complete or backward.is_complete) and (
                len(forward.get_proof(next(reversed(forward.paths))) or ()) <= MAX_NETWORK_DEPTH
            )
            if is_network or len(forward.paths.keys() & backward.paths) >= min_size:
                return False
        return True

    def _is_dense(self, relation: str) -> bool:
        """Whether `relation` is cyclic, and two of its edges link most pairs of its entities."""
        if self.may_be_transitive(relation):
            return False
        sampled = self.get_sampled_entities(relation)
        probes = self._select_probes(relation)
        linked_count = 0
        for entity in probes:
            middles = self._edges.get_neighbors(entity, relation, "outgoing") or []
            self._edges.get_keys(middles, "outgoing")
            ends = (self._edges.get_neighbors(m, relation, "outgoing") or () for m in middles)
            linked_count += len(sampled.intersection(chain(middles, *ends)))
        return 2 * linked_count > len(probes) * len(sampled)

    def _select_probes(self, relation: str) -> list[int]:
        """Prefer entities that are in the middle of a path."""
        subjects, objects = (ends.tolist() for ends in self._edges.get_sample(relation))
        return (sorted(set(subjects).intersection(objects)) or objects)[:PATH_PROBE_COUNT]
