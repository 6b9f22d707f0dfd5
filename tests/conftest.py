import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from kgload.server import jars, managed
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.database import Address, Database
from lfc.settings import DEFAULT_MODEL
from tests.helpers import ROOT, random_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("KGLOAD_DATA") or Path(__file__).parents[2] / "shared/data")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the state or the server of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("NEO4J_", "OPENAI_", "KGLOAD_DATA", "LFC_API_KEY", "RAY_ADDRESS")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LFC_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def public_data(monkeypatch):
    if not (DATA / "fb15k").is_dir():
        pytest.skip("needs FB15k and NELL: set KGLOAD_DATA to a folder that has them")
    monkeypatch.setenv("KGLOAD_DATA", str(DATA))
    return DATA


def pytest_addoption(parser):
    parser.addoption("--current-neo4j", action="store_true", help="in place of the managed 5.26")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all that needs Neo4j, and the other goes through the rest meanwhile."""
    for item in items:
        needs_neo4j = "server" in item.fixturenames or item.path.parent.name == "server"
        item.add_marker(pytest.mark.xdist_group("neo4j" if needs_neo4j else item.path.name))


def use_the_current_release(patch):
    usual = managed.neo4j_conf
    # By default it announces itself on the local network.
    quiet = "server.fleet_discovery.enabled=false\ndbms.fleet_manager.enabled=false\n"
    patch.setattr(managed, "neo4j_conf", lambda *ports: usual(*ports) + quiet)
    patch.setattr(managed, "MAIN_CLASS", "org.neo4j.server.Neo4jCommunity")
    patch.setattr(jars, "PINNED", ROOT / "tests/server/current-jars.txt")


@pytest.fixture(scope="session")
def server(tmp_path_factory, pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFC_HOME", str(tmp_path_factory.mktemp("a server's home")))
        if pytestconfig.getoption("current_neo4j"):
            use_the_current_release(patch)
        server = ManagedServer()
        server.start()
    yield server
    server.stop()


@pytest.fixture
def cypher(server, monkeypatch):
    """Points NEO4J_URI at an empty database on a real server, and runs queries on it."""
    monkeypatch.setenv("NEO4J_URI", server.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    with closing(Database(Address.of_managed(server))) as database:
        run = database.run_text
        yield run
        run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 100000 ROWS")
        run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 100000 ROWS")
        for (index,) in run("SHOW INDEXES YIELD name WHERE name STARTS WITH 'KG_'"):
            run(f"DROP INDEX {index}")


@pytest.fixture
def page():
    from tests.chromium import chromium_path, opened_page

    if not chromium_path():
        pytest.skip("needs Chromium on the path")
    with opened_page() as opened:
        yield opened


@pytest.fixture(scope="session")
def tokenizer():
    from lfc.models.tokenizer import Tokenizer

    return Tokenizer.load(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def saved(tmp_path_factory, tokenizer):
    """Puts a model into a folder, by default with the default model's tokenizer."""
    usual = tmp_path_factory.mktemp("tokenizer")
    tokenizer.inner.save_pretrained(usual)

    def save(model, own_tokenizer=None):
        folder = tmp_path_factory.mktemp("model")
        if own_tokenizer:
            own_tokenizer.save_pretrained(folder)
        else:
            shutil.copytree(usual, folder, dirs_exist_ok=True)
        model.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_model(saved):
    return saved(random_model("llama"))
