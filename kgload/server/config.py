"""How the managed server is set up."""

from pathlib import Path

import psutil

HOST = "127.0.0.1"
OPENS = [f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.io", "sun.nio.ch")]


def sign(home: Path) -> str:
    """It tells the Java processes that work for a home from all others."""
    return f"-Dlfc.home={home}"


def jvm_options(home: Path) -> list[str]:
    memory = f"-Xmx{_memory()}", "-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError"
    return [*OPENS, *memory, sign(home)]


def importer_options(home: Path) -> list[str]:
    """The importer keeps its large arrays outside the heap."""
    return ["-Xmx1500m", "-XX:+UseParallelGC", sign(home)]


def importer_conf() -> str:
    return "db.tx_log.preallocate=false\n"


def neo4j_conf(bolt_port: int, http_port: int) -> str:
    settings = {
        "server.default_listen_address": HOST,
        "server.default_advertised_address": HOST,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f"{HOST}:{bolt_port}",
        "server.bolt.advertised_address": f"{HOST}:{bolt_port}",
        "server.http.enabled": "true",
        "server.http.listen_address": f"{HOST}:{http_port}",
        "server.http.advertised_address": f"{HOST}:{http_port}",
        "dbms.security.auth_enabled": "true",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.memory.pagecache.size": _memory(),
        # By default the logs of two days' imports stay on disk.
        "db.tx_log.rotation.retention_policy": "keep_none",
        "db.tx_log.preallocate": "false",
        # Or each stop waits 10 seconds for clients that may yet send something.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def _memory() -> str:
    """An eighth of the machine, from 1 to 8 GiB: the model needs the rest."""
    return f"{min(max(psutil.virtual_memory().total // 8 >> 20, 1024), 8192)}m"
