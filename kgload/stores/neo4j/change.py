"""Applying a patch in place, within one transaction."""

import polars as pl

from kgload.errors import LfcError
from kgload.patch import Patch
from kgload.stores.info import GraphInfo
from kgload.stores.neo4j import loader
from kgload.stores.neo4j.database import Run
from kgload.stores.neo4j.degrees import change_degrees
from kgload.stores.neo4j.properties import encode_info


def write_info(run: Run, before: GraphInfo, after: GraphInfo) -> None:
    properties = encode_info(after) | {"label": before.label}
    if not run("change/begin", before.label, version=before.version, info=properties):
        raise LfcError(f"Something else changed '{before.name}' meanwhile. Run this again.")


def apply(run: Run, before: GraphInfo, after: GraphInfo, patch: Patch) -> None:
    write_info(run, before, after)
    label = before.label
    types = [id for id, *_ in run("read/relations", label)]
    is_new = pl.col("number") >= len(types)
    types += patch.relations.filter(is_new)["id"].to_list()
    changed = {str(row["number"]): row for row in patch.relations.filter(~is_new).to_dicts()}
    run("change/relations", label, relations=changed)
    run("import/relations", label, relations=patch.relations.filter(is_new).to_dicts())
    loader.write_entities(run, label, patch.entities)
    loader.write_triples(run, label, patch.added, types)
    run("change/remove_triples", label, types=types, **patch.removed.to_dict(as_series=False))
    for direction, hubs in patch.hubs.items():
        loader.write_samples(run, label, direction, hubs)
    change_degrees(run, label, patch.degrees)
    run("change/remove_entities", label, graph=before.name, numbers=patch.gone)
