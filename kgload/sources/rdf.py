"""N-Triples and Turtle. Labels become names, and a literal is an entity named by its value."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from kgload.errors import LfcError
from kgload.progress import note
from kgload.rules.rule import Rule
from kgload.sources import owl
from kgload.sources.cells import checked, gathered
from kgload.sources.options import ReadOptions
from kgload.sources.text import reading, unpacked
from kgload.tables import PARTS

FORMATS = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}
LABELS = [  # The best first.
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
]
# Wikidata states facts with the second address of a property, and labels the first.
WIKIDATA = r"^(http://www\.wikidata\.org)/entity/(P\d+)$", "$1/prop/direct/$2"
BASE = "file:///"  # For relative IRIs. The file's own place would make ids differ by machine.
EMPTY = '""'
LITERAL, IRI = pl.col("language").is_not_null(), pl.col("language").is_null()


def read_rdf(
    paths: list[Path], options: ReadOptions
) -> tuple[pl.DataFrame, pl.DataFrame, bool, tuple[Rule, ...]]:
    """Return triples, names, whether a triple has a blank node, and the declared rules.

    One file may label or declare what another states.
    """
    blanks: dict[tuple[Path, str], str] = {}
    statements = pl.concat(_statements(path, blanks, options) for path in paths)
    table, rules = owl.extract_rules(statements)
    if rules:
        note(f"Taking {len(rules):,} rules from OWL and RDFS.")
    is_label = LITERAL & pl.col("relation").is_in([*set(LABELS).difference(options.without)])
    facts, labels = table.filter(~is_label), table.filter(is_label & (pl.col("object") != EMPTY))
    if len(labels):
        note(f"Taking {len(labels):,} labels for names, and not for facts.")
    names = _best(labels, options.language.lower())
    values = facts.filter(LITERAL).select(id="object", name="object")
    unnamed = pl.DataFrame({"id": list(blanks.values())}, {"id": pl.String})
    found = [
        names,
        names.with_columns(pl.col("id").str.replace(*WIKIDATA)),
        values,
        unnamed.with_columns(name=pl.col("id").str.replace("_:", "unnamed ")),
    ]
    ends = pl.concat([facts["subject"], facts.filter(IRI)["object"]])
    has_blank_nodes = ends.is_in(unnamed["id"].implode()).any()
    return facts.select(PARTS), pl.concat(found).unique("id", keep="first"), has_blank_nodes, rules


def read_declared_rules(path: Path) -> tuple[Rule, ...]:
    return owl.extract_rules(_parse_statements(path, {}))[1]


def _statements(
    path: Path, blanks: dict[tuple[Path, str], str], options: ReadOptions
) -> pl.DataFrame:
    table = _parse_statements(path, blanks)
    sound = checked(table.drop("language"), path, "triple", options.without)
    return sound.with_columns(table["language"])


def _parse_statements(path: Path, blanks: dict[tuple[Path, str], str]) -> pl.DataFrame:
    """Give each literal a `language`, which is empty if it has no tag."""

    def id_of(term: object) -> str:
        if isinstance(term, ox.BlankNode):  # The parser would name it at random.
            return blanks.setdefault((path, term.value), f"_:{len(blanks) + 1}")
        if isinstance(term, ox.NamedNode | ox.Literal):
            return term.value.strip() or EMPTY
        raise LfcError(f"{path} has a triple about a triple, {term}, which lfc cannot hold.")

    def rows() -> Iterator[tuple[str | None, ...]]:
        kind = FORMATS[unpacked(path).suffix.lower()]
        with reading(path) as file:
            for number, (subject, relation, end, _) in enumerate(
                ox.parse(file, kind, base_iri=BASE), 1
            ):
                language = end.language or "" if isinstance(end, ox.Literal) else None
                yield id_of(subject), relation.value, id_of(end), language, str(number)

    try:
        return gathered(rows(), [*PARTS, "language", "triple"])
    except SyntaxError as error:
        raise LfcError(f"Cannot read {path}: {error.msg}") from error


def _best(labels: pl.DataFrame, language: str) -> pl.DataFrame:
    """In that language, else in a variety of it, else with no tag, else in any."""
    tag = pl.col("language")
    order = tag != language, ~tag.str.starts_with(f"{language}-"), tag != ""
    rank = pl.col("relation").replace_strict(LABELS, range(len(LABELS)), return_dtype=pl.Int8)
    best = labels.sort(*order, rank, tag, "object").unique("subject", keep="first")
    return best.select(id="subject", name="object")
