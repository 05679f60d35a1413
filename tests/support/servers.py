"""Real `tracedesk serve` processes, and databases for them."""

import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

ADMIN_TOKEN = "test-only-admin-token-0123456789abcdef"
SECRET_KEY = "test-only-secret-key-0123456789abcdef"
TRACEDESK = str(Path(sys.executable).with_name("tracedesk"))
_KEPT = ("TRACEDESK_CACHE_DIR", "TRACEDESK_CONDA_CHANNEL")


def environment(**settings):
    """The caller's own Tracedesk settings never reach a test, but for where PostgreSQL comes from."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TRACEDESK_") or k in _KEPT}
    return inherited | {f"TRACEDESK_{name.upper()}": str(value) for name, value in settings.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def new_database(cluster_url):
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(cluster_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    return make_conninfo(cluster_url, dbname=name)


@contextmanager
def connected(url):
    """Gives a function that runs a statement, and returns its rows or how many it changed."""
    with psycopg.connect(url, autocommit=True) as connection:

        def run(statement, *values):
            cursor = connection.execute(statement, values or None)
            return cursor.rowcount if cursor.description is None else cursor.fetchall()

        yield run


class Server:
    def __init__(self, *arguments, port=0, program=TRACEDESK, folder=None, **settings):
        self.settings = settings
        self._log = tempfile.NamedTemporaryFile(prefix="tracedesk-test-")  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, "serve", "--port", str(port), *map(str, arguments)],
            env=environment(**settings),
            cwd=folder,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    @property
    def output(self):
        return Path(self._log.name).read_text()

    @property
    def url(self):
        return self.wait_for(r"Tracedesk is at (\S+)")

    @property
    def setup_link(self):
        return self.wait_for(r"(\S+/setup#token=\w+)\n")

    def wait_for(self, pattern):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, self.output)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return found[1]

    def interrupt(self):
        """As a terminal's Ctrl-C does: to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.interrupt()
        self._log.close()
