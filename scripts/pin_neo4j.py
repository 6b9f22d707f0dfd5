"""Rewrites the lists of jars, with their checksums, of the Neo4j releases that are run."""

import hashlib
from pathlib import Path

import jgo

ROOT = Path(__file__).parents[1]
RELEASES = {  # Of the server, and of Browser.
    "kgload/server/jars.txt": ("5.26.30", "5.24.0"),
    "tests/server/current-jars.txt": ("2026.08.1", "5.24.0"),
}


def pinned(server: str, browser: str) -> str:
    artifacts = (
        f"org.neo4j:neo4j:{server}",
        f"org.neo4j.app:neo4j-server:{server}",
        f"org.neo4j.client:neo4j-browser:{browser}",
    )
    lines = []
    for artifact in jgo.resolve("+".join(f"{coordinate}!" for coordinate in artifacts)):
        jar = artifact.resolve()
        folder = "/".join([*artifact.groupId.split("."), artifact.artifactId, artifact.version])
        lines.append(f"{folder}/{jar.name} {hashlib.sha256(jar.read_bytes()).hexdigest()}\n")
    return "".join(sorted(lines))


if __name__ == "__main__":
    for path, releases in RELEASES.items():
        (ROOT / path).write_text(pinned(*releases))
