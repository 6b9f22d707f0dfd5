"""The titles and values by which a column is recognized as a qualifier of its row."""

import re

# Patterns over normalized titles. These roles are applied, so the whole title must match.
APPLIED_ROLES = {
    "label": r"(gold|true|truth)?label|(ground)?truth(value)?|verdict|veracity|holds"
    r"|(is)?(true|valid|correct)|is(fact|positive)",
    "negation": r"(is)?(negated|negative|false)|negation|neg|not",
    "withdrawal": r"(is)?(deprecated|obsolete|retracted|withdrawn|deleted|superseded)",
    "status": r"status|rank|(predicate)?modifier|qualifiers?",
}
# These also match a nested key, such as `properties.confidence`.
CHECKED_ROLES = {
    "confidence": r".*(confidence|probability|certainty|likelihood|plausibility|score)"
    r"(level|value)?|(conf|prob|trust|reliability)(pct|percent)?",
    "weight": r"(edge|link|relation|relationship|triple)?weight",
    "time": r"(valid|invalid|effective|expire[ds]?|deleted)(from|to|since|until|till|through|at|on)"
    r"|(start|begin|end|from|to|valid|effective|expiry|expiration)(date|time|year|timestamp)"
    r"|(date|time|year)(from|to|start|end)|start|begin|end|from|to|since|until|expires|expiry"
    r"|validity|pointintime|asof|date|datetime|time|timestamp|year|period",
    "status": r".*qualifiers?|qualifiedpredicate|polarity|modality|factuality|direction"
    r"|conditions?|units?|action|op|operation",
}
# Counters and keys, which are 0 or 1 in a small file without being flags.
BOOKKEEPING = (
    r"(row|line|edge|doc|chunk|source|case|pair|claim)?(id|idx|index|number)"
    r"|.*count|unnamed\d*|n|row|line|page|fold|split|version|(num)?hops?"
)
# Patterns over each word of a title. Such a column may describe something other than its row, as
# `source.deleted` does, so a possible label, status or denial is checked and never applied.
WORD_ROLES = {
    "possible_denial": r"negated|negation|deprecated|obsolete|retracted|withdrawn|deleted"
    r"|superseded",
    "confidence": r"confidence|probability|certainty|likelihood|plausibility|score",
    "time": r"started|began|ended|since|until|till|expire[ds]?|expiry|expiration|validity"
    r"|terminated|ceased|discontinued|revoked",
    "possible_status": r"status|qualifiers?|polarity|modality|factuality",
    "possible_label": r"label|truth|verdict|veracity|true|false|valid|correct|verified",
}
# The role of a nested key, such as `properties.status`, by the role that it has as a title.
NESTED_ROLES = {
    "label": "possible_label",
    "negation": "possible_denial",
    "withdrawal": "possible_denial",
    "status": "possible_status",
}
# Two adjacent words that give a time, as in `contract_valid_to`.
TIME_PHRASE = (
    r"(valid|invalid|effective|active) (from|to|through|thru)|(starts?|begins?|ends?) (at|on)"
)
DATE_WORDS = {"date", "datetime", "time", "timestamp", "year"}
# A date beside one of these words says when a record was made, or describes an entity.
METADATA_WORDS = {
    *("created", "creation", "updated", "update", "modified", "added", "import", "imported"),
    *("retrieved", "retrieval", "accessed", "access", "extracted", "extraction", "load", "crawl"),
    *("published", "publication", "pub", "source", "birth", "zone"),
}

BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "+1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}
LABEL_VALUES = {
    **BOOLEANS,
    **dict.fromkeys(["supports", "supported", "positive", "correct"], True),
    **dict.fromkeys(["refutes", "refuted", "negative", "incorrect", "-1", "-1.0"], False),
}
NEGATION_VALUES = {**BOOLEANS, "not": True, "negated": True}
UNDECIDED_VALUES = {"not enough info", "not_enough_info", "nei"}
MISSING_VALUES = {"na", "n/a", "nan", "null", "none", "unknown", "-", "?", "\\n"}

AFFIRMED_STATUSES = {
    *("normal", "preferred", "normalrank", "preferredrank", "active", "current", "valid", "true"),
    *("asserted", "affirmed", "accepted", "approved", "confirmed", "verified", "positive"),
    *("add", "insert", "assert", "forward"),
}
NEGATED_STATUSES = {"not", "negated", "false", "refuted"}
WITHDRAWN_STATUSES = {
    *("deprecated", "deprecatedrank", "obsolete", "retracted", "withdrawn", "deleted"),
    *("superseded", "rejected"),
}

# A column of unknown title is rejected if it has only FLAG_VALUES, any of DENIAL_VALUES, or both a
# true and a false word of LABEL_VALUES.
FLAG_VALUES = {*LABEL_VALUES, "+", "pos", "neg", "on", "off"}
DENIAL_VALUES = {
    *NEGATED_STATUSES,
    *WITHDRAWN_STATUSES,
    *("refutes", "negative", "incorrect", "wrong", "invalid", "fake", "absent", "disputed"),
    *("remove", "delete", "retract", "denied", "disagree", "hypothetical"),
    *("inactive", "disabled", "former", "expired", "ended", "terminated", "discontinued"),
    *("revoked", "canceled", "cancelled"),
}

NEO4J_TYPE_SUFFIX = re.compile(r":(boolean|int|long|float|double|string|(local)?date(time)?)$")


def normalize_title(title: str) -> str:
    """Make `is_true`, `Is true?`, `isTrue` and `isTrue:boolean` equal."""
    return re.sub(r"[\W_]+", "", NEO4J_TYPE_SUFFIX.sub("", title.strip().lower()))


def get_role(title: str) -> str:
    """Return a key of one of the tables of roles, `bookkeeping` or `unknown`.

    The most specific match decides: the whole title, then a nested key, then a word.
    """
    if title.endswith(":IGNORE"):  # As in a header for neo4j-admin.
        return "bookkeeping"
    keys = [normalize_title(key) for key in title.split(".")]
    name = normalize_title(title)
    if role := _match_role(APPLIED_ROLES, [name]) or _match_role(CHECKED_ROLES, keys[-1:]):
        return role
    is_bookkeeping = re.fullmatch(BOOKKEEPING, keys[-1])
    if is_bookkeeping and len(keys) == 1:
        return "bookkeeping"
    if role := _match_role(APPLIED_ROLES, keys) or _match_role(CHECKED_ROLES, keys):
        return NESTED_ROLES.get(role, role)
    if role := _get_word_role(title):
        return role
    is_id = re.search(r"([ _](?i:id)|[a-z]Id)$", title)
    return "bookkeeping" if is_bookkeeping or is_id else "unknown"


def _get_word_role(title: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()
    words = re.findall(r"[^\W\d_]+", NEO4J_TYPE_SUFFIX.sub("", spaced))
    is_dated = not DATE_WORDS.isdisjoint(words) and METADATA_WORDS.isdisjoint(words)
    if is_dated or re.search(rf"\b({TIME_PHRASE})\b", " ".join(words)):
        return "time"
    return _match_role(WORD_ROLES, words)


def _match_role(patterns: dict[str, str], names: list[str]) -> str | None:
    """Return the first role whose pattern matches the whole of one of `names`."""
    for role, pattern in patterns.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return role
    return None
