"""Readable names: what a model sees in place of ids."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import unquote

import polars as pl

URL = r"^[a-zA-Z][a-zA-Z0-9+.-]*://\S+$"
PATH = r"^/\S+$"
LAST_SEGMENT = r"([^/#]+)[/#]*$"
# The local name of an IRI is the first match. In all but the last, a slash is part of the name.
LOCAL_NAMES = [
    r"#/*([^#]*[^/#])[/#]*$",
    r"://[^/]+/(?:resource|wiki)/([^#]*[^/#])[/#]*$",  # As in DBpedia's AB/CD.
    r"([^/#]*[0-9]{4}/[0-9]{2}(?:[0-9]{2})?(?:_[^/#]*)?)/?$",  # A season, such as 2001/02.
    LAST_SEGMENT,
]


def is_iri(id: pl.Expr) -> pl.Expr:
    return id.str.contains(URL)


def entity_name(id: pl.Expr) -> pl.Expr:
    # Not paths: AC/DC is a name, and the last segment of /m/027rn says nothing.
    iri = pl.when(is_iri(id)).then(id)
    local_names = (iri.str.extract(pattern) for pattern in LOCAL_NAMES)
    return pl.coalesce(*local_names, id).str.replace_all("_", " ")


def relation_name(id: pl.Expr) -> pl.Expr:
    last_segment = id.str.extract(LAST_SEGMENT).str.replace_all("_", " ")
    return pl.when(id.str.contains(PATH)).then(last_segment).otherwise(entity_name(id))


def readable(*choices: pl.Expr) -> pl.Expr:
    """The first choice that is not blank, made safe as one part of `subject | relation | object`.

    With no bar or line break inside a name, two lines are equal only if their parts are.
    """
    tidy = [
        choice.str.normalize("NFC")
        .str.replace_all(r"[\s\p{Cc}]+", " ")
        .str.replace_all("|", "¦", literal=True)
        .str.strip_chars()
        .replace("", None)
        for choice in choices
    ]
    return pl.coalesce(*tidy, pl.lit("?"))


def shorten_iris(iris: pl.Series, taken: pl.Series) -> pl.Series:
    """Name each of `iris` by its shortest suffix that no other one has and that is not `taken`."""
    names = _decode_names(iris.to_frame("id").select(entity_name(pl.col("id"))).to_series())
    return _extend_names(iris, names, lambda n: n.is_duplicated() | n.is_in(taken.implode()))


def extend_taken_names(
    table: pl.DataFrame, are_taken: Callable[[list[str]], Sequence[bool]]
) -> pl.DataFrame:
    """Extend each `name` that was shortened from its `id` and that a stored graph has already."""

    def find_collisions(names: pl.Series) -> pl.Series:
        return names.is_duplicated() | pl.Series(are_taken(names.to_list()), dtype=pl.Boolean)

    iris = table.filter(is_iri(pl.col("id")))
    if iris.is_empty():
        return table
    names = _extend_names(iris["id"], iris["name"], find_collisions)
    return table.with_columns(
        name=pl.col("id").replace_strict(iris["id"], names, default=pl.col("name"))
    )


def _extend_names(
    iris: pl.Series, names: pl.Series, find_collisions: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Extend all colliding names by one segment a round, so that their order does not matter."""
    names = names.clone()
    while len(indices := find_collisions(names).arg_true()):
        longer = _get_longer_names(iris.gather(indices), names.gather(indices))
        if longer.equals(names.gather(indices)):
            break
        names.scatter(indices, longer)
    return names


def _get_longer_names(iris: pl.Series, names: pl.Series) -> pl.Series:
    """Return the suffix after each of `names`, or at last the IRI. A label is not a suffix."""
    suffixes = [
        (index, iri[match.end() :].rstrip("/#"))
        for index, iri in enumerate(iris)
        for match in reversed(list(re.finditer("[/#]+(?=[^/#])", iri)))
    ]
    texts = pl.Series([suffix for _, suffix in suffixes], dtype=pl.String)
    candidates: list[list[str]] = [[] for _ in iris]
    decoded = _decode_names(texts.str.replace_all("_", " "))
    for (index, _), text in zip(suffixes, decoded, strict=True):
        candidates[index].append(text)
    longer = [
        [*choices, iri][choices.index(name) + 1] if name in choices else name
        for iri, name, choices in zip(iris, names, candidates, strict=True)
    ]
    return pl.Series(longer, dtype=pl.String)


def _decode_names(names: pl.Series) -> pl.Series:
    escaped = names.str.contains("%", literal=True).arg_true()
    decoded = pl.Series(list(map(unquote, names.gather(escaped))), dtype=pl.String)
    return pl.select(readable(pl.lit(names.clone().scatter(escaped, decoded)))).to_series()
