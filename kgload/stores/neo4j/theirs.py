"""Reading a graph that lfc did not write."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from kgload.errors import LfcError
from kgload.names import relation_name
from kgload.normal.listing import Listing
from kgload.normal.spool import Spool
from kgload.progress import note
from kgload.stores.info import Attachment, IdSource
from kgload.stores.neo4j.database import Database
from kgload.tables import LONGEST_TEXT, NO_TYPES, PARTS

OUR_LABELS = re.compile(
    "Lfc(Answer|Case|Check|Claim|Closure|Degrees|Fact|FormerEntity|Graph|Hidden|Hierarchy)"
    "|Lfc(Broken|Lock|Relation|Right|Run|Tally|Vectors|Wrong|True|False|Unknown)"
    r"|KG_lines_[0-9a-f]{16}"
)
TEXT, TEXTS = pl.String(), pl.List(pl.String)
NODE = {"element": TEXT, "property": TEXT, "name": TEXT, "type": TEXTS}
EDGES = {"relation": TEXTS, "object": TEXTS}
ID_SOURCES: tuple[IdSource, ...] = "property", "name", "element"  # The best first.


def require_known(database: Database, chosen: Attachment) -> None:
    labels = [label for label, is_ours in _labels(database).items() if not is_ours]
    types = [type for (type,) in database.read("server/relationship_types")]
    for kind, wanted, known in (
        ("label", chosen.labels, labels),
        ("relationship type", chosen.relations, types),
    ):
        for name in set(wanted).difference(known):
            some = ", ".join(sorted(known)[:30]) or "none"
            raise LfcError(f"The database has no {kind} '{name}'. It has: {some}.")


def as_of_now(database: Database, attachment: Attachment) -> Attachment:
    ((id, name),) = database.read("server/database")
    # A row for each server of a cluster. While they differ, a reading may be of either state.
    last = {number for (number,) in database.read("server/last_transaction", name=name)}
    transaction = last.pop() if len(last) == 1 else None
    return replace(attachment, uri=database.address.uri, database=id, transaction=transaction)


def read(database: Database, attachment: Attachment, folder: Path) -> tuple[Listing, IdSource]:
    note(f"Reading the graph in {database.address.uri}...")
    nodes = Spool(folder / "nodes", NODE)
    edges = Spool(folder / "edges", dict.fromkeys(PARTS, pl.String))
    for batch in _nodes(database, attachment):
        nodes.add(batch.select(*NODE))
        linked = batch.filter(pl.col("object").list.len() > 0)
        edges.add(linked.select(pl.col("element").alias("subject"), *EDGES).explode(*EDGES))

    triples = edges.scan().join(nodes.scan(), left_on="object", right_on="element", how="semi")
    ends = pl.concat(triples.select(element=end).unique() for end in ("subject", "object"))
    entities = nodes.scan().join(ends, on="element", how="semi").collect()
    if entities.is_empty():
        raise LfcError(
            f"The database at {database.address.uri} has no relationship between the chosen nodes."
            " Check NEO4J_URI, NEO4J_DATABASE, --label and --relation."
        )
    _require_named(database, attachment, entities)
    ids = _id_source(attachment, entities)
    entities = entities.select("type", "name", key="element", id=ids)
    id = pl.col("id")
    relations = triples.select(key="relation", id="relation").unique().collect()
    names = pl.when(id == id.str.to_uppercase()).then(relation_name(id).str.to_lowercase())
    listing = Listing(
        entities.drop("type").lazy().with_columns(NO_TYPES),
        relations.lazy().with_columns(name=names),
        triples,
    )
    return listing.with_types(entities.select("id", "type").explode("type").drop_nulls()), ids


def elements_of(database: Database, attachment: Attachment, ids: Sequence[str]) -> dict[str, str]:
    """Where those entities are now. An id that several nodes have is left out."""
    found = pl.concat([pl.DataFrame(schema=NODE | EDGES), *_nodes(database, attachment, ids)])
    pairs = found.select(id=attachment.ids or "element", element="element").unique(
        "id", keep="none"
    )
    return dict(pairs.iter_rows())


def _labels(database: Database) -> dict[str, bool]:
    """Whether each is ours."""
    rows = database.read("server/labels")
    return {label: imported or bool(OUR_LABELS.fullmatch(label)) for label, imported in rows}


def _nodes(
    database: Database, attachment: Attachment, only: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    batches = database.stream(
        "attach/nodes",
        labels=attachment.labels,
        types=attachment.relations,
        ours=[label for label, is_ours in _labels(database).items() if is_ours],
        names=[*attachment.name_properties, attachment.id_property],
        id=attachment.id_property,
        only=only,
    )
    return (pl.DataFrame(rows, NODE | EDGES, orient="row") for rows in batches)


def _require_named(database: Database, attachment: Attachment, entities: pl.DataFrame) -> None:
    unnamed = entities.filter(~_is_sound(pl.col("name")))
    for element, labels in unnamed.select("element", "type").head(1).iter_rows():
        keys = [key for (key,) in database.read("attach/properties", element=element)]
        raise LfcError(
            f"{len(unnamed):,} nodes have no name of 1 to {LONGEST_TEXT:,} characters in "
            f"{', '.join(attachment.name_properties)}, such as a (:{':'.join(labels)}) with the "
            f"properties {', '.join(keys) or 'none'}. Give --name-property, or leave them out "
            "with --label."
        )


def _id_source(attachment: Attachment, entities: pl.DataFrame) -> IdSource:
    """It is chosen once: ids decide the splits, so other ids would test what was trained on."""
    words = {"property": f"'{attachment.id_property}'", "name": "name", "element": "element id"}
    for source in [attachment.ids] if attachment.ids else ID_SOURCES:
        faulty = entities.filter(~_is_sound(pl.col(source)) | pl.col(source).is_duplicated())
        if faulty.is_empty():
            if not attachment.ids:
                note(f"Taking each node's {words[source]} for its id.")
            return source
    raise LfcError(
        f"Entities go by their {words[source]}, and {len(faulty):,} nodes, such as "
        f"'{faulty['name'][0]}', have none of their own. Mend that, or attach the graph again with "
        "another --id-property."
    )


def _is_sound(text: pl.Expr) -> pl.Expr:
    sound = text.str.len_chars().is_between(1, LONGEST_TEXT) & ~text.str.contains("\0")
    return sound.fill_null(False)
