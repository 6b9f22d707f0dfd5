"""Finding a Java that can run Neo4j."""

import os
import re
import shutil
import subprocess

import cjdk

from kgload.errors import LfcError
from kgload.progress import note

OLDEST = 25


def find() -> str:
    """Java from JAVA_HOME or the path, else a downloaded Temurin."""
    java_home = os.environ.get("JAVA_HOME")
    for java in java_home and shutil.which(f"{java_home}/bin/java"), shutil.which("java"):
        if java and _version(java) >= OLDEST:
            return java
    note(f"Found no Java {OLDEST} or later; using Temurin {OLDEST}.")
    try:
        return str(cjdk.java_home(vendor="temurin-jre", version=str(OLDEST)) / "bin" / "java")
    except (cjdk.CjdkError, OSError) as error:
        raise LfcError(
            f"Neo4j needs Java {OLDEST} or later, and it could not be downloaded. Install Java, "
            "set NEO4J_URI to a server of your own, or use --store local."
        ) from error


def _version(java: str) -> int:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(\d+)', banner)
    return int(found[1]) if found else 0
