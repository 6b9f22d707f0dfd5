import ipaddress
import json
import socket
import stat
from urllib.request import urlopen

import psutil
import pytest
import yaml

from kgload.errors import LfcError
from kgload.server import java
from kgload.server.managed import State
from tests.helpers import ROOT, command, output, refusal


def process_of(server):
    return psutil.Process(json.loads((server.folder / "server.json").read_text())["pid"])


def test_it_listens_on_loopback_only(server):
    sockets = [c for c in process_of(server).net_connections() if not c.raddr]
    hosts = [ipaddress.ip_address(c.laddr.ip.removeprefix("::ffff:")) for c in sockets]
    assert len(hosts) == 2
    assert all(host.is_loopback for host in hosts)


def test_only_its_owner_can_learn_the_password(server):
    assert stat.S_IMODE((server.folder / "password").stat().st_mode) == 0o600
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    assert len(server.password) == 32
    assert server.password not in " ".join(process_of(server).cmdline())
    for log in server.folder.rglob("*.log"):
        assert server.password not in log.read_text()


def test_it_reports_no_usage(cypher):
    names = ["dbms.usage_report.enabled", "client.allow_telemetry"]
    settings = cypher("SHOW SETTINGS YIELD name, value WHERE name IN $names", names=names)
    assert dict(settings) == dict.fromkeys(names, "false")


def test_it_serves_browser(server):
    with urlopen(server.browser) as page:
        assert b"Neo4j Browser" in page.read()


def test_another_program_with_its_process_number_is_left_alone(home):
    (home / "neo4j").mkdir(parents=True)
    state = {"format": State(1).format, "pid": psutil.Process().pid}
    (home / "neo4j/server.json").write_text(json.dumps(state))
    assert "not running" in command("kgload", "server", "stop").stdout


@pytest.mark.parametrize("content", ["", '{"format":1,"bolt_po', '{"format":1,"pid":"x"}'])
def test_damaged_state_file_is_named(home, content):
    (home / "neo4j").mkdir(parents=True)
    (home / "neo4j/server.json").write_text(content)
    for words in ("server", "status"), ("server", "start"), ("list",):
        assert f"{home / 'neo4j/server.json'} is damaged" in refusal("kgload", *words)


def test_no_java(monkeypatch):
    def offline(**_):
        raise ConnectionError

    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setattr(java.cjdk, "java_home", offline)
    with pytest.raises(LfcError, match="Install Java"):
        java.find()


@pytest.mark.parametrize(
    "words", [("kgload", "import", "example"), ("lfc", "run", "--store", "neo4j")]
)
def test_no_server(monkeypatch, words):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{unused.getsockname()[1]}")
        assert "No Neo4j server answers" in refusal(*words)
    assert output("kgload", "list", "--store", "local") == []


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("NEO4J_PASSWORD", "not-the-secret", "Set NEO4J_USERNAME and NEO4J_PASSWORD"),
        ("NEO4J_PASSWORD", "", "Set NEO4J_USERNAME and NEO4J_PASSWORD"),
        ("NEO4J_DATABASE", "absent", "Set NEO4J_DATABASE"),
        ("NEO4J_URI", "bolt://neo4j:not-the-secret@127.0.0.1", "Move the login"),
        ("NEO4J_URI", "127.0.0.1:7687", "bolt://HOST:PORT"),
        ("NEO4J_URI", "bolt://127.0.0.1:port", "NEO4J_URI"),
    ],
)
def test_wrong_connection_settings(cypher, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    said = refusal("kgload", "list")
    assert message in said
    assert "not-the-secret" not in said


def test_compose_publishes_on_loopback_and_has_no_password():
    service = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["neo4j"]
    assert [port.rpartition(":")[0] for port in service["ports"]] == [
        "127.0.0.1:7474",
        "127.0.0.1:7687",
    ]
    assert service["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")
