"""Headless Chromium, and the steps that a person takes in Neo4j Browser."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    # Browser's page asks outside hosts for fonts and analytics.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  return dataTransfer;
}"""
expect.set_options(timeout=60_000)


def chromium_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)


@contextmanager
def opened_page(width=1400, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def get_node_colors(frame):
    """The fill color of each drawn node, by its caption without whitespace."""
    nodes = frame.locator("g.node")
    nodes.first.wait_for()
    return {
        "".join(node.text_content().split()): node.locator("circle.b-outline").get_attribute("fill")
        for node in nodes.all()
    }


class Neo4jBrowser:
    def __init__(self, page, link, password):
        self.page = page
        self._password = password
        page.goto(link)
        page.get_by_test_id("password").fill(password)
        page.get_by_test_id("connect").click()
        self._wait_until_connected()

    def reload(self):
        """Browser logs in again with the password that it has stored."""
        self.wait_until_stored("neo4j.connections", self._password)
        self.page.reload()
        self._wait_until_connected()

    def wait_until_stored(self, key, text):
        # The page's content security policy rejects Playwright's wait_for_function.
        deadline = time.monotonic() + 60
        while text not in self.page.evaluate("key => localStorage[key] ?? ''", key):
            assert time.monotonic() < deadline, f"localStorage[{key!r}] lacks the expected text"
            self.page.wait_for_timeout(100)

    def run_command(self, text):
        self.page.get_by_test_id("activeEditor").click()
        self.page.keyboard.press("Control+A")
        self.page.keyboard.insert_text(text)
        self.page.get_by_test_id("editor-Run").click()

    def run_query(self, text):
        return self._frame_after(lambda: self.run_command(text))

    def run_the_editor(self):
        return self._frame_after(self.page.get_by_test_id("editor-Run").click)

    def drop(self, path):
        files = self.page.evaluate_handle(DROP, [path.name, list(path.read_bytes())])
        for event in "dragenter", "dragover", "drop":
            self.page.get_by_test_id("main").dispatch_event(event, {"dataTransfer": files})

    def favourites(self):
        """Opens their folder, and gives their names."""
        if not (folder := self.page.get_by_test_id("expandFolder-lfc")).is_visible():
            self.page.get_by_test_id("navigationFavorites").click()
        folder.click()
        titles = self.page.locator("[data-testid^='scriptTitle-']")
        titles.first.wait_for()
        return titles.all_inner_texts()

    def run_favourite(self, name):
        row = self.page.get_by_test_id(f"scriptTitle-{name}").locator("..")
        row.hover()
        return self._frame_after(row.get_by_title("Run").click)

    def _wait_until_connected(self):
        self.page.get_by_test_id("frameCommand").filter(has_text=":play start").wait_for()

    def _frame_after(self, action):
        for close in self.page.get_by_test_id("frame").get_by_title("Close").all()[::-1]:
            close.click()
        expect(frame := self.page.get_by_test_id("frame")).to_have_count(0)
        action()
        frame.get_by_test_id("cypherFrameSidebarCode").or_(
            frame.get_by_text("ERROR")
        ).first.wait_for()
        return frame
