"""A user's wording for relations, such as `{object} is the capital of {subject}`."""

import re
from pathlib import Path

from kgload.errors import LfcError
from kgload.sources.titles import Columns
from kgload.sources.user_records import read_records
from kgload.stores.base import Graph
from lfc.inputs.lookup import Lookup
from lfc.retrieval.phrasing import PLACEHOLDER, Phrasing

COLUMNS: Columns = {"relation": {"relation"}, "wording": {"wording", "template", "text"}}


def read_wording(path: Path, graph: Graph) -> Phrasing:
    lookup, templates = Lookup(graph, []), dict[str, str]()
    # By what is left of a wording without its placeholders.
    owners = {f"{{}} | {name} | {{}}": name for name in graph.relations_named}
    for record in read_records(path, COLUMNS, {}):
        relation, template = record.text("relation"), " ".join(record.text("wording").split())
        with record.blamed():
            name = lookup.relation_name(relation)
            if set(re.findall(r"\{[^{}]*\}", template)) != {"{subject}", "{object}"}:
                raise LfcError("a wording needs {subject} and {object}, and no other placeholder.")
            if templates.setdefault(name, template) != template:
                raise LfcError(f"'{name}' has another wording above. Keep one.")
            other = owners.setdefault(PLACEHOLDER.sub("{}", template), name)
            if other != name:
                raise LfcError(
                    f"'{name}' is worded like '{other}', so a false fact of one could read like a "
                    "true fact of the other. Word them differently."
                )
    return Phrasing(templates)
