"""The password of a managed server goes only to that home's own process."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from kgload.errors import LfcError
from kgload.server import managed
from kgload.server.managed import ManagedServer
from kgload.stores.neo4j.database import Address, Database
from tests.chromium import Neo4jBrowser


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    servers = []
    with pytest.MonkeyPatch.context() as patch:
        for name in "first", "second":
            patch.setenv("LFC_HOME", str(tmp_path_factory.mktemp(name)))
            servers.append(ManagedServer())
    yield servers
    for server in servers:
        server.stop()


def get_ports(server):
    return urlsplit(server.uri).port, urlsplit(server.browser).port


def connect_to(server):
    server.start()
    return closing(Database(Address.of_managed(server), server))


def get_database_id(server):
    with connect_to(server) as database:
        return database.read("server/database")[0][0]


def assert_no_connection(listener):
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_homes_that_select_the_same_ports_each_reach_their_own_server(servers, monkeypatch):
    select_port = managed._free
    default = managed.State(managed.FORMAT)
    contested = {default.bolt_port: select_port(0), default.http_port: select_port(0)}
    barrier = Barrier(len(servers))

    def select_contested_port_first(preferred):
        if preferred not in contested:
            return select_port(preferred)
        barrier.wait(managed.START_SECONDS)
        return contested[preferred]

    monkeypatch.setattr(managed, "_free", select_contested_port_first)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(get_database_id, servers))) == 2
    first_ports, second_ports = map(get_ports, servers)
    assert {*first_ports}.isdisjoint(second_ports)
    assert {*contested.values()} <= {*first_ports, *second_ports}


def test_saved_ports_that_another_process_has_bound_get_no_connection(servers):
    server = servers[0]
    expected_id = get_database_id(server)
    bolt_port, http_port = get_ports(server)
    with connect_to(server) as open_database:
        server.stop()
        with (
            socket.create_server(("127.0.0.1", bolt_port)) as bolt,
            socket.create_server(("127.0.0.1", http_port)) as http,
        ):
            assert not server.running
            assert get_database_id(server) == expected_id
            for _ in range(2):  # The first query may only discard the pooled connection.
                with pytest.raises(LfcError, match="has stopped"):
                    open_database.run_text("RETURN 1")
            assert_no_connection(bolt)
            assert_no_connection(http)


def test_browser_does_not_send_a_stored_password_to_another_home_on_its_port(servers, page):
    first, second = servers
    first.start()
    link = f"{first.browser}?connectURL={first.uri.replace('//', '//neo4j@')}"
    Neo4jBrowser(page, link, first.password).reload()
    page.goto("about:blank")
    second.start()
    for server in servers:
        server.stop()
    shutil.copyfile(first.folder / "server.json", second.folder / "server.json")
    second.start()
    assert get_ports(second) == get_ports(first)

    sent_frames = []
    page.on("websocket", lambda ws: ws.on("framesent", lambda frame: sent_frames.append(frame)))
    page.goto(link)
    expect(page.get_by_test_id("password")).to_have_value("")
    Neo4jBrowser(page, link, second.password)
    assert any(second.password.encode() in frame for frame in sent_frames)
    assert not any(first.password.encode() in frame for frame in sent_frames)
