"""With the real encoder, in both stores."""

import numpy as np
import pytest

from kgload.errors import LfcError
from kgload.library import open_store
from kgload.vectors import embed
from kgload.vectors.encoder import Encoder
from tests.helpers import output, random_triples, refusal, snapshot, stored_cases, write_table

TRIPLES = random_triples(0, triples=300)
STORES = ["local", "neo4j"]


def lines_of(triples):
    return {f"{s} | {r.rpartition('/')[2]} | {o}" for s, r, o in triples}


@pytest.fixture
def load(cypher, tmp_path):
    def load(triples, name="g"):
        output("kgload", "import", write_table(tmp_path / f"{name}.csv", triples))

    load(TRIPLES)
    return load


def everything_in(store, name="g"):
    with open_store(store) as opened:
        index, encoder = embed.searchable(opened.open(name))
        return set(index.nearest(encoder.encode(["e1 | owns | e2"]), 1000)[0])


@pytest.mark.slow
def test_only_what_changed_is_embedded_and_each_graph_has_its_own_index(load):
    assert output("kgload", "embed", "g")["embedded"] == len(lines_of(TRIPLES))
    assert output("kgload", "embed", "g")["embedded"] == 0
    load([("e1", "owns", "e2")], "other")
    output("kgload", "embed", "other")
    changed = [*TRIPLES[20:], ("new", "/b/near", "e1")]
    load(changed)
    with pytest.raises(LfcError, match=r"outdated.*kgload embed g"):
        stored_cases("neo4j", "g", retriever="embeddings")
    assert output("kgload", "embed", "g")["embedded"] == 1
    for store in STORES:
        assert everything_in(store) == lines_of(changed)
        assert everything_in(store, "other") == {"e1 | owns | e2"}


def test_a_change_takes_the_embeddings_along(load, tmp_path):
    output("kgload", "embed", "g")
    output("kgload", "add", "g", write_table(tmp_path / "new.csv", [("new", "/b/near", "e1")]))
    output("kgload", "remove", "g", write_table(tmp_path / "old.csv", TRIPLES[:20]))
    for store in STORES:
        assert everything_in(store) == lines_of(TRIPLES[20:]) | {"new | near | e1"}


def test_it_resumes_and_copies_between_stores(load, monkeypatch):
    encode, calls = Encoder.encode, []

    def interrupted(self, texts):
        calls.append(len(texts))
        if calls.count(100) == 2:
            raise KeyboardInterrupt
        return encode(self, texts)

    with monkeypatch.context() as patch:
        patch.setattr(embed, "LINES_A_STEP", 100)
        patch.setattr(Encoder, "encode", interrupted)
        with pytest.raises(KeyboardInterrupt), open_store("local") as store:
            embed.embed(store.open("g"), [store])
    assert "unfinished" in refusal("lfc", "run", "--retriever", "embeddings")
    assert output("kgload", "embed", "g")["embedded"] == len(lines_of(TRIPLES)) - 100
    assert everything_in("neo4j") == everything_in("local") == lines_of(TRIPLES)


def test_the_index_keeps_to_its_model(load, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = str(tmp_path / "encoder")
    model = SentenceTransformer(output("kgload", "embed", "g")["model"], truncate_dim=32)
    model.save(folder)
    assert "Cannot load the model" in refusal("kgload", "embed", "g", "--model", "./absent/model")
    assert everything_in("neo4j") == lines_of(TRIPLES)
    assert output("kgload", "embed", "g", "--model", folder)["embedded"] == len(lines_of(TRIPLES))
    assert output("kgload", "embed", "g") == {
        "model": folder,
        "lines": len(lines_of(TRIPLES)),
        "embedded": 0,
    }
    assert everything_in("neo4j") == lines_of(TRIPLES)
    model.truncate_dim = 64
    model.save(folder)
    with pytest.raises(LfcError, match=r"32 dimensions, but .* gives 64"):
        everything_in("neo4j")


def test_retrievers_ask_the_same_questions_over_the_nearest_lines(load):
    output("kgload", "embed", "g")
    settings = {"cases": 8, "context_tokens": 60, "families": ("simple",), "negatives": "random"}
    reference = stored_cases("local", "g", **settings)
    encode, lines = Encoder(embed.DEFAULT_ENCODER).encode, sorted(lines_of(TRIPLES))
    vectors = encode(lines)
    for store in STORES:
        for retriever in "embeddings", "hops-embeddings":
            cases = stored_cases(store, "g", retriever=retriever, hops=1, **settings)
            for case, paired in zip(cases, reference, strict=True):
                assert [q.text for q in case.questions] == [q.text for q in paired.questions]
                fact = case.atoms[0]
                nearest = [lines[n] for n in np.argsort(-vectors @ encode([fact.text])[0])]
                if retriever == "hops-embeddings":
                    nearest = [line for line in nearest if fact.subject in line.split(" | ")]
                assert set(case.context) == set(nearest[:10])
                assert case.evidence_found == 1


def test_dropping_takes_the_index_along(load, cypher, home):
    assert "no embeddings for 'g'" in refusal("lfc", "run", "--retriever", "hops-embeddings")
    output("kgload", "embed", "g")
    output("kgload", "drop", "g")
    assert snapshot(cypher) == [[], [], []]
    assert not list(home.rglob("*.parquet"))
