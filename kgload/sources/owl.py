"""OWL and RDFS axioms about properties, which become declared rules and not facts."""

from collections.abc import Iterator

import polars as pl

from kgload.errors import LfcError
from kgload.progress import note
from kgload.rules.rule import Kind, Rule
from kgload.tables import PARTS

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
TYPE = f"{RDF}type"
SUBCLASS = f"{RDFS}subClassOf"
SUBPROPERTY = f"{RDFS}subPropertyOf"
EQUIVALENT = f"{OWL}equivalentProperty"
INVERSE = f"{OWL}inverseOf"
CHAIN = f"{OWL}propertyChainAxiom"
SOURCE_INDIVIDUAL = f"{OWL}sourceIndividual"

KINDS_BY_CLASS: dict[str, Kind] = {
    f"{OWL}SymmetricProperty": "symmetric",
    f"{OWL}AsymmetricProperty": "asymmetric",
    f"{OWL}TransitiveProperty": "transitive",
    f"{OWL}FunctionalProperty": "single-valued",
}
# These give no rule, and are no more facts than those above.
OTHER_PROPERTY_CLASSES = [
    f"{RDF}Property",
    *(f"{OWL}{kind}Property" for kind in ("Object", "Datatype", "Annotation")),
    *(f"{OWL}{kind}Property" for kind in ("InverseFunctional", "Reflexive", "Irreflexive")),
]
# What the standards declare for their own properties. Each applies if its premises occur.
STANDARD_RULES = [
    Rule("transitive", SUBCLASS),
    Rule("chain", TYPE, SUBCLASS, TYPE),
    *(Rule("transitive", OWL + name) for name in ("sameAs", "equivalentClass")),
    *(Rule("symmetric", OWL + name) for name in ("sameAs", "equivalentClass")),
    *(Rule("symmetric", OWL + name) for name in ("differentFrom", "disjointWith")),
]


def extract_rules(statements: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Rule, ...]]:
    """Split `statements` into those that are facts and the rules that the others declare."""
    statements = _drop_negative_assertions(statements)
    relation = pl.col("relation")
    is_property_class = pl.col("object").is_in([*KINDS_BY_CLASS, *OTHER_PROPERTY_CLASSES])
    is_axiom = relation.is_in([SUBPROPERTY, EQUIVALENT, INVERSE, CHAIN])
    is_axiom |= (relation == TYPE) & is_property_class
    axioms = statements.filter(is_axiom).select(PARTS).rows()
    chains = _read_lists(statements, [head for _, axiom, head in axioms if axiom == CHAIN])
    list_nodes = [node for members in chains.values() for node in members]
    facts = statements.filter(~is_axiom & ~pl.col("subject").is_in(list_nodes))

    # `[ owl:inverseOf p ]` stands for p with its ends swapped.
    inverted = {
        node: other for node, axiom, other in axioms if axiom == INVERSE and _is_blank(node)
    }
    rules: list[Rule] = []
    for subject, axiom, object in axioms:
        if axiom == CHAIN:
            rules += _make_chain_rules(subject, list(chains[object].values()))
        else:
            rules += _make_property_rules(subject, axiom, object, inverted)
    used = {"", *facts["relation"].unique()}
    rules += [rule for rule in STANDARD_RULES if {rule.relation, rule.then} <= used]
    return facts, tuple(sorted({rule.normalize() for rule in rules}))


def _make_property_rules(
    subject: str, axiom: str, object: str, inverted: dict[str, str]
) -> Iterator[Rule]:
    if axiom == TYPE:
        if object in KINDS_BY_CLASS and not _is_blank(subject):
            yield Rule(KINDS_BY_CLASS[object], subject)
        return
    swap_count = (axiom == INVERSE) + (subject in inverted) + (object in inverted)
    kind: Kind = "inverse" if swap_count % 2 else "subproperty"
    premise = inverted.get(subject, subject)
    conclusion = inverted.get(object, object)
    if premise != conclusion or kind == "inverse":
        yield Rule(kind, premise, gives=conclusion)
        if axiom != SUBPROPERTY:
            yield Rule(kind, conclusion, gives=premise)


def _make_chain_rules(conclusion: str, steps: list[str]) -> Iterator[Rule]:
    if len(steps) == 2 and not any(map(_is_blank, [conclusion, *steps])):
        yield Rule("chain", steps[0], steps[1], conclusion)
    else:
        note(f"Not using the chain axiom of {conclusion}: a rule has two named properties.")


def _read_lists(statements: pl.DataFrame, heads: list[str]) -> dict[str, dict[str, str]]:
    """Return, for each of `heads`, the member at each node of its RDF list, in order."""
    firsts = _get_objects(statements, f"{RDF}first")
    rests = _get_objects(statements, f"{RDF}rest")
    lists: dict[str, dict[str, str]] = {head: {} for head in heads}
    for node, members in lists.items():
        while node in firsts and node not in members:
            members[node] = firsts[node]
            node = rests.get(node, "")
    return lists


def _drop_negative_assertions(statements: pl.DataFrame) -> pl.DataFrame:
    """Drop each `owl:NegativePropertyAssertion`, and reject one that denies a stated triple."""
    subjects = _get_objects(statements, SOURCE_INDIVIDUAL)
    if not subjects:
        return statements
    relations = _get_objects(statements, f"{OWL}assertionProperty")
    objects = _get_objects(statements, f"{OWL}targetIndividual")
    objects |= _get_objects(statements, f"{OWL}targetValue")
    rows = [(subject, relations.get(node), objects.get(node)) for node, subject in subjects.items()]
    denied = pl.DataFrame(rows, dict.fromkeys(PARTS, pl.String), orient="row")
    for triple in denied.join(statements, PARTS, "semi", maintain_order="left").iter_rows():
        raise LfcError(
            f"The triple '{' '.join(triple)}' is both stated and denied by an "
            "owl:NegativePropertyAssertion. Remove one of them."
        )
    note(f"Leaving out {len(denied):,} negative property assertions.")
    return statements.filter(~pl.col("subject").is_in(list(subjects)))


def _get_objects(statements: pl.DataFrame, relation: str) -> dict[str, str]:
    pairs = statements.filter(pl.col("relation") == relation).select("subject", "object")
    return dict(pairs.iter_rows())


def _is_blank(id: str) -> bool:
    return id.startswith("_:")
