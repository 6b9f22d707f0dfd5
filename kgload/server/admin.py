"""Running Neo4j's command-line tool."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from kgload.errors import LfcError, without_frames
from kgload.server import jars, java
from kgload.server.config import OPENS

LONGEST_CAUSE = 2000


def run_admin(home: Path, words: Sequence[str], failure: str, options: Sequence[str] = ()) -> None:
    classpath = str(jars.install() / "*")
    result = subprocess.run(
        [java.find(), *OPENS, *options, "-cp", classpath, "org.neo4j.cli.AdminTool", *words],
        cwd=home,
        env=os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        said = without_frames(result.stderr.rpartition("Caused by: ")[2])[-LONGEST_CAUSE:]
        raise LfcError(f"{failure}: {said or f'it ended with status {result.returncode}.'}")
