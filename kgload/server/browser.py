"""The managed server's copy of Neo4j Browser, whose page first runs `browser_setup.js`.

Neo4j's own hook, `browser.post_connect_cmd`, can only replace a user's whole style.
"""

import hashlib
import html
import json
import re
import shutil
from pathlib import Path

from kgload.stores.neo4j.queries import STYLE

SETUP_SCRIPT = Path(__file__).with_name("browser_setup.js")
# Browser indexes its 12 default colors by the number of rules that have a color, and fails to wrap
# around. lfc's rules would use up the palette, and leave the user's labels gray.
PALETTE_INDEX = b"t.length-1>d?0:t.length-1"
WRAPPING_PALETTE_INDEX = b"(t.length-1)%d.length"


def install_browser(jar_directory: Path, server_directory: Path) -> Path:
    """Unpack Browser into `server_directory`. Return the entry that leads Java's classpath."""
    (jar,) = jar_directory.glob("neo4j-browser-*.jar")
    web_directory = server_directory / "browser-files"
    shutil.rmtree(web_directory, ignore_errors=True)
    shutil.unpack_archive(jar, web_directory, "zip")
    page = web_directory / "browser/index.html"
    (bundle,) = page.parent.glob("app-*.js")
    bundle.write_bytes(bundle.read_bytes().replace(PALETTE_INDEX, WRAPPING_PALETTE_INDEX))
    shutil.copyfile(SETUP_SCRIPT, page.with_name(SETUP_SCRIPT.name))
    style = html.escape(json.dumps(_parse_style()))
    server_id = hashlib.sha256(bytes(server_directory)).hexdigest()
    # Neo4j's content security policy forbids inline scripts.
    tag = f'<script src="{SETUP_SCRIPT.name}" data-style="{style}" data-server="{server_id}">'
    content = page.read_text(encoding="utf-8").replace("</head>", f"{tag}</script></head>")
    page.write_text(content, encoding="utf-8")
    return web_directory


def _parse_style() -> dict[str, dict[str, str]]:
    """The properties of each selector in lfc.grass, which is how Browser stores a style."""
    rules = re.findall(r"^(\S+) \{(.*?)^\}", STYLE.read_text(encoding="utf-8"), re.M | re.S)
    return {selector: dict(re.findall(r"(\S+): '?(.*?)'?;", body)) for selector, body in rules}
