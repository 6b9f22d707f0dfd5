"""A graph as its source lists it: in any order, perhaps with repeats, and perhaps still on disk."""

from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from kgload.names import entity_name, is_iri, readable, relation_name, shorten_iris
from kgload.rules.rule import Rule
from kgload.tables import NO_HIERARCHY, NO_TYPES

NO_NAME = pl.lit(None, pl.String).alias("name")


@dataclass(frozen=True)
class Listing:
    """A key is the source's own for an entity or relation: its id, or a number."""

    entities: pl.LazyFrame  # key, id, name, types: just those in a triple
    relations: pl.LazyFrame  # key, id, name
    triples: pl.LazyFrame  # subject, relation, object: keys
    hierarchy: pl.DataFrame = field(default_factory=NO_HIERARCHY.clone)
    rules: tuple[Rule, ...] = ()  # Declared by the source, with relation ids.

    @classmethod
    def of(cls, triples: pl.DataFrame, names: pl.DataFrame | None = None) -> Self:
        """From triples of ids."""
        ends = pl.concat([triples["subject"].unique(), triples["object"].unique()])
        entities, relations = (
            ids.unique().to_frame("key").lazy().with_columns(NO_NAME, id="key")
            for ids in (ends, triples["relation"])
        )
        listing = cls(entities.with_columns(NO_TYPES), relations, triples.lazy())
        return listing if names is None else listing.with_names(names)

    def with_names(self, names: pl.DataFrame) -> Self:
        """With these `id` and `name` pairs ahead of its own."""
        given = names.lazy().select("id", given="name")

        def named(table: pl.LazyFrame, given: pl.LazyFrame) -> pl.LazyFrame:
            joined = table.join(given, on="id", how="left")
            return joined.with_columns(name=pl.coalesce("given", "name")).drop("given")

        # Where both are numbered from 0, the names are the entities'.
        numbers = self.relations.filter(pl.col("id").str.contains("^[0-9]+$"))
        both = self.entities.join(numbers, on="id", how="semi")
        relations = named(self.relations, given.join(both, on="id", how="anti")).collect()
        return replace(self, entities=named(self.entities, given), relations=relations.lazy())

    def with_distinct_names(self) -> Self:
        """Name each unnamed IRI so that it does not read like another entity or relation."""
        id = pl.col("id")
        # A literal that repeats the name of its own subject, as in `:Ann :nick "Ann"`, is no clash.
        is_own_name = is_iri(subject := pl.col("subject").cast(pl.String)) & (
            entity_name(subject) == pl.col("object").cast(pl.String)
        )
        own_names = self.triples.filter(is_own_name).select(key="object")
        others = self.entities.join(own_names, "key", "anti")
        return replace(
            self,
            entities=_name_iris(self.entities, others, entity_name(id)),
            relations=_name_iris(self.relations, self.relations, relation_name(id)),
        )

    def with_types(self, types: pl.DataFrame) -> Self:
        """With these `id` and `type` pairs in place of its own."""
        lists = types.lazy().group_by("id").agg(types=readable(pl.col("type")).unique().sort())
        return replace(self, entities=self.entities.drop("types").join(lists, "id", "left"))

    def with_hierarchy(self, hierarchy: pl.DataFrame) -> Self:
        return replace(self, hierarchy=hierarchy)


def _name_iris(table: pl.LazyFrame, others: pl.LazyFrame, derived: pl.Expr) -> pl.LazyFrame:
    """Fill in the names of IRIs in `table`, avoiding the given or `derived` names of `others`."""
    is_unnamed_iri = pl.col("name").is_null() & is_iri(pl.col("id"))
    iris = table.filter(is_unnamed_iri).select("id").collect(engine="streaming")
    if iris.is_empty():
        return table
    taken = others.filter(~is_unnamed_iri).select(readable(pl.col("name"), derived, pl.col("id")))
    names = iris.with_columns(short=shorten_iris(iris["id"], taken.collect().to_series()))
    joined = table.join(names.lazy(), "id", "left")
    return joined.with_columns(name=pl.coalesce("name", "short")).drop("short")
