"""The part of a graph that a user wants tested."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kgload.edges import ends_of, relations_of
from kgload.stores.base import Graph
from lfc.inputs.lookup import Lookup
from lfc.retrieval.triple import Ranking, Triple


class Selection(NamedTuple):
    facts: Ranking
    admits: Callable[[Triple], bool]  # Whether a triple, true or false, is of the chosen kind.
    listed: bool = False  # By the user, and so tested in that order.


def select(graph: Graph, relation_names: Sequence[str], entity_names: Sequence[str]) -> Selection:
    """The facts that have one of the relations, and one of the entities at either end."""
    lookup = Lookup(graph, entity_names)
    relations = {number for name in relation_names for number in lookup.relations(name)}
    entities = set(map(lookup.entity, entity_names))

    def admits(triple: Triple) -> bool:
        return (not relations or triple.relation in relations) and (
            not entities or not entities.isdisjoint(triple[::2])
        )

    if relations:
        facts = graph.with_relations(sorted(relations))
        if entities:
            facts = facts[np.isin(facts[:, ::2], list(entities)).any(axis=1)]
        return Selection(facts, admits)
    found = []
    for edges_of, order in (graph.outgoing(entities), 1), (graph.incoming(entities), -1):
        for entity in entities:
            edges = edges_of[entity]
            columns = [np.full(len(edges), entity), relations_of(edges), ends_of(edges)]
            found.append(np.column_stack(columns[::order]))
    return Selection(np.unique(np.concatenate(found), axis=0), admits)


def listed(facts: Sequence[Triple]) -> Selection:
    known = set(facts)
    return Selection(np.array(facts), lambda triple: triple in known, listed=True)
