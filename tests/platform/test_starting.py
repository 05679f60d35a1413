"""`tracedesk serve`, as a person starts and stops it."""

import http.server
import os
import socket
import stat
import subprocess
import threading
import time
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from tests.support import spans
from tests.support.callers import PASSWORD, browser_like, token_of, with_key
from tests.support.servers import SECRET_KEY


def set_up(server):
    form = {"token": token_of(server.setup_link), "email": "first@example.com", "password": PASSWORD}
    return browser_like(server.url).post("/auth/setup", form)


def refusal_of(server):
    """The one line with which it declined to start."""
    assert server.process.wait(120) == 1
    [line] = [line for line in server.output.splitlines() if not line.startswith("Fetching")]
    return line


def postmaster(folder):
    pid, _, _, _, sockets, listens_on = (folder / "postgres/data/postmaster.pid").read_text().splitlines()[:6]
    return int(pid), Path(sockets), listens_on


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.fixture
def folder(tmp_path, cluster_url):
    """Long, with spaces, and below a folder that only its owner may enter."""
    tmp_path.chmod(0o700)
    return tmp_path / "my review data" / ("long" * 30)


def test_the_first_run_serves_privately_stops_cleanly_and_keeps_its_data(serve, folder, tmp_path):
    first = serve("--data-dir", folder)
    secret = set_up(first)["key"]["secret_key"]
    [trace_id] = with_key(first.url, secret).send(spans.chat())

    pid, sockets, listens_on = postmaster(folder)
    assert listens_on == ""
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, folder, sockets, folder / "secret.key")]
    assert modes == [0o700, 0o700, 0o700, 0o600]
    with psycopg.connect(host=str(sockets), user="tracedesk", dbname="postgres") as database:
        assert database.execute("SHOW fsync").fetchone() == database.execute("SHOW synchronous_commit").fetchone()
        assert database.execute("SHOW fsync").fetchone() == ("on",)

    assert "already using the folder" in refusal_of(serve("--data-dir", folder))
    assert first.interrupt() == 0 and "Traceback" not in first.output
    assert not is_running(pid) and not sockets.exists()

    second = serve("--data-dir", folder, "--workers", 2)
    assert with_key(second.url, secret).get(f"/traces/{trace_id}")["id"] == trace_id
    assert "/setup" not in second.output
    pid = postmaster(folder)[0]
    second.process.terminate()
    assert second.process.wait(60) == 0 and not is_running(pid)


@pytest.mark.parametrize("postgres_too", [False, True])
def test_it_starts_again_after_kill_9_with_nothing_lost(serve, folder, postgres_too):
    first = serve("--data-dir", folder)
    secret = set_up(first)["key"]["secret_key"]
    [trace_id] = with_key(first.url, secret).send(spans.chat())
    pid = postmaster(folder)[0]
    first.process.kill()
    first.process.wait()
    if postgres_too:
        os.kill(pid, 9)
    assert with_key(serve("--data-dir", folder).url, secret).get(f"/traces/{trace_id}")["id"] == trace_id
    assert not is_running(pid)


def test_ctrl_c_during_the_first_start_leaves_a_folder_that_works(serve, folder):
    first = serve("--data-dir", folder)
    while not (folder / "postgres/draft").exists():
        assert first.process.poll() is None, first.output
        time.sleep(0.005)
    assert first.interrupt() == 0 and "Traceback" not in first.output
    assert httpx.get(f"{serve('--data-dir', folder).url}/health").status_code == 200


def test_a_port_in_use_is_one_line(serve, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is already in use" in refusal_of(serve("--data-dir", folder, port=port))


def test_an_unwritable_folder_is_one_line(serve, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write to the folder" in refusal_of(serve("--data-dir", tmp_path / "file" / "data"))


def test_a_failed_download_is_one_line(serve, tmp_path):
    class NothingThere(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        do_HEAD = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), NothingThere) as mirror:
        threading.Thread(target=mirror.serve_forever).start()
        try:
            channel = f"http://127.0.0.1:{mirror.server_port}/channel"
            server = serve("--data-dir", tmp_path / "data", cache_dir=tmp_path / "cache", conda_channel=channel)
            assert "could not download PostgreSQL" in refusal_of(server)
        finally:
            mirror.shutdown()


def test_a_database_that_cannot_be_used_is_one_line_without_its_password(serve, empty_database):
    absent = make_conninfo(empty_database["database_url"], dbname="absent", password="hunter2")
    for url, cause in [(absent, '"absent" does not exist'), ("mysql://u:hunter2@h/d", "must look like postgresql://")]:
        line = refusal_of(serve(database_url=url, secret_key=SECRET_KEY))
        assert cause in line and "hunter2" not in line


def test_servers_that_start_together_migrate_once_and_print_one_link(serve, empty_database):
    servers = [serve(**empty_database) for _ in range(3)]
    assert len({token_of(server.setup_link) for server in servers}) == 1


def test_another_secret_key_or_a_newer_schema_is_refused(serve, empty_database, tmp_path):
    assert serve(**empty_database).url
    without_a_key = serve("--data-dir", tmp_path, database_url=empty_database["database_url"])
    assert "another secret key" in refusal_of(without_a_key) and not (tmp_path / "secret.key").exists()
    assert "another secret key" in refusal_of(serve(**empty_database | {"secret_key": "x" * 32}))
    with psycopg.connect(empty_database["database_url"]) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer Tracedesk" in refusal_of(serve(**empty_database))


def test_an_owner_who_may_not_grant_the_role_is_told_what_to_run(serve, server, empty_database):
    with psycopg.connect(empty_database["database_url"], autocommit=True) as admin:
        admin.execute("CREATE ROLE plain LOGIN")
        admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO plain")
        settings = empty_database | {"database_url": make_conninfo(empty_database["database_url"], user="plain")}
        admin.execute(refusal_of(serve(**settings)).partition("run once: ")[2])
    assert set_up(serve(**settings))["project"]["name"] == "My project"


def test_the_set_up_link_works_once_and_makes_the_operator(serve, empty_database):
    server = serve(**empty_database)
    person = browser_like(server.url)
    form = {"token": token_of(server.setup_link), "email": "First@Example.com", "password": PASSWORD, "project": "Bot"}
    person.post("/auth/setup", form | {"token": "guess"}, expect=403)
    made = person.post("/auth/setup", form, expect=201)
    me = person.get("/auth/me")
    assert (me["email"], me["is_operator"], me["organisations"][0]["plan"]) == ("first@example.com", True, "team")
    assert [(project["name"], project["role"]) for project in me["projects"]] == [("Bot", "owner")]
    assert made["key"]["scopes"] == ["read", "write", "ingest"]
    browser_like(server.url).post("/auth/setup", form | {"email": "second@example.com"}, expect=409)
    person.post("/admin/orgs", {"name": "Other", "plan": "free", "owner_email": "o@example.com"}, expect=201)


def test_demo_adds_one_marked_project_with_a_queue_ready_to_work(serve, empty_database):
    server = serve("--demo", **empty_database)
    set_up(server)
    person = browser_like(serve("--demo", **empty_database).url)
    me = person.post("/auth/login", {"email": "first@example.com", "password": PASSWORD})
    [sample] = [project for project in me["projects"] if "invented" in project["name"]]
    person.http.headers["X-Tracedesk-Project"] = sample["id"]
    assert all("invented" in trace["tags"] for trace in person.get("/traces")["traces"])
    item = person.get("/queues/sample-review/next")["item"]
    content = person.get(f"/queues/sample-review/items/{item['id']}/content")
    assert "cracked lens" in content["trace"]["input"]
    assert content["questions"][1]["prefill"]["author"]["name"] == "Sample judge"
