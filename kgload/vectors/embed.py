"""Bringing vector indexes in step with a graph, and searching them."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from kgload.commands import DEFAULT_ENCODER
from kgload.errors import LfcError
from kgload.progress import note, progress
from kgload.stores.base import Graph, Store
from kgload.vectors.encoder import Encoder
from kgload.vectors.index import FORMAT, VectorIndex, VectorInfo, keys_of
from kgload.vectors.local import LocalIndex

LINES_A_STEP = 4096  # What a killed run loses at most.


class Embedded(NamedTuple):
    model: str
    lines: int
    embedded: int  # By this call.


def embed(graph: Graph, stores: Sequence[Store], model: str | None = None) -> Embedded:
    """Embed the lines that an index lacks. By default the model is the one used before."""
    indexes = [store.vectors(graph.info.name) for store in stores]
    with ExitStack() as locks:
        for index in indexes:
            locks.enter_context(index.lock())
        earlier = [index.info() for index in indexes]
        model = model or next((info.model for info in earlier if info), DEFAULT_ENCODER)
        encoder = cache(lambda: Encoder(model))
        same = [info for info in earlier if info and info.model == model]
        info = VectorInfo(FORMAT, model, (same[0] if same else encoder()).dimensions, "")

        for index in indexes:
            index.remove_damaged_vectors()
            if isinstance(index, LocalIndex):
                index.validate_unrecorded_vectors(lambda lines: encoder().encode(lines))

        texts = _lines(graph)
        keys, lacking = keys_of(texts), []
        for index, before in zip(indexes, earlier, strict=True):
            if before and before.model != model:
                index.record(replace(before, version=""))
                index.clear()
            index.record(info)
            held = index.keys()
            index.remove(np.setdiff1d(held, keys))
            lacking.append(~np.isin(keys, held))

        # Vectors that the local index has are copied, which takes a fraction of the time.
        local = LocalIndex(graph.info.name)
        known = np.isin(keys, local.keys() if (i := local.info()) and i.model == model else [])
        needed = np.any(lacking, axis=0)
        with progress(f"Embedding {graph.info.name}", int(needed.sum())) as advance:
            for copied in True, False:
                rows = np.flatnonzero(needed & (known == copied))
                for start in range(0, len(rows), LINES_A_STEP):
                    step = rows[start : start + LINES_A_STEP]
                    batch = texts.gather(step)
                    vectors = (local.vectors_of if copied else encoder().encode)(batch.to_list())
                    for index, lacks in zip(indexes, lacking, strict=True):
                        if (new := lacks[step]).any():
                            index.add(batch.filter(new).to_list(), vectors[new])
                    advance(len(step))
        note("Indexing...")
        for index in indexes:
            index.record(replace(info, version=graph.info.content_version, line_count=len(texts)))
    return Embedded(model, len(texts), int((needed & ~known).sum()))


def searchable(graph: Graph) -> tuple[VectorIndex, Encoder]:
    """The graph's index, with the model that filled it, which its queries must use."""
    name, index = graph.info.name, graph.vectors()
    info = index.info()
    if info is None or info.version != graph.info.content_version:
        state = "no embeddings" if info is None else "embeddings that are unfinished or outdated"
        raise LfcError(f"This store has {state} for '{name}'. Run `kgload embed {name}`.")
    encoder = Encoder(info.model)
    if encoder.dimensions != info.dimensions:
        raise LfcError(
            f"The index of '{name}' has {info.dimensions} dimensions, but {info.model} now gives "
            f"{encoder.dimensions}. Run `kgload embed {name} --model` with another model."
        )
    return index, encoder


def _lines(graph: Graph) -> pl.Series:
    """Each distinct line, short ones first: a batch is padded to its longest."""
    entities = graph.names()
    relations = {relation.id: relation.name for relation in graph.relations}
    subject, object = (
        pl.col(part).replace_strict(entities["id"], entities["name"])
        for part in ("subject", "object")
    )
    line = pl.concat_str(
        subject, pl.col("relation").replace_strict(relations), object, separator=" | "
    )
    lines = pl.concat(graph.triples()).select(text=line).unique()
    return lines.sort(pl.col("text").str.len_chars(), "text")["text"]
