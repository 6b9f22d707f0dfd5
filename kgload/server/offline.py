"""Building a database aside, and putting it in the place of the stopped server's."""

import shutil
from pathlib import Path

from kgload.server.config import importer_conf, importer_options

DATABASE = "neo4j"
PARTS = "databases", "transactions"


def write_mark(home: Path) -> dict[str, int]:
    """It changes with each write to the database, and can be read while the server is stopped."""
    logs = (home / "data/transactions" / DATABASE).glob("neostore.transaction.db.*")
    return {log.name: log.stat().st_size for log in logs}


def build_database(folder: Path, arguments: list[str], home: Path) -> Path:
    """From the files in `folder` that `arguments` name. Gives the new data folder."""
    from kgload.server.admin import run_admin

    (folder / "conf").mkdir()
    (folder / "conf/neo4j.conf").write_text(importer_conf())
    words = "database", "import", "full", DATABASE, "--verbose", "--bad-tolerance=0", *arguments
    run_admin(folder, words, "Neo4j's importer failed", importer_options(home))
    return folder / "data"


def put_in_place(data: Path, home: Path) -> None:
    """It takes effect in one step. The next launch moves the parts, however often it is cut off."""
    data.rename(home / "incoming")


def take_incoming(home: Path) -> None:
    for part in PARTS:
        if (new := home / "incoming" / part / DATABASE).exists():
            shutil.rmtree(old := home / "data" / part / DATABASE, ignore_errors=True)
            new.rename(old)
    shutil.rmtree(home / "incoming", ignore_errors=True)
