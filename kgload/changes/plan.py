"""What a change does to a graph, worked out from the triples around it alone."""

import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from kgload.edges import HUB, Direction, Edges, pack, sample
from kgload.errors import LfcError
from kgload.names import extend_taken_names
from kgload.patch import Patch
from kgload.stores.base import Graph
from kgload.stores.info import GraphInfo
from kgload.tables import ENDS, MOST_RELATIONS, OBJECTS_KEPT, PARTS, RELATIONS, Tables


class Plan(NamedTuple):
    after: GraphInfo
    patch: Patch | None  # None if no triple changes.


def plan(graph: Graph, given: Tables, removing: bool) -> Plan:
    before = graph.info
    with graph.reading():
        entities, relations, triples = _numbered(graph, given)
        new_entities = entities.filter(pl.col("number") >= before.numbers)
        if not removing:
            new_entities, relations = _make_names_distinct(graph, new_entities, relations)
        around = graph.around(_ends(triples).filter(_ends(triples) < before.numbers).to_list())
    changed = triples.join(around, PARTS, "semi" if removing else "anti").sort(PARTS)
    if changed.is_empty():
        return Plan(before, None)
    touched, nothing = _ends(changed), changed.clear()
    if removing:
        now, new_entities = around.join(changed, PARTS, "anti"), new_entities.clear()
    else:
        now = pl.concat([around, changed])

    counts = now.group_by(number="subject").len("degree")
    patch = Patch(
        *((nothing, changed) if removing else (changed, nothing)),
        entities=new_entities,
        gone=touched.filter(~touched.is_in(_ends(now).implode())).to_list(),
        relations=_relations(graph, relations, changed, around, now),
        degrees=touched.to_frame("number").join(counts, "number", "left").fill_null(0),
        hubs={direction: _hubs(touched, around, now, direction) for direction in ENDS},
    )
    return Plan(_after(graph, patch), patch)


def _numbered(graph: Graph, given: Tables) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The given tables, in the graph's numbers. What it lacks gets the next ones."""

    def numbers(found: list[int | None], first_free: int) -> pl.Series:
        known = pl.Series(found, dtype=pl.UInt32)
        return known.fill_null(known.is_null().cum_sum() + (first_free - 1)).alias("number")

    found = graph.find("id", given.entities["id"].to_list())
    entity = numbers([some[0] if some else None for some in found], graph.info.numbers)
    known = {relation.id: number for number, relation in enumerate(graph.relations)}
    relation = numbers([known.get(id) for id in given.relations["id"]], len(known))
    pairs = zip(PARTS, (entity, relation, entity), strict=True)
    return (
        given.entities.select(entity, pl.all()),
        given.relations.select(relation, "id", "name"),
        pl.DataFrame({part: number.gather(given.triples[part]) for part, number in pairs}),
    )


def _make_names_distinct(
    graph: Graph, new_entities: pl.DataFrame, relations: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Extend each new name that is shortened from an IRI, if the graph has that name already."""
    is_new = pl.col("number") >= len(graph.relations)
    new_relations = extend_taken_names(
        relations.filter(is_new), lambda names: [name in graph.relations_named for name in names]
    )
    return (
        extend_taken_names(new_entities, lambda names: list(map(bool, graph.find("name", names)))),
        pl.concat([relations.filter(~is_new), new_relations]),
    )


def _ends(triples: pl.DataFrame) -> pl.Series:
    return pl.concat([triples["subject"], triples["object"]]).unique().sort()


def _hubs(
    touched: pl.Series, before: pl.DataFrame, now: pl.DataFrame, direction: Direction
) -> dict[int, Edges | None]:
    owner, end = ENDS[direction]
    of_a_hub = pl.col(owner).is_in(touched.implode()) & (pl.len().over(owner) > HUB)
    samples: dict[int, Edges | None] = dict.fromkeys(before.filter(of_a_hub)[owner].unique())
    for _, edges in now.filter(of_a_hub).group_by(owner):
        packed = pack(edges["relation"].to_numpy(), edges[end].to_numpy())
        samples[edges[owner][0]] = sample(packed, HUB)
    return samples


def _relations(
    graph: Graph, given: pl.DataFrame, changed: pl.DataFrame, old: pl.DataFrame, now: pl.DataFrame
) -> pl.DataFrame:
    """`old` and `now` have all the triples of the entities that the change touches."""
    touched = _ends(changed).implode()
    grown = _by_relation(now, given) - _by_relation(old, given)
    paired = _by_relation(_mutual(now), given) - _by_relation(_mutual(old), given)
    objects = now.filter(pl.col("object").is_in(touched)).group_by("relation")
    objects_of = dict(objects.agg(pl.col("object").unique()).iter_rows())
    moved, rows = set(touched[0]), []
    for number, id, name in given.filter(grown[given["number"]] != 0).sort("number").iter_rows():
        mirrored, sampled, size = 0.0, list[int](), 0
        if number < len(graph.relations):
            id, name, mirrored, sampled, size = graph.relations[number]
        candidates = [n for n in sampled if n not in moved] + objects_of.get(number, [])
        mutual, size = round(mirrored * size) + paired[number], size + int(grown[number])
        share = float(np.clip(mutual / size, 0, 1)) if size else 0.0
        kept = sample(np.array(candidates, np.int64), OBJECTS_KEPT).tolist()
        rows.append((number, id, name, share, kept, size))
    return pl.DataFrame(rows, {"number": pl.UInt32, **RELATIONS}, orient="row")


def _by_relation(triples: pl.DataFrame, relations: pl.DataFrame) -> np.ndarray:
    length = relations["number"].to_numpy().max() + 1
    return np.bincount(triples["relation"].to_numpy(), minlength=length)[:length]


def _mutual(triples: pl.DataFrame) -> pl.DataFrame:
    directed = triples.filter(pl.col("subject") != pl.col("object"))
    return directed.join(directed, left_on=PARTS, right_on=PARTS[::-1], how="semi")


def _after(graph: Graph, patch: Patch) -> GraphInfo:
    before = graph.info
    sizes = {number: relation.size for number, relation in enumerate(graph.relations)}
    sizes |= dict(patch.relations.select("number", "size").iter_rows())
    if len(sizes) > MOST_RELATIONS:
        raise LfcError(f"'{before.name}' would have over {MOST_RELATIONS:,} relations.")
    if len(patch.removed) == before.triples:
        raise LfcError(f"That would leave no triple. Use `kgload drop {before.name}`.")
    # Numbers depend on the order of changes, and suites on numbers: so the version does too.
    parts = patch.added, patch.removed, patch.entities, patch.relations.select("id", "name")
    digest = hashlib.sha256(
        "\0".join([before.content_version, *(p.write_ndjson() for p in parts)]).encode()
    )
    return before.revise(
        content_version=digest.hexdigest()[:16],
        entities=before.entities + len(patch.entities) - len(patch.gone),
        relations=sum(map(bool, sizes.values())),
        triples=before.triples + len(patch.added) - len(patch.removed),
        imported=datetime.now(UTC).isoformat(),
        vacant=before.vacant + len(patch.gone),
        typed=before.typed or bool(patch.entities["types"].count()),
    )
