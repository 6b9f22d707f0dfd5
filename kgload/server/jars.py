"""Neo4j's jars. They are GPL-3.0, so they are fetched on first use and never shipped."""

import hashlib
import os
from pathlib import Path

import platformdirs
from jgo.constants import MAVEN_CENTRAL_URL

from kgload.download import Remote, download_all

PINNED = Path(__file__).with_name("jars.txt")


def install() -> Path:
    """The folder of checked jars, which all of a user's homes share."""
    pinned = PINNED.read_text()
    release = hashlib.sha256(pinned.encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("lfc", appauthor=False) / f"neo4j-{release}"
    repository = (os.environ.get("KGLOAD_MAVEN_URL") or MAVEN_CENTRAL_URL).rstrip("/")
    jars = [
        Remote(path.rpartition("/")[2], f"{repository}/{path}", checksum)
        for path, checksum in map(str.split, pinned.splitlines())
    ]
    advice = "Or set KGLOAD_MAVEN_URL to a Maven mirror, or NEO4J_URI to a server of your own."
    download_all(jars, folder, "Neo4j", advice)
    return folder
