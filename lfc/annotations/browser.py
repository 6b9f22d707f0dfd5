"""The ways into Neo4j Browser: a link, and files to drop onto its page."""

import hashlib
import re
import zipfile
from pathlib import Path
from urllib.parse import quote, urlencode

from kgload.files import OutputKind, replacing, validate_output_path
from kgload.stores.neo4j.database import Address
from kgload.stores.neo4j.queries import STYLE, query

VIEWS = {"run": "inconsistent_checks", "closure": "overturned_claims"}
# SHA-256 of lfc.grass in earlier releases. A style sheet that matches no release was edited.
RELEASED_STYLE_DIGESTS = {"3ec675be34fd43bdee9e96e8f3685cd61683b896cb853de303c0bd038cbdd6df"}


def filled(view: str, **ids: str) -> str:
    """The query with its parameters written in, so that it runs at one click."""

    def literal(name: re.Match[str]) -> str:
        return f"'{ids[name[1]]}'" if name[1] in ids else "null"

    return re.sub(r"\$(\w+)", literal, query(f"browse/{view}"))


def browser_link(address: Address, id: str, of: str = "run") -> str:
    """Opens Browser with a run's or a closure's view in the editor. It holds no password."""
    lines = re.sub(r"//.*", "", filled(VIEWS[of], **{of: id})).splitlines()
    arguments = {
        "connectURL": address.uri.replace("://", f"://{quote(address.username, safe='')}@"),
        **({"db": address.database} if address.database else {}),
        "cmd": "edit",
        "arg": "\n".join(filter(None, map(str.strip, lines))),
    }
    return f"{address.browser}?{urlencode(arguments, quote_via=quote, safe=':/@,')}"


def write_browser_files(folder: Path) -> list[Path]:
    """Browser names a favourite by its first comment, and its folder by that in the archive."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = favourites, style = folder / "lfc-favourites.zip", folder / STYLE.name
    validate_output_path(favourites, OutputKind("an archive of lfc's queries", _is_query_archive))
    validate_output_path(style, OutputKind("an unedited style sheet of lfc", _is_unedited_style))
    with replacing(favourites) as file, zipfile.ZipFile(file, "w") as archive:
        for view in sorted(STYLE.parent.glob("*.cypher")):
            archive.writestr(f"lfc/{view.name}", filled(view.stem))
    with replacing(style) as file:
        file.write(STYLE.read_bytes())
    return list(paths)


def _is_query_archive(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {*archive.namelist()} <= {f"lfc/{view.name}" for view in STYLE.parent.iterdir()}


def _is_unedited_style(path: Path) -> bool:
    content = path.read_bytes()
    is_current = content == STYLE.read_bytes()
    return is_current or hashlib.sha256(content).hexdigest() in RELEASED_STYLE_DIGESTS
