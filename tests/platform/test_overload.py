"""More than a server can take: it refuses the excess, and goes on serving the rest."""

import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from psycopg.conninfo import conninfo_to_dict

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.racing import eventually
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, Server, connected, new_database
from tracedesk.platform.connections import POOL_SIZE, TENANTS_SHARE
from tracedesk.platform.http.admission import MIB, TENANTS_REQUESTS

MEMORY_MIB = 768
PROTOBUF, JSON = "application/x-protobuf", "application/json"


@pytest.fixture(scope="module")
def strict(cluster_url):
    url = new_database(cluster_url)
    limits = {"worker_memory_mib": MEMORY_MIB, "statement_seconds": 2, "body_seconds": 5}
    with Server("--workers", 1, database_url=url, secret_key=SECRET_KEY, admin_token=ADMIN_TOKEN, **limits) as server:
        assert server.url
        yield server
        assert '"stack"' not in server.output and "being replaced" not in server.output, server.output


@pytest.fixture
def sql(strict):
    with connected(strict.settings["database_url"]) as run:
        yield run


@pytest.fixture
def server(strict):
    return strict


@contextmanager
def begun(key, length, start=b""):
    """An export of `length` bytes, of which only `start` is sent."""
    with socket.create_connection(("127.0.0.1", httpx.URL(key.url).port), timeout=20) as connection:
        head = f"POST /v1/traces HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key.secret}\r\n"
        connection.sendall(f"{head}Content-Type: {JSON}\r\nContent-Length: {length}\r\n\r\n".encode() + start)
        yield connection


def fill_its_share(hold_one, probe):
    def is_full():
        hold_one()  # the last probe may have taken the place of one
        return probe().status_code == 429

    for _ in range(TENANTS_REQUESTS):
        hold_one()
    eventually(is_full, 4)


def nested(content, *fields):
    """As a length-delimited protobuf field of each number in turn, innermost first."""
    for field in fields:
        length, spelled = len(content), b""
        while length > 127:
            length, spelled = length >> 7, spelled + bytes([length & 127 | 128])
        content = bytes([field << 3 | 2]) + spelled + bytes([length]) + content
    return content


def with_a_large_resource():
    resource = nested(nested(b"big", 1) + nested(b"x" * MIB, 1, 2), 1, 1)
    return nested(resource + nested(nested(b"", 2) * 1000, 2), 1)


@pytest.mark.parametrize(
    ("media_type", "make", "status", "limit"),
    [
        (JSON, lambda: bytes(500 * MIB), 413, "64 MiB"),
        (JSON, lambda: b'{"resourceSpans":[' + b"{}," * 20_000_000 + b"{}]}", 400, "5,000,000 values"),
        (JSON, lambda: b"[" * 4_000_000, 400, "100 levels"),
        (PROTOBUF, lambda: nested(nested(b"", 2) * 30_000_000, 2, 1), 413, "memory"),
        (PROTOBUF, lambda: nested(nested(b"", 9) * 5_000_001, 2, 2, 1), 413, "5,000,000 values"),
        (PROTOBUF, lambda: nested(nested(b"", 1) * 5_000_001, 5, 2, 9, 2, 2, 1), 413, "5,000,000 values"),
        (PROTOBUF, lambda: nested(nested(b"", 11) * 500_001, 2, 2, 1), 413, "500,000 events"),
        (PROTOBUF, lambda: nested(b"", *(5, 1) * 200, 5, 2, 9, 2, 2, 1), 400, "not a protobuf"),
        (PROTOBUF, with_a_large_resource, 413, "256 MiB"),
    ],
    ids=["zeros", "objects", "depth", "spans", "attributes", "array", "events", "protobuf depth", "resource"],
)
def test_a_small_body_that_stands_for_too_much_is_refused_within_the_memory_cap(key, media_type, make, status, limit):
    headers = {"Content-Type": media_type, "Content-Encoding": "gzip"}
    reply = key.http.post("/v1/traces", content=gzip.compress(make(), 1), headers=headers)
    assert reply.status_code == status and limit.encode() in reply.content, reply.content
    assert key.send(spans.chat()) == [key.get("/traces")["traces"][0]["id"]]


def test_the_memory_cap_is_in_force(strict):
    [worker] = psutil.Process(strict.process.pid).children()
    assert worker.rlimit(psutil.RLIMIT_DATA)[0] == MEMORY_MIB * MIB


def test_commas_inside_text_are_not_values(key):
    [id] = key.send(spans.chat("," * 6_000_000))
    assert len(key.get(f"/traces/{id}")["input"]) == 6_000_000


def test_gzip_in_several_members_is_read_whole_and_half_of_one_is_refused(key):
    body, headers = b'{"data_type": "text"}', {"Content-Encoding": "gzip"}
    whole = gzip.compress(body[:5]) + gzip.compress(body[5:])
    assert "gzip" in key.request("PUT", "/score-configs/note", content=whole[:-3], headers=headers).json()["error"]
    assert key.request("PUT", "/score-configs/note", content=whole, headers=headers).status_code == 201


def test_a_body_that_stops_coming_is_a_408(key):
    with begun(key, 100, b"{") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_endless_headers_are_cut_off(key):
    with socket.create_connection(("127.0.0.1", httpx.URL(key.url).port)) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nCookie: ")
        with pytest.raises(ConnectionError):
            for _ in range(100):
                connection.sendall(b"a" * MIB)


def test_a_project_with_too_many_requests_gets_429s_that_its_exporter_retries(key, other_team):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{key.url}/v1/traces", headers={"Authorization": f"Bearer {key.secret}"})
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with ThreadPoolExecutor(1) as background:
        with ExitStack() as held:
            fill_its_share(lambda: held.enter_context(begun(key, 100)), lambda: key.request("GET", "/traces"))
            exporting = background.submit(provider.get_tracer("shop").start_span("late").end)
            other_team.key.send(spans.chat())
            time.sleep(0.3)
            assert not exporting.done()
        exporting.result()
    assert [trace["name"] for trace in key.get("/traces")["traces"]] == ["late"]


def test_a_project_whose_bodies_fill_its_share_of_memory_gets_429s_and_others_do_not(key, other_team):
    large = spans.request(spans.chat("a " * 3 * MIB))
    with begun(key, 61 * MIB, b" " * 60 * MIB):
        refused = eventually(lambda: (reply := key.http.post("/v1/traces", json=large)).is_error and reply)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert other_team.key.http.post("/v1/traces", json=large).status_code == 200
    eventually(lambda: key.http.post("/v1/traces", json=large).is_success)


def test_slow_statements_time_out_and_meanwhile_leave_connections_to_other_projects(strict, team, other_team, sql):
    team.declare_queue()
    key, other_key = team.key, other_team.key
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with connected(strict.settings["database_url"]) as blocker, ThreadPoolExecutor(POOL_SIZE + 2) as callers:
        blocker("BEGIN; LOCK queues")
        stuck = [callers.submit(key.request, "GET", QUEUE) for _ in range(POOL_SIZE + 2)]
        eventually(lambda: sql(waiting) == [(TENANTS_SHARE,)])
        other_key.get("/traces")
        assert not any(call.done() for call in stuck)
        replies = [call.result() for call in stuck]
    assert {(reply.status_code, "Retry-After" in reply.headers) for reply in replies} == {(503, True)}
    key.get(QUEUE)


def test_looking_up_a_caller_times_out_too(strict, key):
    with connected(strict.settings["database_url"]) as blocker:
        blocker("BEGIN; LOCK api_keys")
        assert "longer than its limit" in str(key.get("/traces", expect=503))
    key.get("/traces")


def test_strangers_who_hold_their_bodies_back_do_not_fail_the_health_checks(strict):
    with ExitStack() as held, httpx.Client(base_url=strict.url) as http:

        def hold_one():
            connection = held.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(strict.url).port)))
            connection.sendall(b"POST /api/v1/auth/login HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n")

        fill_its_share(hold_one, lambda: http.post("/api/v1/auth/login", json={}))
        assert [http.get(path).status_code for path in ("/health", "/health/live")] == [200, 200]


def test_an_export_that_loses_the_database_while_its_body_arrives_may_be_sent_again(strict, key, cluster_url):
    name, body = conninfo_to_dict(strict.settings["database_url"])["dbname"], json.dumps(spans.request(spans.chat()))
    with connected(cluster_url) as cluster, begun(key, len(body)) as connection:
        time.sleep(0.5)
        cluster(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            cluster("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", name)
            connection.sendall(body.encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 503")
        finally:
            cluster(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
