"""Backward chaining: the facts about an entity that follow from stored triples by rules."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from kgload.edges import Direction
from kgload.rules.edge_index import OPPOSITE, EdgeIndex, Fact
from kgload.rules.rule import Rule

MAX_SEARCH_STATES = 10_000
CACHED_SEARCH_COUNT = 4
MAX_PENDING_STEPS = 8  # Bounds chain rules that nest. Transitive paths may have any length.

type Proof = tuple[Fact, ...]  # The stored facts that a conclusion follows from.
type Path = tuple[Path, int, Step] | None  # The path to an entity, that entity, and a step from it.


class Step(NamedTuple):
    relation: str
    direction: Direction
    inside_transitive_path: bool = False


class Reach(NamedTuple):
    paths: dict[int, Path]  # By the entity that is reached.
    is_complete: bool  # False if the search stopped at one of its limits.

    def get_proof(self, entity: int) -> Proof | None:
        facts = []
        path = self.paths.get(entity)
        while path:
            path, source, (relation, direction, _) = path
            subject, object = (source, entity) if direction == "outgoing" else (entity, source)
            facts.append(Fact(subject, relation, object))
            entity = source
        return tuple(reversed(facts)) or None


class Derivation(NamedTuple):
    proof: Proof | None
    is_decided: bool


class BackwardChainer:
    def __init__(
        self, edges: EdgeIndex, rules: Iterable[Rule], max_states: int = MAX_SEARCH_STATES
    ) -> None:
        self._edges = edges
        self._max_states = max_states
        self.find_reachable = lru_cache(CACHED_SEARCH_COUNT)(self._search)
        self._get_expansions = cache(lambda step: list(self._expand_step(step)))
        self._rules_by_conclusion: dict[str, list[Rule]] = {}
        for rule in rules:
            self._rules_by_conclusion.setdefault(rule.gives, []).append(rule)

    def can_derive(self, relation: str) -> bool:
        return relation in self._rules_by_conclusion

    def derive(self, fact: Fact) -> Derivation:
        """Search from the subject of `fact` and, if that search is incomplete, from its object."""
        searches: list[tuple[int, Direction, int]] = [
            (fact.subject, "outgoing", fact.object),
            (fact.object, "incoming", fact.subject),
        ]
        for start, direction, target in searches:
            reach = self.find_reachable(start, fact.relation, direction)
            if target in reach.paths or reach.is_complete:
                return Derivation(reach.get_proof(target), is_decided=True)
        return Derivation(None, is_decided=False)

    def _search(self, start: int, relation: str, direction: Direction) -> Reach:
        """Find each other entity that `relation` links to `start`, stored or by the rules.

        This is a breadth-first search over states of an entity and the steps left to take from it.
        """
        queue = deque[tuple[tuple[Step, ...], dict[int, Path]]]()
        queue.append(((Step(relation, direction),), {start: None}))
        visited = defaultdict[tuple[Step, ...], dict[int, Path]](dict)
        state_count = 0
        is_complete = True
        while queue and state_count <= self._max_states:
            pending, frontier = queue.popleft()
            seen = visited[pending]
            frontier = {entity: path for entity, path in frontier.items() if entity not in seen}
            seen.update(frontier)
            state_count += len(frontier)
            if not (frontier and pending):
                continue
            step, remaining = pending[0], pending[1:]
            reached, has_all_edges = self._follow_stored_edges(frontier, step)
            is_complete = is_complete and has_all_edges
            queue.append((remaining, reached))
            for premises in self._get_expansions(step):
                if len(premises) + len(remaining) <= MAX_PENDING_STEPS:
                    queue.append((premises + remaining, frontier))
        visited[()].pop(start, None)
        return Reach(visited[()], is_complete and not queue)

    def _follow_stored_edges(
        self, frontier: dict[int, Path], step: Step
    ) -> tuple[dict[int, Path], bool]:
        """Return the entities one `step` further, and whether those are all of them."""
        relation, direction, _ = step
        self._edges.get_keys(frontier, direction)
        reached: dict[int, Path] = {}
        is_complete = True
        for entity, path in frontier.items():
            neighbors = self._edges.get_neighbors(entity, relation, direction)
            if neighbors:
                reached.update(dict.fromkeys(neighbors, (path, entity, step)))
            if neighbors is None or len(reached) > self._max_states:
                is_complete = False
        return reached, is_complete

    def _expand_step(self, step: Step) -> Iterator[tuple[Step, ...]]:
        """Yield the premises of each rule that concludes `step`, in the order of traversal."""
        for rule in self._rules_by_conclusion.get(step.relation, ()):
            if rule.kind == "transitive":
                # One edge, then the rest of the path. Splitting a path in other ways adds nothing.
                if not step.inside_transitive_path:
                    yield step._replace(inside_transitive_path=True), step
            elif rule.then:
                premises = Step(rule.relation, step.direction), Step(rule.then, step.direction)
                yield premises if step.direction == "outgoing" else premises[::-1]
            else:
                direction = OPPOSITE[step.direction] if rule.reverses else step.direction
                yield (Step(rule.relation, direction, step.inside_transitive_path),)
