"""A logical rule over relations."""

from typing import Literal, NamedTuple

Kind = Literal[
    "symmetric", "asymmetric", "transitive", "inverse", "subproperty", "chain", "single-valued"
]
MIN_CONFIDENCE = 0.5  # Exclusive. A declared rule with no more than this is turned off.


class Rule(NamedTuple):
    """A rule that is stored with a graph has relation ids; one from a `RuleSet` has names.

    Attributes:
        relation: The relation of the first premise.
        then: The relation of the second premise, if there is one.
        gives: The relation of the conclusion, if the rule derives a fact.
    """

    kind: Kind
    relation: str
    then: str = ""
    gives: str = ""
    confidence: float = 1.0

    def normalize(self) -> Rule:
        """Return the canonical form, which has `then` and `gives` wherever they apply."""
        kind, relation = self.kind, self.relation
        if kind == "transitive" or (kind == "chain" and relation == self.then == self.gives):
            return Rule("transitive", relation, relation, relation, self.confidence)
        if kind == "symmetric" or (kind == "inverse" and relation == self.gives):
            return Rule("symmetric", relation, "", relation, self.confidence)
        return self

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies the rule regardless of its confidence."""
        return self.normalize()[:-1]

    @property
    def text(self) -> str:
        if self.kind == "chain":
            return f"chain: {self.relation}, then {self.then}, gives {self.gives}"
        if self.kind in ("inverse", "subproperty"):
            return f"{self.kind}: {self.relation} gives {self.gives}"
        return f"{self.kind}: {self.relation}"

    @property
    def reverses(self) -> bool:
        """Whether the conclusion swaps the subject and the object of the premise."""
        return self.kind in ("inverse", "symmetric")
