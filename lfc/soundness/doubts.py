"""Reasons to doubt that a fact is false, although the graph does not store it."""

from collections.abc import Iterator
from functools import cache

from kgload.edges import Direction
from kgload.rules.edge_index import NAME_BITS, NAME_MASK, Fact
from kgload.rules.inference import BackwardChainer, Proof
from kgload.rules.rule import Rule
from kgload.rules.rule_set import RuleSet
from lfc.soundness.clusters import ClusterFinder
from lfc.soundness.relations import RelationTraits


class DoubtFinder:
    """Each doubt is a rule, in force or merely possible, by which a fact would be true.

    Args:
        strict: Whether to also report rules that the graph's statistics make unlikely. A sampler
            can discard any candidate, but a statement that a user wrote needs a label if possible.
    """

    def __init__(self, rules: RuleSet, strict: bool) -> None:
        self.rules = rules
        self.traits = RelationTraits(rules, strict)
        self._edges = rules.edges
        self._strict = strict
        certain_rules = (rule for rule in rules.declared_rules if rule.confidence == 1)
        self._prover = BackwardChainer(rules.edges, certain_rules)
        self._declared_chainer = BackwardChainer(rules.edges, rules.declared_rules)
        self._get_chainer = cache(self._create_chainer)
        self._clusters = ClusterFinder(rules.edges, self.traits, self.is_reverse_doubtful)
        self._get_chain_rules = cache(self._index_chain_rules)

    def prove(self, fact: Fact) -> Proof | None:
        """Return the stored facts from which declared rules of confidence 1 derive `fact`."""
        return self._prover.derive(fact).proof if self._prover.can_derive(fact.relation) else None

    def is_sound_negative(self, fact: Fact) -> bool:
        subject, relation, object = fact
        is_stored = relation in self._edges.find_relations(subject, object)
        return subject != object and not is_stored and self.find_doubt(fact) is None

    def find_doubt(self, fact: Fact) -> Rule | None:
        """Return a rule by which `fact` may be true, or None if it is soundly false."""
        return next(self._generate_doubts(fact), None)

    def is_reverse_doubtful(self, stored_relation: str, relation: str) -> bool:
        """Whether `stored_relation`(b, a) casts doubt on the falsity of `relation`(a, b)."""
        if stored_relation == relation:
            return not self.traits.is_directed(relation)
        inversion = Rule("inverse", stored_relation, gives=relation)
        if self._strict:
            return not self.rules.is_turned_off(inversion)
        if self._is_mined(inversion):
            return True
        # If the converse is mined, the graph stores both directions and mining can be trusted.
        converse = Rule("inverse", relation, gives=stored_relation)
        return self.traits.may_be_inverse(stored_relation, relation) and not self._is_mined(
            converse
        )

    def find_possible_objects(self, subject: int, relation: str) -> set[int] | None:
        """Return each x for which `relation`(subject, x) is stored, or may hold by a path or an
        inverse. None if the search is incomplete.
        """
        reach = self._get_chainer(relation).find_reachable(subject, relation, "outgoing")
        members = self._clusters.find_members(subject, relation)
        if members is None or not reach.is_complete:
            return None
        objects = members.union(reach.paths)
        if relation in self._edges.find_relations(subject, subject):
            objects.add(subject)
        names = self._edges.names
        for key in self._edges.get_keys([subject], "incoming")[subject].tolist():
            if self.traits.may_be_inverse(names[key & NAME_MASK], relation):
                objects.add(key >> NAME_BITS)
        return objects

    def _generate_doubts(self, fact: Fact) -> Iterator[Rule]:
        """The cheapest checks come first."""
        subject, relation, object = fact
        for other in self._edges.find_relations(object, subject):
            if self.is_reverse_doubtful(other, relation):
                yield Rule("inverse", other, gives=relation).normalize()
        for other in self._edges.find_relations(subject, object):
            if self._is_mined(inclusion := Rule("subproperty", other, gives=relation)):
                yield inclusion

        transitivity = Rule("transitive", relation)
        paths = self._edges.find_two_step_paths(subject, object)
        is_short_path = self._strict and (relation, relation) in paths
        if is_short_path and not (
            self.rules.is_turned_off(transitivity) or self.traits.is_dense(relation)
        ):
            yield transitivity
        for first, second in sorted(paths):
            if rule := self._get_chain_rules(first).get((second, relation)):
                yield rule

        declared = [rule for rule in self.rules.declared_rules if rule.gives == relation]
        if declared:
            proof, is_decided = self._declared_chainer.derive(fact)
            if proof or not is_decided:
                yield min(declared, key=lambda rule: rule.confidence)
        if (declared or self._may_have_long_path(fact)) and self._get_chainer(relation).derive(
            fact
        ).proof:
            yield transitivity
        if inverse := self._clusters.find_linking_inverse(fact):
            inversion = Rule("inverse", inverse, gives=relation).normalize()
            yield transitivity if self.rules.is_declared(inversion) else inversion

    def _may_have_long_path(self, fact: Fact) -> bool:
        """A quick necessary condition for a path of `fact.relation` with two edges or more."""
        subject, relation, object = fact
        successors = self._edges.get_neighbors(subject, relation, "outgoing")
        if successors == []:
            return False
        predecessors = self._edges.get_neighbors(object, relation, "incoming")
        if successors is None or predecessors is None:
            return True
        direction: Direction = "outgoing" if len(successors) <= len(predecessors) else "incoming"
        middles = min(successors, predecessors, key=len)
        self._edges.get_keys(middles, direction)
        return any(self._edges.get_neighbors(m, relation, direction) != [] for m in middles)

    def _create_chainer(self, relation: str) -> BackwardChainer:
        """Apply all declared rules, and assume that `relation` is transitive if it may be."""
        rules = list(self.rules.declared_rules)
        if self.traits.may_be_transitive(relation):
            rules.append(Rule("transitive", relation).normalize())
        return BackwardChainer(self._edges, rules)

    def _index_chain_rules(self, relation: str) -> dict[tuple[str, str], Rule]:
        return {
            (rule.then, rule.gives): rule for rule in self.rules.get_mined_chain_rules(relation)
        }

    def _is_mined(self, rule: Rule) -> bool:
        mined_rules = self.rules.get_mined_single_premise_rules(rule.relation)
        return any(mined.kind == rule.kind and mined.gives == rule.gives for mined in mined_rules)
