"""The main job from an installation outside the checkout."""

import json
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.helpers import ROOT


def uv(*words):
    subprocess.run([find_uv_bin(), "--quiet", *words], check=True)


def wheel(folder):
    uv("build", "--out-dir", folder, ROOT)  # By way of the source distribution.
    return next(folder.glob("*.whl"))


def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are compiled once."""
    uv("venv", "--python", sys.executable, folder := tmp_path_factory.mktemp("venv"))
    return folder


def install(source, venv):
    uv("pip", "install", "--python", venv, "--reinstall-package", "lfc", source)


def test_from_a_git_url(cypher, tmp_path, venv):
    install(git_url(), venv)
    (tmp_path / "edits.csv").write_text("subject,relation,object\nFrance,capital,Lyon")
    words = ["edit", "edits.csv", "--no-train", "--store", "neo4j"]
    assert b"- France | capital | Paris" in subprocess.check_output(
        [venv / "bin/lfc", *words], cwd=tmp_path
    )


def test_from_a_wheel(cypher, tmp_path, venv):
    install(wheel(tmp_path), venv)
    subprocess.run([venv / "bin/kgload", "import", "example"], cwd=tmp_path, check=True)
    words = ["run", "--store", "neo4j", "--cases", "1", "--context-tokens", "100", "--json"]
    run = json.loads(subprocess.check_output([venv / "bin/lfc", *words], cwd=tmp_path))
    assert sorted(cypher("MATCH (run:LfcRun) RETURN run.id")) == sorted(
        [one["run"]] for one in (run, run["tuned"])
    )
    assert list(venv.glob("lib/*/site-packages/kgload/server/jars.txt"))
