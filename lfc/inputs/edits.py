"""Changed facts."""

from pathlib import Path

from kgload.errors import LfcError
from kgload.lookup import normalize_name
from kgload.rules.edge_index import Fact
from kgload.sources.titles import TRIPLES, Columns
from kgload.sources.user_records import read_records
from lfc.editing.consequences import Edit
from lfc.editing.world import World
from lfc.inputs.lookup import Lookup
from lfc.settings import MOST_CLAIMS

LABEL: Columns = {"label": {"label", "truth"}}


def read_edits(path: Path, world: World, new_entities: bool) -> list[Edit]:
    """A row is a fact that now holds or, if labelled false, one that no longer does."""
    records = read_records(path, TRIPLES, LABEL)
    if not 0 < len(records) <= MOST_CLAIMS:
        raise LfcError(f"{path} has {len(records):,} edits. Give 1 to {MOST_CLAIMS:,}.")
    rows = [tuple(map(record.text, TRIPLES)) for record in records]
    lookup = Lookup(world.graph, (text for row in rows for text in row[::2]))

    def entity(text: str) -> int:
        if lookup.has_entity(text):
            return lookup.entity(text)
        if not new_entities:
            raise LfcError(f"{lookup.unknown_entity(text)} If it is new, add --new-entities.")
        return world.new_entity(normalize_name(text))

    edits = []
    for record, (subject, relation, object) in zip(records, rows, strict=True):
        is_true = record.label() is not False
        with record.blamed():
            fact = Fact(entity(subject), lookup.relation_name(relation), entity(object))
        edits.append(Edit(fact, is_true))
    return edits
