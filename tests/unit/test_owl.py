"""OWL and RDFS axioms become declared rules, and not facts."""

import pytest

from kgload.errors import LfcError
from kgload.rules.rule import Rule
from kgload.sources.folder import read_folder
from kgload.sources.options import DEFAULTS
from kgload.sources.owl import OWL, RDFS, SUBCLASS, TYPE

PREFIXES = f"@prefix : <x:> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .\n"
FACT = ":a :p :b ."
DENIAL = "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :a ; owl:assertionProperty :p ;"


def read_turtle(directory, **contents):
    for stem, content in contents.items():
        (directory / f"{stem}.ttl").write_text(PREFIXES + content)
    return read_folder(directory, DEFAULTS)[0]


@pytest.mark.parametrize(
    ("axiom", "expected"),
    [
        (":p a owl:ObjectProperty, owl:SymmetricProperty .", [("symmetric", "x:p")]),
        (":p a owl:AsymmetricProperty .", [("asymmetric", "x:p")]),
        (":p a owl:TransitiveProperty .", [("transitive", "x:p")]),
        (":p a owl:FunctionalProperty .", [("single-valued", "x:p")]),
        (":p owl:inverseOf :p .", [("symmetric", "x:p")]),
        (
            ":q owl:inverseOf :p .",
            [("inverse", "x:p", "", "x:q"), ("inverse", "x:q", "", "x:p")],
        ),
        (
            ":p owl:equivalentProperty :q .",
            [("subproperty", "x:p", "", "x:q"), ("subproperty", "x:q", "", "x:p")],
        ),
        (":p rdfs:subPropertyOf :q, :p .", [("subproperty", "x:p", "", "x:q")]),
        (":p rdfs:subPropertyOf [ owl:inverseOf :q ] .", [("inverse", "x:p", "", "x:q")]),
        (":r owl:propertyChainAxiom ( :q :p ) .", [("chain", "x:q", "x:p", "x:r")]),
        (":r owl:propertyChainAxiom ( :p :p :p ), ( :p [ owl:inverseOf :q ] ) .", []),
        (DENIAL + " owl:targetIndividual :c .", []),
        (DENIAL + " owl:targetValue 5 .", []),
    ],
)
@pytest.mark.parametrize("facts_file", ["schema", "data", "train"])
def test_axiom_becomes_rules_and_no_fact(tmp_path, axiom, expected, facts_file):
    contents = {"schema": axiom}
    contents[facts_file] = contents.get(facts_file, "") + FACT
    source = read_turtle(tmp_path, **contents)
    assert source.triples.rows() == [("x:a", "x:p", "x:b")]
    assert list(source.rules) == [Rule(*fields).normalize() for fields in expected]
    assert not source.has_blank_nodes


def test_subclasses_follow_the_rdfs_rules(tmp_path):
    source = read_turtle(tmp_path, data=":rex a :Dog . :Dog rdfs:subClassOf :Animal .")
    assert len(source.triples) == 2
    assert source.rules == (
        Rule("chain", TYPE, SUBCLASS, TYPE),
        Rule("transitive", SUBCLASS).normalize(),
    )


def test_stated_and_denied_triple_is_rejected(tmp_path):
    with pytest.raises(LfcError, match="'x:a x:p x:b' is both stated and denied"):
        read_turtle(tmp_path, data=FACT + DENIAL + " owl:targetIndividual :b .")
