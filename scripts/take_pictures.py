"""Rewrites docs/pictures from the latest run of FB15k and the runs that are annotated beside it:

kgload import fb15k
lfc run --store neo4j --retriever none --split valid --families simple --cases 40 --model MODEL
lfc run --store neo4j --context-tokens 300 --cases 30
lfc edit edits.csv --store neo4j --no-train
python -m scripts.take_pictures
"""

import tempfile
from pathlib import Path

import lfc
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.queries import STYLE, query
from tests.chromium import Neo4jBrowser, opened_page

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
SETTLING_MILLISECONDS = 2000


def of_browser(folder: Path) -> None:
    with opened_page(1900, 1000) as page:
        browser = Neo4jBrowser(page, str(lfc.annotate().browser), ManagedServer().password)
        browser.drop(lfc.browser_files(folder)[0])
        browser.favourites()
        for view in (path.stem for path in STYLE.parent.glob("*.cypher")):
            frame = browser.run_favourite(
                query(f"browse/{view}").splitlines()[0].removeprefix("// ")
            )
            page.wait_for_timeout(SETTLING_MILLISECONDS)
            if frame.locator("g.node").count():
                page.set_viewport_size({"width": 1200, "height": 800})
                frame.get_by_title("Fullscreen").click()
                frame.get_by_title("Collapse the node properties display").click()
                frame.get_by_label("zoom-to-fit").click()
                page.wait_for_timeout(SETTLING_MILLISECONDS)
                page.screenshot(path=PICTURES / f"{view}.png")
                frame.get_by_title("Expand the node properties display").click()
                frame.get_by_title("Close fullscreen").click()
                page.set_viewport_size({"width": 1900, "height": 1000})
            else:
                frame.screenshot(path=PICTURES / f"{view}.png")


def of_report(path: Path) -> None:
    lfc.report(path)
    with opened_page(1200, 1000) as page:
        page.goto(path.as_uri())
        top = {
            "x": 0,
            "y": 0,
            "width": 1200,
            "height": page.locator("#failures").bounding_box()["y"],
        }
        page.screenshot(path=PICTURES / "report.png", full_page=True, clip=top)
        page.select_option("[name=family]", "and")
        page.select_option("[name=outcome]", "inconsistent")
        page.click("summary")
        page.wait_for_selector(".subgraph")
        page.locator("#failures").evaluate("section => section.scrollIntoView()")
        page.set_viewport_size({"width": 1200, "height": 1060})
        page.screenshot(path=PICTURES / "failure.png")


PICTURES.mkdir(exist_ok=True)
with tempfile.TemporaryDirectory() as scratch:
    of_browser(Path(scratch))
    of_report(Path(scratch) / "report.html")
