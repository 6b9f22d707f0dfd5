"""Loading what release 0.6.0 wrote to Neo4j, with the home that belongs to it."""

import json
import shutil

from tests.helpers import ROOT, restore

STORED = ROOT / "tests/stored/0.6.0/neo4j"


def restore_release(cypher, home, name):
    """Load the fixture `name` (`imported` or `attached`) into the test's database and `home`."""
    shutil.copytree(STORED / name / "home", home)
    restore(cypher, STORED / name / "neo4j.json")
    cypher("CALL db.awaitIndexes()")
    cypher("MATCH (closure:LfcClosure) SET closure.written = datetime(closure.written)")
    index_path = home / "graphs/index.json"
    (info,) = json.loads(index_path.read_text())
    if info["attachment"]:  # Each server generates its own database id.
        info["attachment"]["database"] = cypher("CALL db.info() YIELD id RETURN id")[0][0]
        index_path.write_text(json.dumps([info]))
