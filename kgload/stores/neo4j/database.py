"""The connection: to the user's server if NEO4J_URI names one, else to the managed one."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    DriverError,
    Neo4jError,
    ServiceUnavailable,
)

from kgload.errors import LfcError, without_frames
from kgload.server.managed import USERNAME, ManagedServer
from kgload.stores.neo4j.queries import query

OLDEST = (5, 26)
CONNECT_SECONDS = 10
RETRY_SECONDS = 10
ROWS_A_BATCH = 50_000
READ_ONLY = re.compile(r"Neo\.ClientError\.(Security\.Forbidden|General\.\w+OnReadOnly\w+)")

type Rows = list[list[Any]]
type Run = Callable[..., Rows]  # `run`, of a database or of a transaction.


class ReadOnlyError(LfcError):
    """The login, or the database, does not allow a write."""


class DeadlockError(LfcError):
    """The transaction was rolled back, to let another go on."""


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str | None = field(repr=False)
    database: str | None
    browser: str

    @classmethod
    def of_user(cls) -> Self | None:
        uri = os.environ.get("NEO4J_URI")
        if not uri:
            return None
        if "@" in uri:
            raise LfcError("Move the login from NEO4J_URI to NEO4J_USERNAME and NEO4J_PASSWORD.")
        if not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://[^/]", uri):
            raise LfcError(f"NEO4J_URI is '{uri}'. Give it as bolt://HOST:PORT or neo4j://HOST.")
        username = os.environ.get("NEO4J_USERNAME") or USERNAME
        password, database = os.environ.get("NEO4J_PASSWORD"), os.environ.get("NEO4J_DATABASE")
        # Bolt does not tell where Browser is; this is Neo4j's default.
        host = re.sub(r":\d*$", "", urlsplit(uri).netloc)
        browser = os.environ.get("NEO4J_BROWSER") or f"http://{host}:7474/browser/"
        if "@" in urlsplit(browser).netloc:
            raise LfcError("Take the login out of NEO4J_BROWSER: runs print that address.")
        return cls(uri, username, password, database or None, browser)

    @classmethod
    def of_managed(cls, server: ManagedServer) -> Self:
        return cls(server.uri, USERNAME, server.password, "neo4j", server.browser)


def is_in_use() -> bool:
    """Whether there is a server to connect to, without installing one."""
    return bool(Address.of_user() or ManagedServer().exists)


class Transaction:
    def __init__(self, inner: neo4j.Transaction) -> None:
        self._inner, self.commit = inner, inner.commit

    def run(self, name: str, /, label: str | None = None, **parameters: object) -> Rows:
        return self.run_text(query(name, label), label=label, **parameters)

    def run_text(self, text: str, /, **parameters: object) -> Rows:
        return self._inner.run(text, parameters).values()


class Database:
    """`read`, `stream` and `run` take the query cypher/NAME.cypher, and give its rows."""

    def __init__(self, address: Address, server: ManagedServer | None = None) -> None:
        self.server = server  # If it is the managed one.
        self._connect(address)

    @classmethod
    def connect(cls) -> Self:
        if address := Address.of_user():
            return cls(address)
        server = ManagedServer()
        server.start()
        return cls(Address.of_managed(server), server)

    def reconnect(self, server: ManagedServer) -> None:
        """After a restart, the port and the database may be new."""
        server.start()
        self.close()
        self._connect(Address.of_managed(server))

    def close(self) -> None:
        self._driver.close()

    def read(self, name: str, /, label: str | None = None, **parameters: object) -> Rows:
        """The server refuses it any write. Any member of a cluster may answer, or take over."""
        with self._session(neo4j.READ_ACCESS) as session:
            text, values = query(name, label), {"label": label, **parameters}
            return session.execute_read(lambda work: work.run(text, values).values())

    def stream(
        self, name: str, /, label: str | None = None, **parameters: object
    ) -> Iterator[Rows]:
        """A read, in batches."""
        with self._session(neo4j.READ_ACCESS, ROWS_A_BATCH) as session:
            result = session.run(neo4j.Query(query(name, label), timeout=0), parameters)
            while records := result.fetch(ROWS_A_BATCH):
                yield [list(record) for record in records]

    def run(self, name: str, /, label: str | None = None, **parameters: object) -> Rows:
        return self.run_text(query(name, label), label=label, **parameters)

    def run_text(self, text: str, /, **parameters: object) -> Rows:
        with self._session(neo4j.WRITE_ACCESS) as session:
            return session.run(text, parameters).values()

    @contextmanager
    def transaction(self, seconds: float = 0) -> Iterator[Transaction]:
        """It is rolled back unless it is committed. By default it has no time limit."""
        with self._session(neo4j.WRITE_ACCESS) as session:
            yield Transaction(session.begin_transaction(timeout=seconds))

    def _connect(self, address: Address) -> None:
        self.address = address
        with self._explained():
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password) if address.password else None,
                resolver=self._resolve_address,
                connection_timeout=CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        try:
            self._require_version()
        except LfcError:
            self.close()
            raise

    def _resolve_address(self, address: neo4j.Address) -> list[neo4j.Address]:
        """The driver calls this before each new connection, which sends the password.

        The managed server can stop during a command, and another process can then bind its port.
        """
        if self.server and not self.server.owns_ports(address.port_number):
            raise ServiceUnavailable(f"The managed server does not listen on {address}.")
        return [address]

    @contextmanager
    def _session(self, access: str, fetch_size: int = -1) -> Iterator[neo4j.Session]:
        # One chain of bookmarks, so that on a cluster each query sees the writes before it. The
        # managed server is no cluster, and an offline import starts its count of writes anew.
        bookmarks = None if self.server else self._driver.execute_query_bookmark_manager
        with (
            self._explained(),
            self._driver.session(
                database=self.address.database,
                default_access_mode=access,
                fetch_size=fetch_size,
                bookmark_manager=bookmarks,
            ) as session,
        ):
            yield session

    def _require_version(self) -> None:
        try:
            (((version,),),) = self.stream("server/version")  # Unlike a read, it fails at once.
        except ValueError as error:  # How the driver reports some addresses that do not resolve.
            raise LfcError(f"NEO4J_URI cannot be used: {error}") from error
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
            raise LfcError(
                f"The server at {self.address.uri} is Neo4j {version}. Upgrade it to 5.26 or "
                "later, or unset NEO4J_URI to use the managed server."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        uri = self.address.uri
        try:
            yield
        except AuthError as error:
            if self.server:
                raise LfcError(
                    f"The managed Neo4j rejected the password in {self.server.password_file}. "
                    f"Write the current password of '{USERNAME}' to that file."
                ) from error
            raise LfcError(
                f"Neo4j at {uri} refused the password of '{self.address.username}'. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD to a login that it knows."
            ) from error
        except ConfigurationError as error:
            raise LfcError(f"NEO4J_URI cannot be used: {error}") from error
        except Neo4jError as error:
            raise self._refusal(error.code or "", error.message or "") from error
        except DriverError as error:
            if self.server:
                raise LfcError(
                    f"The managed Neo4j has stopped; see {self.server.folder / 'logs'}. Run this "
                    "again, which starts it."
                ) from error
            raise LfcError(
                f"No Neo4j server answers at {uri}. Start it, correct NEO4J_URI, or unset "
                "NEO4J_URI to have a server managed for you."
            ) from error

    def _refusal(self, code: str, message: str) -> LfcError:
        said = f"Neo4j at {self.address.uri} says: {without_frames(message)}"
        if READ_ONLY.fullmatch(code):
            return ReadOnlyError(said)
        if code == "Neo.TransientError.Transaction.DeadlockDetected":
            return DeadlockError(said)
        if code == "Neo.ClientError.Database.DatabaseNotFound":
            return LfcError(f"{said} Set NEO4J_DATABASE to a database that it has.")
        if self.server and not code.startswith("Neo.ClientError"):
            return LfcError(
                f"{said} If the disk of {self.server.folder} is full, make room. Then run "
                "`kgload server stop`, and this again."
            )
        return LfcError(said)
