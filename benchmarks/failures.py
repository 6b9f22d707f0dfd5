"""Imports that are killed, run out of disk or meet: `failures.py [kills] [pairs] [disk]`.

After each, both stores must show a whole graph or none, and the same import must then succeed and
leave nothing else behind. `disk` needs a mount namespace: run it under `unshare -Urm`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import scratch_home, seconds
from skewed import write_skewed

from kgload.library import open_store
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.database import Database

TRIPLES = 100_000
MOMENTS = 0.2, 0.45, 0.7, 0.9  # As shares of an undisturbed import's time.
FREE_MEGABYTES = 1, 6, 8, 12
# With no least size for the offline importer, which a small graph then takes through every stage.
KGLOAD = (
    "from kgload.stores.neo4j import bulk; bulk.LEAST_TRIPLES = 0\n"
    "from kgload.cli import main; main()"
)

Process = subprocess.Popen[str]


def start(*words: object) -> Process:
    command = [sys.executable, "-c", KGLOAD, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(process: Process) -> str:
    """Its error, if it has one."""
    said, _ = process.communicate(timeout=600)
    assert "Traceback" not in said, said
    return said.partition("Error: ")[2].strip() if process.returncode else ""


def succeed(*words: object) -> None:
    error = finish(start(*words))
    assert not error, error


def triples_of(source: Path) -> set[tuple[str, ...]]:
    entities, relations = (pl.read_csv(source / f"{k}.csv")[k] for k in ("entity", "relation"))
    subjects, verbs, objects = np.load(source / "processed/train_hrt.npy").T
    return set(zip(entities[subjects], relations[verbs], entities[objects], strict=True))


def shown(store: str, name: str = "g") -> str:
    with open_store(store) as opened:
        if name not in opened.graphs():
            return "none"
        triples = set(pl.concat(opened.open(name).triples()).iter_rows())
    (which,) = (which for which, known in GRAPHS.items() if known == triples)
    return which


def cypher(text: str) -> list[list[object]]:
    with closing(Database.connect()) as database:
        return database.run_text(text)


def prepare(before: str) -> None:
    """An empty database, or one with the old graph. Deleting its files is the quickest way."""
    ManagedServer().stop()
    for folder in "graphs", "neo4j/data/databases/neo4j", "neo4j/data/transactions/neo4j":
        shutil.rmtree(home / folder, ignore_errors=True)
    ManagedServer().start()
    if before == "old":
        succeed("import", sources / "old", "--name", "g", "--replace")


def check(title: str, before: str, error: str = "") -> None:
    if "kgload server stop" in error:
        ManagedServer().stop()
    seen = [shown(store) for store in ("local", "neo4j")]
    assert set(seen) <= {before, "new"}, seen
    succeed("import", sources / "new", "--name", "g", "--replace")
    assert shown("local") == shown("neo4j") == "new"
    assert cypher("MATCH ()-[r]->() RETURN count(r)") == [[len(GRAPHS["new"])]]
    assert cypher("MATCH (h:LfcHidden) RETURN h") == []
    assert not [*home.glob("scratch/*/"), *home.glob("neo4j/scratch/*/")]
    assert len([*home.glob("graphs/KG_*")]) == 1
    outcomes[title.split(",")[0]] += 1
    print(f"{title}: the stores showed {' and '.join(seen)}. {error}", flush=True)


def kill_java(_: Process) -> None:
    """The server, or the offline importer in its place."""
    for process in psutil.process_iter(["name", "cwd"]):
        if process.info["name"] == "java" and str(home) in (process.info["cwd"] or ""):
            with suppress(psutil.Error):
                process.kill()


def kills() -> None:
    victims: dict[str, Callable[[Process], None]] = {
        "kgload": subprocess.Popen.kill,
        "Java": kill_java,
    }
    for way, before in ("offline", "none"), ("replacing", "old"):
        prepare(before)
        whole = seconds(succeed, "import", sources / "new", "--name", "g", "--replace")
        for victim, kill in victims.items():
            for moment in MOMENTS:
                if before == "old":
                    succeed("import", sources / "old", "--name", "g", "--replace")
                else:
                    prepare(before)
                process = start("import", sources / "new", "--name", "g", "--replace")
                time.sleep(moment * whole)
                kill(process)
                check(f"{victim} killed, {way}, at {moment:.0%}", before, finish(process))


def disk() -> None:
    ManagedServer().stop()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "tmpfs", home], check=True)
    try:
        for way, before in ("replacing", "old"), ("offline", "none"):
            for free in FREE_MEGABYTES:
                prepare(before)
                with (filler := home / "filler").open("wb") as file:
                    os.posix_fallocate(
                        file.fileno(), 0, shutil.disk_usage(home).free - free * 10**6
                    )
                error = finish(start("import", sources / "new", "--name", "g", "--replace"))
                filler.unlink()
                check(f"full disk, {way}, {free} MB free", before, error)
    finally:
        ManagedServer().stop()
        subprocess.run(["umount", "--lazy", home], check=True)


def pairs() -> None:
    for other in "g", "h":
        prepare("none")
        both = [
            start("import", sources / source, "--name", name, "--replace", "--store", "neo4j")
            for source, name in (("new", "g"), ("old", other))
        ]
        assert list(map(finish, both)) == ["", ""]
        seen = [shown("neo4j", name) for name in dict.fromkeys(["g", other])]
        assert seen in (["new"], ["old"]) if other == "g" else seen == ["new", "old"]
        assert cypher("MATCH ()-[r]->() RETURN count(r)") == [[sum(len(GRAPHS[s]) for s in seen)]]
        outcomes["two at once"] += 1
        print(f"two at once, as g and {other}: Neo4j shows {' and '.join(seen)}", flush=True)


with tempfile.TemporaryDirectory() as folder, scratch_home() as home:
    sources, outcomes, GRAPHS = Path(folder), Counter[str](), {}
    for seed, (which, count) in enumerate([("old", TRIPLES // 10), ("new", TRIPLES)]):
        write_skewed(sources / which, count, seed)
        GRAPHS[which] = triples_of(sources / which)
    for part in sys.argv[1:] or ["kills", "pairs"]:
        {"kills": kills, "disk": disk, "pairs": pairs}[part]()
print("Passed:", ", ".join(f"{title} {count}" for title, count in outcomes.items()))
