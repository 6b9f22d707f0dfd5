"""Every command of the README and the tutorial runs. What would be long or download is cut down."""

import re
import shlex
import shutil
import subprocess

import pytest

from kgload.sources import catalogue
from scripts import command_reference
from tests.backends.imitation import Imitation
from tests.helpers import ROOT, command, random_triples, serving, write_table

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
SMALL = {"--cases": 2, "--context-tokens": 100}
SHORT = {"--epochs": 1, "--minutes": 0.002}


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def override_options(words, overrides):
    """Return `words` with each option of `overrides` set to its value, or removed for None."""
    words = list(words)
    for option, value in overrides.items():
        if option in words:
            index = words.index(option)
            del words[index : index + 2]
        if value is not None:
            words += [option, value]
    return words


@pytest.fixture
def follow(cypher, tmp_path, monkeypatch, tiny_model):
    monkeypatch.chdir(tmp_path)
    for name in "fb15k", "nell":
        monkeypatch.setitem(catalogue.CATALOGUE, name, catalogue.CATALOGUE["example"])

    def follow(words, url=None):
        overrides = {
            "run": {} if "--suite" in words else SMALL,
            "build": SMALL,
            "check": {},
            "train": {
                "--cases": 6,
                "--valid-cases": 1,
                "--evaluations": 1,
                "--adapter": None,
                **SHORT,
            },
            "edit": {"--probes": 0, **SHORT},
            "closure": {"--hops": 0, **SHORT},
            "reproduce": {"--cases": 2, "--tasks": "fb15k"},
        }.get(words[1])
        if overrides is not None:
            server = {"--url": url} if "--url" in words else {}
            words = override_options(words, overrides | server | {"--model": tiny_model})
        result = command(*words)
        # The stand-in's answers are random, so the gate is shut.
        assert result.exit_code == (3 if "--fail-under" in words else 0), (words, result.stderr)

    return follow


def quickstart_commands(folder):
    """The real script, with commands that only note their arguments."""
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / ".venv/bin").mkdir(parents=True)
    for name in "scripts/setup", ".venv/bin/kgload", ".venv/bin/lfc":
        (folder / name).write_text('#!/bin/sh\necho "$(basename "$0")" "$@"\n')
        (folder / name).chmod(0o755)
    said = subprocess.check_output([folder / "scripts/quickstart"], text=True)
    return list(map(shlex.split, said.splitlines()))


def test_the_readme(follow, cypher, tmp_path):
    quickstart, test, *commands = commands_of(ROOT / "README.md")
    assert [quickstart, test] == [["scripts/quickstart"], ["scripts/test"]]
    assert quickstart_commands(tmp_path / "clone") == [["setup"], *commands[:2]]
    assert "\nscripts/test " in (ROOT / ".ci/run").read_text()
    triples = random_triples(0)
    write_table(tmp_path / "my-graph.csv", triples)
    write_table(tmp_path / "changed-facts.csv", [("e1", "/b/near", "e59")])
    (tmp_path / "statements.txt").write_text("Ice is cold.\nFire is hot.\n")
    with serving(Imitation().handler()) as url:
        for words in commands:
            if "attach" in words:
                cypher(
                    "UNWIND $triples AS t MERGE (s:Mine {name: t[0]}) MERGE (o:Mine {name: t[2]}) "
                    "CREATE (s)-[:$(t[1])]->(o)",
                    triples=triples,
                )
            follow(words, url)
    assert (tmp_path / "report.html").exists()


def test_the_tutorial(follow, cypher, tmp_path):
    shutil.copy(ROOT / "docs/staff.csv", tmp_path)
    for words in commands_of(ROOT / "docs/tutorial.md"):
        follow(words)
    assert "Paired differences" in (tmp_path / "after.html").read_text()
    assert cypher("MATCH (n) RETURN n") == []


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text() == command_reference.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
        ]
