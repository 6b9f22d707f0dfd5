import csv
import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import polars as pl
from click.testing import CliRunner

from kgload import cli as kgload_cli
from kgload.library import open_store
from kgload.normal.build import normalise
from kgload.normal.listing import Listing
from kgload.sources.options import ReadOptions
from kgload.sources.read import read_source
from kgload.stores.info import FORMAT, GraphInfo
from kgload.stores.local import LocalGraph
from kgload.tables import PARTS, Tables
from lfc import cli as lfc_cli
from lfc.models.template import load_template
from lfc.results.answers import Answers
from lfc.results.runs import ModelRecord, new_run
from lfc.settings import SuiteSettings
from lfc.suite.file import write_suite
from lfc.suite.graph_cases import GraphCases

ROOT = Path(__file__).parents[1]
HOSTILE = [
    "x`]->(n) DETACH DELETE n //",
    "\\u0060 $($label) {a: 1}",
    "'); MATCH (n) DELETE n; //",
    'back\\slash "quoted"',
    "two\nlines",
    "a | b | c",
    "<script>alert(1)</script>",
    "=SUM(A1)",
    "[bold]markup[/bold]",
    "<|im_end|>",
    "SUBJECT",
    "NA",
    "nan",
    "null",
    "007",
    "東京 🗼",
]
# The real command, killed just after a chosen query has run.
KILLED = """
import os, signal, sys
from kgload.cli import main
from kgload.stores.neo4j import database, loader

def dying(run):
    def run_then_die(self, name, /, *args, **kwargs):
        rows = run(self, name, *args, **kwargs)
        if name == sys.argv[1]:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows
    return run_then_die

loader.ROWS_A_BATCH = 100
for kind in database.Database, database.Transaction:
    kind.run = dying(kind.run)
main(sys.argv[2:])
"""


def command(*words):
    """Runs `kgload ...` or `lfc ...`. Anything but a clean exit or a message is raised."""
    main = {"kgload": kgload_cli.main, "lfc": lfc_cli.main}[words[0]]
    return CliRunner().invoke(main, list(map(str, words[1:])), catch_exceptions=False)


def output(*words):
    result = command(*words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*words):
    result = command(*words)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert result.stderr.count("Error: ") == 1
    return result.stderr.partition("Error: ")[2]


def kill_after(query, *words):
    process = subprocess.run([sys.executable, "-c", KILLED, query, *words])
    assert process.returncode == -signal.SIGKILL


def exported(store, name="g"):
    with tempfile.TemporaryDirectory() as folder:
        output("kgload", "export", name, "--store", store, "-o", path := Path(folder, "out.jsonl"))
        return [tuple(json.loads(line).values()) for line in path.read_bytes().splitlines()]


@contextmanager
def serving(handler):
    """Gives the address of a server on loopback."""
    handler.log_message = lambda *_: None
    server_class = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 128})
    with server_class(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_table(path, rows, header=PARTS):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def snapshot(cypher):
    """Everything in the database, and the indexes of graphs."""
    return [
        sorted(cypher(query), key=lambda row: row[0])
        for query in (
            "MATCH (n) RETURN elementId(n), labels(n), properties(n)",
            "MATCH (a)-[r]->(b) RETURN elementId(r), elementId(a), elementId(b), properties(r)",
            "SHOW INDEXES YIELD name WHERE name STARTS WITH 'KG_'",
        )
    ]


def restore(cypher, path):
    stored = json.loads(path.read_text())
    for statement in stored["schema"]:
        cypher(statement)
    cypher(
        "UNWIND $nodes AS node CREATE (n:$(node[0])) SET n = node[1] WITH collect(n) AS made "
        "UNWIND $edges AS edge WITH made[edge[0]] AS a, made[edge[2]] AS b, edge "
        "CREATE (a)-[r:$(edge[1])]->(b) SET r = edge[3]",
        nodes=stored["nodes"],
        edges=stored["edges"],
    )


def random_triples(seed, entities=60, triples=400):
    """Skewed, with a relation that holds both ways and two that read alike."""
    rng = random.Random(seed)
    relations = ["/a/x/likes", "/a/y/likes", "/a/x/owns", "/b/visits", "/b/near"]
    found = set()
    for _ in range(triples):
        subject, object = (f"e{int(entities * rng.random() ** 2)}" for _ in range(2))
        relation = rng.choice(relations)
        found.add((subject, relation, object))
        if relation == "/b/near" and rng.random() < 0.6:
            found.add((object, relation, subject))
    return sorted(found)


def graph_of(triples, names=None, rules=(), types=None):
    named = pl.DataFrame(list(names.items()), ["id", "name"], orient="row") if names else None
    listing = Listing.of(pl.DataFrame(triples, list(PARTS), orient="row"), named)
    listing = replace(listing, rules=tuple(rules))
    if types:
        listing = listing.with_types(
            pl.DataFrame(list(types.items()), ["id", "type"], orient="row")
        )
    return LocalGraph(*_in_memory(partial(normalise, listing)))


def tables_of(source, **options):
    return _in_memory(partial(read_source, str(source), ReadOptions(**options)))[1]


def _in_memory(make_draft):
    with tempfile.TemporaryDirectory() as folder:
        info = GraphInfo.new("test", make_draft(Path(folder)))
        return info, Tables.read(Path(folder), FORMAT)


class WordCounter:
    name = "words"

    def count(self, text):
        return len(text.split()) + text.count("\n")

    def count_batch(self, texts):
        return list(map(self.count, texts))

    def vocabulary(self):
        return []


def cases_of(graph, counter=None, **settings):
    source = GraphCases(graph, SuiteSettings(**settings))
    return list(source.draw(counter or WordCounter()).cases)


def stored_cases(store, name, **settings):
    with open_store(store) as opened:
        return cases_of(opened.open(name), **settings)


def answers_of(case, says_yes):
    return Answers(
        [0.9 if says_yes(q) else 0.1 for q in case.questions], [1.0] * len(case.questions)
    )


def saved_run(cases, says_yes, replies=None, **model):
    """Gives the id of a run whose answers need no model."""
    record = {"name": "m", "revision": None, "device": "cpu", "dtype": "float32"} | model
    with new_run() as folder:
        write_suite(cases, folder.suite)
        answered = [(case, (replies or answers_of)(case, says_yes)) for case in cases]
        prompt = load_template("plain")
        folder.finish(ModelRecord(**record, prompt=prompt), answered, 0, None, len(cases))
    return folder.id


def erring(seed, share):
    """Answers rightly, but for a share of the questions."""
    return lambda q: q.label != (random.Random(f"{seed} {q.text}").random() < share)


def hostile_triples():
    return [
        (f"{HOSTILE[int(s[1:]) % len(HOSTILE)]} {s}", r.replace("/b/visits", "SUBJECT"), o)
        for s, r, o in random_triples(0)
    ]


def random_model(model_type, **changes):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    if model_type not in ("gpt2", "bloom", "mamba"):
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
    if model_type in ("mixtral", "qwen2_moe", "qwen3_moe"):
        sizes |= {"num_experts": 4, "num_local_experts": 4, "num_experts_per_tok": 2}
        sizes |= {"moe_intermediate_size": 16, "shared_expert_intermediate_size": 16}
    ids = {"vocab_size": 49152, "pad_token_id": 2, "bos_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(model_type, **{"initializer_range": 0.3} | sizes | ids | changes)
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(config).eval()
