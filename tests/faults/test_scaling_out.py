"""Two servers between a real nginx and a real PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.faults.ledger import Ledger
from tests.faults.test_surviving import ROUNDS
from tests.support.callers import Team, browser_like
from tests.support.racing import eventually
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, connected, free_port

PROXY_SETTINGS = Path(__file__).parents[2] / "infra/deploy/nginx.conf"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(name, port, settings, *arguments):
    """With the file of `settings` as its last argument. `{folder}` in them is a folder of its own."""
    program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{name} is not installed")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "users").write_text('"tracedesk" ""')
        Path(folder, "settings").write_text(settings.replace("{folder}", folder))
        with subprocess.Popen([program, *arguments, f"{folder}/settings"]) as process:
            try:
                eventually(lambda: is_listening(port), 10)
                yield
            finally:
                process.terminate()


@pytest.fixture
def pooled_url(empty_database):
    direct, port = conninfo_to_dict(empty_database["database_url"]), free_port()
    settings = f"""[databases]
pooled = host={direct["host"]} dbname={direct["dbname"]}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = {{folder}}/users
pool_mode = transaction
default_pool_size = 5
"""
    with running("pgbouncer", port, settings, "--quiet", *["--user", "nobody"] * (os.geteuid() == 0)):
        yield f"postgresql://tracedesk@127.0.0.1:{port}/pooled"


@contextmanager
def proxy(port, server_ports):
    site = PROXY_SETTINGS.read_text().replace("listen 4318", f"listen 127.0.0.1:{port}")
    for number, server_port in enumerate(server_ports, 1):
        site = site.replace(f"server-{number}:4318", f"127.0.0.1:{server_port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {{folder}}/{kind};" for kind in kinds)
    settings = f"daemon off; pid {{folder}}/pid; error_log stderr; events {{}} http {{ {scratch}\n{site} }}"
    with running("nginx", port, settings, "-e", "stderr", "-c"):
        yield


def test_servers_start_together_and_restart_in_turn_without_a_failed_request(serve, empty_database, pooled_url):
    front, *ports = (free_port() for _ in range(3))
    url = f"http://127.0.0.1:{front}"
    settings = {"database_url": pooled_url, "secret_key": SECRET_KEY, "admin_token": ADMIN_TOKEN, "url": url}
    with proxy(front, ports), connected(empty_database["database_url"]) as sql:
        assert browser_like(url).http.get("/health").headers["Retry-After"]
        servers = [serve(port=port, trusted_proxies="127.0.0.1", **settings) for port in ports]
        assert servers[0].setup_link == servers[1].setup_link
        with Ledger(Team(url, sql)) as ledger:
            for turn in range(max(ROUNDS, 2)):
                ledger.wait_for_service()
                servers[turn % 2].process.terminate()
                assert servers[turn % 2].process.wait(60) == 0
                servers[turn % 2] = serve(port=ports[turn % 2], trusted_proxies="127.0.0.1", **settings)
                assert servers[turn % 2].url
            ledger.wait_for_service()
        print(f"restarts: {ROUNDS}, {dict(ledger.outcomes)}")
        assert ledger.outcomes.keys() == {200, 201}
        ledger.check(sql)
