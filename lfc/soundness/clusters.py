"""Entities that are related if a relation is both transitive and the inverse of a relation."""

from collections.abc import Callable
from functools import cache, lru_cache

from kgload.edges import Direction
from kgload.rules.edge_index import OPPOSITE, EdgeIndex, Fact
from lfc.soundness.relations import RelationTraits

QUICK_SEARCH_SIZE = 30
MAX_SEARCH_SIZE = 500
SMALL_CLASS_SIZE = 20
MAX_CLASS_EDGES_PER_ENTITY = 1.2
MAX_CLASS_COVERAGE = 0.8
CACHED_SEARCH_COUNT = 1000
CACHED_CLASS_MEMBER_COUNT = 500_000


class ClusterFinder:
    """Follows hierarchies that are stored under two names, and equivalence classes.

    Args:
        is_reverse_doubtful: Whether its first relation may be the inverse of its second.
    """

    def __init__(
        self,
        edges: EdgeIndex,
        traits: RelationTraits,
        is_reverse_doubtful: Callable[[str, str], bool],
    ) -> None:
        self._edges = edges
        self._traits = traits
        self._is_reverse_doubtful = is_reverse_doubtful
        self._get_inverses = cache(self._find_inverses)
        self._get_reach = lru_cache(CACHED_SEARCH_COUNT)(self._search)
        self._classes: dict[tuple[int, str], frozenset[int]] = {}

    def find_members(self, subject: int, relation: str) -> set[int] | None:
        """Return each object that `relation` may give `subject`. None if they are too many."""
        members = set[int]()
        for inverse in self._get_inverses(relation):
            if inverse == relation:
                members |= self._get_class(subject, relation)
            elif self._traits.may_be_transitive(relation, inverse):
                reach = self._get_reach(subject, relation, inverse, "outgoing", MAX_SEARCH_SIZE)
                if reach is None:
                    return None
                members |= reach
        return members - {subject}

    def find_linking_inverse(self, fact: Fact) -> str | None:
        """Return a possible inverse with which the subject of `fact` reaches its object."""
        subject, relation, object = fact
        inverses = self._get_inverses(relation)
        # A path must leave the subject and enter the object, by `relation` or by the inverse.
        ends: list[tuple[int, Direction]] = [(subject, "outgoing"), (object, "incoming")]
        for entity, direction in ends:
            if inverses and self._edges.get_neighbors(entity, relation, direction) == []:
                indices = self._edges.get_name_indices(entity, OPPOSITE[direction])
                inverses = [name for name in inverses if self._edges.name_indices[name] in indices]
        return next((inverse for inverse in inverses if self._is_linked(fact, inverse)), None)

    def _find_inverses(self, relation: str) -> list[str]:
        inverses = self._traits.find_path_inverses(relation)
        return [inverse for inverse in inverses if self._is_reverse_doubtful(inverse, relation)]

    def _is_linked(self, fact: Fact, inverse: str) -> bool:
        """In a hierarchy, the search from one of the two ends is short."""
        subject, relation, object = fact
        if inverse == relation:
            return object in self._get_class(subject, relation)
        searches: list[tuple[int, Direction, int]] = [
            (subject, "outgoing", object),
            (object, "incoming", subject),
        ]
        for max_size in QUICK_SEARCH_SIZE, MAX_SEARCH_SIZE:
            for start, direction, target in searches:
                reach = self._get_reach(start, relation, inverse, direction, max_size)
                if reach is not None:
                    return target in reach and self._traits.may_be_transitive(relation, inverse)
                if not self._traits.may_be_transitive(relation, inverse):
                    return False
        return False

    def _get_class(self, entity: int, relation: str) -> frozenset[int]:
        """Return the connected component of `entity` if it may be an equivalence class."""
        if (entity, relation) not in self._classes:
            if len(self._classes) > CACHED_CLASS_MEMBER_COUNT:
                self._classes.clear()
            component, is_complete = self._traverse(
                entity, relation, relation, "outgoing", MAX_SEARCH_SIZE
            )
            is_class = is_complete and self._may_be_class(component, relation)
            members = frozenset(component if is_class else ())
            self._classes.update(((member, relation), members) for member in component)
        return self._classes[entity, relation]

    def _may_be_class(self, component: set[int], relation: str) -> bool:
        """A class leaves out part of the relation, and is small or is stored as a spanning tree."""
        sampled = self._traits.get_sampled_entities(relation)
        if len(sampled & component) > MAX_CLASS_COVERAGE * len(sampled):
            return False
        if len(component) <= SMALL_CLASS_SIZE:
            return True
        pairs = {
            frozenset((entity, neighbor))
            for entity in component
            for neighbor in self._edges.get_neighbors(entity, relation, "outgoing") or ()
        }
        return len(pairs) <= MAX_CLASS_EDGES_PER_ENTITY * len(component)

    def _search(
        self, start: int, relation: str, inverse: str, direction: Direction, max_size: int
    ) -> set[int] | None:
        reached, is_complete = self._traverse(start, relation, inverse, direction, max_size)
        return reached if is_complete else None

    def _traverse(
        self, start: int, relation: str, inverse: str, direction: Direction, max_size: int
    ) -> tuple[set[int], bool]:
        """Follow `relation` in `direction` and `inverse` against it, up to `max_size` entities.

        Returns:
            The entities reached, and whether those are all.
        """
        reached = {start}
        frontier = [start]
        while frontier:
            if len(frontier) > 1:
                self._edges.prefetch(frontier)
            next_frontier: list[int] = []
            for entity in frontier:
                forward = self._edges.get_neighbors(entity, relation, direction)
                backward = self._edges.get_neighbors(entity, inverse, OPPOSITE[direction])
                if forward is None or backward is None:
                    return reached, False
                unseen = {*forward, *backward} - reached
                reached |= unseen
                next_frontier += unseen
                if len(reached) > max_size:
                    return reached, False
            frontier = next_frontier
        return reached, True
