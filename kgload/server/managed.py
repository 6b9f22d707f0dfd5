"""Starting and stopping the managed server."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import msgspec
import psutil
from filelock import FileLock, Timeout

from kgload.errors import LfcError, require_format
from kgload.files import clear_scratch, home, replacing
from kgload.formats import report_damage
from kgload.progress import note
from kgload.server.browser import install_browser
from kgload.server.config import HOST, jvm_options, neo4j_conf, sign
from kgload.server.offline import take_incoming

FORMAT = 1
MAIN_CLASS = "org.neo4j.server.CommunityEntryPoint"
USERNAME = "neo4j"
START_SECONDS = 300
STOP_SECONDS = 120
PATIENT_SECONDS = 2
MAX_LAUNCH_ATTEMPTS = 5


class State(msgspec.Struct):
    format: int
    # Away from Neo4j's usual ports, which stay free for a server of the user's own.
    bolt_port: int = 17687
    http_port: int = 17474
    pid: int | None = None


class ManagedServer:
    def __init__(self) -> None:
        self.folder = home().resolve() / "neo4j"
        self._state_file = self.folder / "server.json"
        self.password_file = self.folder / "password"
        self._console_log = self.folder / "console.log"
        self._home_argument = f"--home-dir={self.folder}"

    @property
    def exists(self) -> bool:
        return self._state_file.exists()

    @property
    def running(self) -> bool:
        """Whether this home's own process listens on both saved ports."""
        state = self._state()
        return self.owns_ports(state.bolt_port, state.http_port)

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self._state().bolt_port}"

    @property
    def browser(self) -> str:
        return f"http://{HOST}:{self._state().http_port}/browser/"

    @property
    def password(self) -> str:
        if self.password_file.exists() and (password := self.password_file.read_text().strip()):
            return password
        raise LfcError(
            f"{self.password_file} is missing or empty. Write the password of the managed Neo4j's "
            f"user '{USERNAME}' to that file."
        )

    def owns_ports(self, *ports: int) -> bool:
        """Whether this home's own process listens on all `ports`.

        A port that accepts connections proves nothing: another home's server may have bound it.
        """
        if process := self._process():
            with suppress(psutil.Error):  # It may be exiting.
                sockets = process.net_connections("tcp")
                return {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN} >= {*ports}
        return False

    def start(self) -> None:
        """Install and start the server if need be, and return once it answers."""
        with self._lock():
            # One that is there may be on its way out.
            if self._wait_until_ready(self._process()):
                return
            # Another process can bind a port between its selection and Neo4j's own bind.
            for _ in range(MAX_LAUNCH_ATTEMPTS):
                if self._wait_until_ready(self._launch()):
                    return
                state = self._state()
                if all(_free(port) == port for port in (state.bolt_port, state.http_port)):
                    break
            raise LfcError(
                f"Neo4j did not start. The cause is in {self._console_log} "
                f"or {self.folder / 'logs'}."
            )

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Meanwhile, whoever would start it waits."""
        with self._lock():
            self.stop()
            yield

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        process = self._process()
        if process is None:
            return False
        process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while _alive(process):
            if time.monotonic() > deadline:
                raise LfcError(f"Neo4j (process {process.pid}) is still stopping. Try again.")
            time.sleep(0.1)
        return True

    def _lock(self) -> AbstractContextManager[object]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        with suppress(Timeout):
            return lock.acquire(PATIENT_SECONDS)
        note("Waiting for another command, which is starting Neo4j or importing into it...")
        return lock.acquire()

    def _state(self) -> State:
        if not self.exists:
            return State(FORMAT)
        remedy = "Delete it and run `kgload server start`, which keeps the graphs and the password."
        with report_damage(self._state_file, remedy):
            state = msgspec.json.decode(self._state_file.read_bytes(), type=State)
        require_format(state.format, FORMAT, "The managed server")
        return state

    def _process(self) -> psutil.Process | None:
        if pid := self._state().pid:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                # After a reboot the number may belong to another program.
                if self._home_argument in process.cmdline():
                    return process
        return None

    def _launch(self) -> psutil.Process:
        from kgload.server import jars, java  # Slow to import, and only a launch needs them.

        program = java.find()
        jar_directory = jars.install()
        note("Starting Neo4j...")
        self._end_strays()
        clear_scratch(self.folder)
        take_incoming(self.folder)
        # Relative to the server's working directory, since a home's path may hold os.pathsep.
        browser_directory = install_browser(jar_directory, self.folder).relative_to(self.folder)
        classpath = f"{browser_directory}{os.pathsep}{jar_directory / '*'}"
        state = self._state()
        state.bolt_port, state.http_port = _free(state.bolt_port), _free(state.http_port)
        conf = self.folder / "conf"
        conf.mkdir(exist_ok=True)
        (conf / "neo4j.conf").write_text(neo4j_conf(state.bolt_port, state.http_port))
        if not self.exists:
            self._set_password()
        command = [program, *jvm_options(self.folder), "-cp", classpath, MAIN_CLASS]
        with self._console_log.open("wb") as log:
            process = psutil.Popen(
                [*command, self._home_argument, f"--config-dir={conf}"],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        state.pid = process.pid
        with replacing(self._state_file) as file:
            file.write(msgspec.json.encode(state))
        return process

    def _end_strays(self) -> None:
        """A killed command can leave an importer, or a server that it had not yet recorded."""
        for process in psutil.process_iter(["cmdline"]):
            if sign(self.folder) in (process.info["cmdline"] or ()):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
                while _alive(process):
                    time.sleep(0.1)

    def _set_password(self) -> None:
        from kgload.server.admin import run_admin

        if not self.password_file.exists():
            with replacing(self.password_file, mode=0o600) as file:
                file.write(secrets.token_hex(16).encode())
        # Read from an argument file, the password stays out of the process list.
        words = "dbms", "set-initial-password", "@password"
        run_admin(self.folder, words, "Could not set Neo4j's password")

    def _wait_until_ready(self, process: psutil.Process | None) -> bool:
        """Return True once `process` listens on both ports, or False once it has exited."""
        deadline = time.monotonic() + START_SECONDS
        while process and _alive(process):
            if self.running:  # HTTP is the last part of the server to come up.
                return True
            if time.monotonic() > deadline:
                raise LfcError(f"Neo4j is still starting; see {self.folder / 'logs'}. Try again.")
            time.sleep(0.1)
        return False


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _free(preferred: int) -> int:
    try:
        holder = socket.create_server((HOST, preferred))
    except OSError:
        holder = socket.create_server((HOST, 0))
    with holder:
        return int(holder.getsockname()[1])
