"""Evidence that the entities at two ends of relations are of different kinds."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from kgload.arrays import sort_distinct
from kgload.edges import Direction, sample
from kgload.rules.edge_index import OPPOSITE, EdgeIndex

PROFILE_ENTITY_COUNT = 12
MIN_ROLE_EVIDENCE = 5  # Sampled facts that a relation needs before its entities' roles count.
MIN_FEATURES_PER_ENTITY = 0.5


class Role(NamedTuple):
    """One end of a relation: "outgoing" stands for its subjects, "incoming" for its objects."""

    relation: str
    direction: Direction


class Profile(NamedTuple):
    """The fraction of a role's sampled entities that have each type, and each role.

    A key of `roles` is the name index of an outgoing relation, or its complement (`~index`) for an
    incoming one.
    """

    types: dict[str, float]
    roles: dict[int, float]


class EntityKinds:
    def __init__(self, edges: EdgeIndex) -> None:
        self._edges = edges
        self._get_profile = cache(self._compute_profile)
        self.get_overlap = cache(self._compute_overlap)

    def find_adjacent_relations(self, role: Role) -> set[str]:
        """Return the relations that the sampled entities of `role` have, in either direction."""
        return {self._edges.names[max(key, ~key)] for key in self._get_profile(role).roles}

    def _compute_overlap(self, first: Role, second: Role) -> float:
        """Return the overlap coefficient of two roles' types, else of their other relations.

        It is 0 for different kinds, and 1 for the same kind or if the evidence is too little.
        """
        first_profile = self._get_profile(first)
        second_profile = self._get_profile(second)
        overlap = _compute_overlap_coefficient(first_profile.types, second_profile.types)
        if overlap is not None:
            return overlap
        relations = first.relation, second.relation
        if min(len(self._edges.get_sample(r).subjects) for r in relations) < MIN_ROLE_EVIDENCE:
            return 1
        first_roles = dict(first_profile.roles)
        second_roles = dict(second_profile.roles)
        for index in map(self._edges.name_indices.__getitem__, relations):
            for roles in first_roles, second_roles:
                roles.pop(index, None)
                roles.pop(~index, None)
        overlap = _compute_overlap_coefficient(first_roles, second_roles)
        return 1 if overlap is None else overlap

    def _compute_profile(self, role: Role) -> Profile:
        subjects, objects = self._edges.get_sample(role.relation)
        ends = subjects if role.direction == "outgoing" else objects
        entities = sample(sort_distinct(ends), PROFILE_ENTITY_COUNT).tolist()
        graph = self._edges.graph
        type_counts = Counter(chain(*graph.types(entities)) if graph.info.typed else ())
        roles = {}
        for direction in OPPOSITE:
            self._edges.get_keys(entities, direction)
            indices = (self._edges.get_name_indices(entity, direction) for entity in entities)
            for index, count in Counter(chain(*indices)).items():
                roles[index if direction == "outgoing" else ~index] = count / len(entities)
        return Profile({name: count / len(entities) for name, count in type_counts.items()}, roles)


def _compute_overlap_coefficient[T: Hashable](
    first: Mapping[T, float], second: Mapping[T, float]
) -> float | None:
    """None if the entities of either have too few features."""
    smaller_total = min(sum(first.values()), sum(second.values()))
    if smaller_total < MIN_FEATURES_PER_ENTITY:
        return None
    return sum(min(first[key], second[key]) for key in first.keys() & second) / smaller_total
