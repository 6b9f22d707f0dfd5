"""Neo4j's vector index beside exact search. It only reads, from the stores that you already have:

kgload import fb15k && kgload embed fb15k && python benchmarks/vector_recall.py fb15k
"""

import sys
import time

from kgload.library import open_store
from kgload.vectors.embed import searchable
from lfc.models.tokenizer import Tokenizer
from lfc.settings import DEFAULT_MODEL, SuiteSettings
from lfc.suite.graph_cases import GraphCases

QUERIES = 500
DEPTH = 50

(name,) = sys.argv[1:]
with open_store("local") as local, open_store("neo4j") as neo4j:
    exact, encoder = searchable(local.open(name))
    approximate, _ = searchable(neo4j.open(name))
    settings = SuiteSettings(families=["simple"], cases=QUERIES, retriever="none")
    source = GraphCases(local.open(name), settings)
    cases = list(source.draw(Tokenizer.load(DEFAULT_MODEL)).cases)
    print(f"{len(approximate.keys()):,} lines, {encoder.name}")
    exact.nearest(encoder.encode(["loads the index"]), 1)
    for place, kind in enumerate(["true facts", "false twins"]):
        queries, found = encoder.encode([case.atoms[place].text for case in cases]), {}
        for store, index in ("local", exact), ("neo4j", approximate):
            start = time.perf_counter()
            found[store] = index.nearest(queries, DEPTH)
            print(f"{kind}, {store}: {len(queries) / (time.perf_counter() - start):.0f} queries/s")
        shared = sum(len({*a} & {*b}) for a, b in zip(*found.values(), strict=True))
        print(f"{kind}: recall at {DEPTH} is {shared / (DEPTH * len(queries)):.4f}")
