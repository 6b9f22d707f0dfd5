"""What a store records about each graph."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from kgload.formats import stored_as
from kgload.normal.draft import Draft
from kgload.rules.rule import Rule

FORMAT = 2

IdSource = Literal["property", "name", "element"]


class Attachment(msgspec.Struct, frozen=True, kw_only=True):
    """Which part of a user's database a graph is, and the state in which it was last read."""

    labels: list[str]  # Empty for all, as is `relations`.
    relations: list[str]
    name_properties: list[str]
    id_property: str
    ids: IdSource | None  # None until the first reading has chosen.
    uri: str = ""
    database: str = ""  # Its id, which is the same by any address.
    transaction: int | None = None  # The last that was committed, if the server tells.


class GraphInfo(msgspec.Struct, frozen=True):
    format: int
    name: str
    version: str  # Of its content and its declared rules, which together decide every suite.
    entities: int
    relations: int
    triples: int
    imported: str  # Or last changed.
    label: str  # Of this copy alone: its nodes' label in Neo4j, its folder in the local store.
    vacant: int = 0  # Numbers whose entities were removed.
    typed: bool = False
    attachment: Attachment | None = None
    source: str | None = None  # A catalogue name or an absolute path. None if it was not recorded.
    source_version: str | None = None  # Its `content_version` before any change.
    version_without_rules: str | None = None  # None if no rule is declared.
    source_rules: tuple[Rule, ...] = ()  # Declared in `source`, and replaced by each import.
    user_rules: tuple[Rule, ...] = ()  # Declared since, and kept by each import of `source`.
    rules_updated: str = ""  # When `user_rules` was last set.
    checksums: dict[str, str] = {}  # The SHA-256 of each table's file, in the local store.

    @classmethod
    def new(cls, name: str, draft: Draft, **others: Any) -> Self:
        counts = {table: draft.count(table) for table in ("entities", "relations", "triples")}
        fields = {"imported": datetime.now(UTC).isoformat(), **counts, **others}
        info = cls(FORMAT, name, draft.version, label=new_label(name), typed=draft.typed, **fields)
        return info.revise(source_version=draft.version, source_rules=merge_rules(draft.rules))

    @classmethod
    def stored(cls, fields: dict[str, object]) -> Self:
        return stored_as(cls, fields, FORMAT, f"The graph '{fields.get('name')}'")

    @property
    def numbers(self) -> int:
        """How many its entities have had."""
        return self.entities + self.vacant

    @property
    def content_version(self) -> str:
        """The version of the triples, names, types and hierarchy alone."""
        return self.version_without_rules or self.version

    @property
    def declared_rules(self) -> tuple[Rule, ...]:
        return merge_rules([*self.source_rules, *self.user_rules])

    def revise(self, content_version: str | None = None, **fields: Any) -> Self:
        """Return a copy with `fields` replaced, whose `version` matches its content and rules."""
        content_version = content_version or self.content_version
        revised = replace(self, version=content_version, version_without_rules=None, **fields)
        if not revised.declared_rules:
            return revised
        digest = hashlib.sha256(msgspec.json.encode([content_version, revised.declared_rules]))
        return replace(
            revised, version=digest.hexdigest()[:16], version_without_rules=content_version
        )

    def with_added_rules(self, rules: Iterable[Rule]) -> Self:
        user_rules = merge_rules([*self.user_rules, *rules])
        return self.revise(user_rules=user_rules, rules_updated=datetime.now(UTC).isoformat())

    def without_rules(self, rules: Iterable[Rule]) -> Self:
        keys = {rule.key for rule in rules}
        return self.revise(
            source_rules=tuple(rule for rule in self.source_rules if rule.key not in keys),
            user_rules=tuple(rule for rule in self.user_rules if rule.key not in keys),
            rules_updated=datetime.now(UTC).isoformat(),
        )

    def with_rules_of(self, other: GraphInfo) -> Self:
        """Return a copy with the rules of `other`, whose `imported` is now if they differ."""
        revised = self.with_user_rules_of(other).revise(source_rules=other.source_rules)
        if revised.version == self.version:
            return revised
        return replace(revised, imported=datetime.now(UTC).isoformat())

    def with_user_rules_of(self, other: GraphInfo) -> Self:
        return self.revise(user_rules=other.user_rules, rules_updated=other.rules_updated)


def merge_rules(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """Return `rules` normalized and sorted. Of those with the same key, the last is kept."""
    by_key = {rule.key: rule.normalize() for rule in rules}
    # An int and a float would be encoded, and so hashed, differently.
    return tuple(sorted(r._replace(confidence=float(r.confidence)) for r in by_key.values()))


def new_label(name: str) -> str:
    return get_label_prefix(name) + secrets.token_hex(4)


def get_label_prefix(name: str) -> str:
    return f"KG_{re.sub('[^A-Za-z0-9]', '_', name)}_"
