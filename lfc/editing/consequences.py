"""What changed facts imply and contradict by rules, as claims for the solver."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Literal, NamedTuple

from kgload.errors import LfcError
from kgload.rules.edge_index import Fact
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.deduction.claims import Claim, Claims, Link
from lfc.deduction.verdicts import judge
from lfc.editing.world import World
from lfc.settings import MOST_CLAIMS

# A stored fact stands, unless a change is against it. Then it gives way before any rule does.
STANDING, CHALLENGED = 1.0, 0.5001
COMPOSITION = "composition"

type Path = tuple[Fact, ...]


class Edit(NamedTuple):
    fact: Fact
    is_true: bool


class Consequences:
    def __init__(self, world: World, rules: RuleSet) -> None:
        self.graph, self._world, self._rules = Claims(), world, rules
        self.places: dict[Fact, int] = {}
        self._new = deque[Fact]()
        self._linked: set[tuple[object, ...]] = set()

    def follow(self, edits: Sequence[Edit], drop_conflicts: bool = False) -> None:
        """Afterwards the world is as the verdicts say."""
        for fact, is_true in edits:
            claim = self._claim(fact, 0)
            if claim.trusted not in (None, is_true):
                raise LfcError(
                    f'The edits contradict each other: "{claim.text}" is true and false.'
                )
            if claim.trusted is None and is_true:
                self._admit(fact, claim)
            claim.trusted = is_true
        for fact, is_true in edits:
            if not is_true:
                self._challenge(fact)
        while self._new:
            self._apply_rules(self._new.popleft())
        judge(self.graph, drop_conflicts=drop_conflicts)
        for fact, place in self.places.items():
            if not self.graph.claims[place].verdict:
                self._world.remove(fact)

    def compose(self, hops: int, most: int, seed: int) -> None:
        """Paths through each new fact, up to `most` of each length. Each step has one end."""
        world, claims, rng, done = self._world, self.graph.claims, Random(seed), set[Path]()
        for fact, place in list(self.places.items()):
            is_new = claims[place].verdict and (claims[place].trusted or not claims[place].stored)
            paths: list[Path] = [(fact,)] if is_new and world.is_sole(fact) else []
            for _ in range(1, hops):
                longer = list(dict.fromkeys(p for path in paths for p in self._longer(path)))
                rng.shuffle(longer)
                paths = list(islice((path for path in longer if world.is_sole(path[0])), most))
                for path in paths:
                    if path not in done:
                        done.add(path)
                        self._add_path(path)

    def _longer(self, path: Path) -> Iterator[Path]:
        world, first, last = self._world, path[0].subject, path[-1].object
        met = {last, *(fact.subject for fact in path)}
        for relation in world.relations(last):
            if len(onward := world.facts(last, relation)) == 1 and onward[0].object not in met:
                yield *path, *onward
        for relation in world.relations(first, "incoming"):
            before = world.facts(first, relation, "incoming")
            yield from ((fact, *path) for fact in before if fact.subject not in met)

    def _add_path(self, path: Path) -> None:
        for fact in path:
            self._claim(fact, 0).verdict = True
        subject, object = map(self._world.name, (path[0].subject, path[-1].object))
        relations = [fact.relation for fact in path]
        text = f"{subject} | {' > '.join(relations)} | {object}"
        premises = tuple(self.places[fact] for fact in path)
        self.graph.links.append(Link("implies", premises, len(self.graph.claims), COMPOSITION))
        self._append(Claim(text, 1, verdict=True, path=(subject, *relations, object)))

    def _apply_rules(self, fact: Fact) -> None:
        world, (subject, relation, object) = self._world, fact
        for rule in self._rules.get_rules(relation):
            if rule.reverses:
                self._derive((fact,), Fact(object, rule.gives, subject), rule)
            elif rule.kind == "subproperty":
                self._derive((fact,), Fact(subject, rule.gives, object), rule)
            elif rule.then:
                for second in world.facts(object, rule.then):
                    self._derive((fact, second), Fact(subject, rule.gives, second.object), rule)
            else:
                for other in self._find_contradicted(fact, rule):
                    self._challenge(other)
                    self._link((fact,), other, rule)
        for before in world.relations(subject, "incoming"):
            for rule in self._rules.get_rules(before):
                if rule.then == relation:
                    for first in world.facts(subject, before, "incoming"):
                        self._derive((first, fact), Fact(first.subject, rule.gives, object), rule)

    def _find_contradicted(self, fact: Fact, rule: Rule) -> list[Fact]:
        """Return the facts that `fact` excludes by a single-valued or an asymmetric `rule`."""
        if rule.kind == "single-valued":
            others = self._world.facts(fact.subject, fact.relation)
        else:
            from_object = self._world.facts(fact.object, fact.relation)
            others = [other for other in from_object if other.object == fact.subject]
        return [other for other in others if other != fact]

    def _derive(self, premises: Path, fact: Fact, rule: Rule) -> None:
        if fact in premises or (rule.then and fact.subject == fact.object):
            return
        if fact not in self.places and not self._world.is_stored(fact):
            hop = 1 + max(self._claim(premise, 0).hop for premise in premises)
            self._admit(fact, self._claim(fact, hop))
        self._link(premises, fact, rule)

    def _challenge(self, fact: Fact) -> None:
        """A stored fact that is in doubt takes with it those that imply it on their own."""
        claim = self._claim(fact, 0)
        if claim.stored and claim.probability != CHALLENGED:
            claim.probability = CHALLENGED
            for premise, rule in self._find_single_premises(fact):
                self._challenge(premise)
                self._link((premise,), fact, rule)

    def _find_single_premises(self, fact: Fact) -> Iterator[tuple[Fact, Rule]]:
        for is_reversed in True, False:
            subject, object = fact[::-2] if is_reversed else fact[::2]
            for relation, objects in self._world.stored(subject).items():
                for rule in self._rules.get_rules(relation) if object in objects else ():
                    has_same_form = rule.reverses == is_reversed and not rule.then
                    if has_same_form and rule.gives == fact.relation:
                        yield Fact(subject, relation, object), rule

    def _admit(self, fact: Fact, claim: Claim) -> None:
        self._new.append(fact)
        if not claim.stored:
            self._world.add(fact)

    def _link(self, premises: Path, conclusion: Fact, rule: Rule) -> None:
        for fact in *premises, conclusion:
            self._claim(fact, 0)
        *starts, end = (self.places[fact] for fact in (*premises, conclusion))
        excludes = not rule.gives
        if (
            key := (rule, *(sorted([*starts, end]) if excludes else [*starts, end]))
        ) in self._linked:
            return
        self._linked.add(key)
        kind: Literal["implies", "contradicts"] = "contradicts" if excludes else "implies"
        self.graph.links.append(Link(kind, tuple(starts), end, rule.text, rule.confidence))
        self._require_room()

    def _claim(self, fact: Fact, hop: int) -> Claim:
        if fact not in self.places:
            world, self.places[fact] = self._world, len(self.graph.claims)
            path = world.name(fact.subject), fact.relation, world.name(fact.object)
            stored = world.is_stored(fact)
            chance = STANDING if stored else 0.5
            self._append(Claim(" | ".join(path), hop, probability=chance, path=path, stored=stored))
        return self.graph.claims[self.places[fact]]

    def _append(self, claim: Claim) -> None:
        self.graph.claims.append(claim)
        self._require_room()

    def _require_room(self) -> None:
        if max(len(self.graph.claims), len(self.graph.links)) > MOST_CLAIMS:
            raise LfcError(
                f"The edits have over {MOST_CLAIMS:,} consequences. Give fewer edits, --hops or "
                "--paths, or a higher --confidence."
            )
