import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from psycopg.conninfo import conninfo_to_dict

from tests.support import spans
from tests.support.callers import QUEUE, with_key
from tests.support.racing import eventually
from tests.support.servers import ADMIN_TOKEN, connected

METRICS_TOKEN = "test-only-metrics-token-0123456789abcdef"


@pytest.fixture
def server(serve, empty_database):
    told = {"admin_token": ADMIN_TOKEN, "metrics_token": METRICS_TOKEN, "access_log": "true"}
    return serve("--workers", 2, **empty_database, **told)


@pytest.fixture
def sql(server, empty_database):
    assert server.url
    with connected(empty_database["database_url"]) as run:
        yield run


def scraped(server):
    text = with_key(server.url, METRICS_TOKEN).http.get("/metrics").raise_for_status().text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *dict(sorted(sample.labels.items())).values()): sample.value for sample in samples}


def logged(server):
    return [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]


def test_metrics_add_up_every_worker_by_route_and_need_their_own_token(server, key):
    [id] = key.send(spans.chat())
    with ThreadPoolExecutor(8) as callers:  # each on a new connection, so that both workers get some
        urls = [f"{server.url}/api/v1/traces/{one}" for one in [id] * 30 + ["0" * 32] * 2]
        list(callers.map(lambda url: httpx.get(url, headers=key.http.headers), urls))
    found, route = scraped(server), ("GET", "/api/v1/traces/{id}")
    assert [found["tracedesk_requests_total", *route, status] for status in ("2xx", "4xx", "5xx")] == [30, 2, 0]
    assert found["tracedesk_request_seconds_count", *route] == 32 and found["tracedesk_database_up",] == 1
    assert id not in str(found)
    for secret in (key.secret, ADMIN_TOKEN):
        assert with_key(server.url, secret).http.get("/metrics").status_code == 401


def test_without_its_database_a_server_is_alive_but_not_ready(server, empty_database, cluster_url):
    name, http = conninfo_to_dict(empty_database["database_url"])["dbname"], httpx.Client(base_url=server.url)
    with connected(cluster_url) as cluster:
        cluster(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        cluster("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", name)
        assert [http.get(path).status_code for path in ("/health", "/health/live")] == [503, 200]
        assert scraped(server)["tracedesk_database_up",] == 0
        cluster(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert http.get("/health").status_code == 200


def test_metrics_still_come_while_the_database_is_stuck(server, sql, empty_database):
    with connected(empty_database["database_url"]) as blocker:
        blocker("BEGIN; LOCK outbox")
        assert scraped(server)["tracedesk_database_up",] == 0
    assert scraped(server)["tracedesk_database_up",] == 1


def test_one_id_ties_a_reply_to_its_audit_entry_and_its_log_line(server, team):
    reply = team.key.request("PUT", "/score-configs/note", {"data_type": "text"})
    [line] = [line for line in logged(server) if line.get("request_id") == reply.headers["X-Request-Id"]]
    assert (line["route"], line["status"], line["project_id"]) == ("/api/v1/score-configs/{name}", 201, team.project_id)
    assert team.audit("score_config")[0]["request_id"] == line["request_id"]


def test_a_failure_is_logged_by_kind_and_place_with_no_content_and_no_secret(server, team, sql):
    sql("ALTER TABLE traces ADD CHECK (preview::int > 0)")  # its error quotes the preview
    reply = team.key.http.post("/v1/traces", json=spans.request(spans.chat("my-diagnosis")))
    team.key.get("/sessions/my-thread", expect=404)
    team.key.get("/traces", user_id="my-name")
    [failure] = [line for line in logged(server) if line["level"] == "error"]
    assert (reply.status_code, reply.headers["X-Request-Id"]) == (500, failure["request_id"])
    assert failure["error"] == "InvalidTextRepresentation 22P02" and "ingesting.py" in failure["stack"]
    secrets = (team.key.secret, ADMIN_TOKEN, *team.owner.http.cookies.values())
    assert [text for text in ("my-diagnosis", "my-thread", "my-name", *secrets) if text in server.output] == []


def test_a_request_under_way_is_finished_before_the_server_stops(server, team, sql, empty_database):
    team.declare_queue()
    with connected(empty_database["database_url"]) as blocker, ThreadPoolExecutor(1) as background:
        blocker("BEGIN; LOCK queue_items")
        adding = background.submit(team.key.post, f"{QUEUE}/items", {"trace_id": "a" * 32})
        eventually(lambda: sql("SELECT FROM pg_locks WHERE NOT granted AND relation = 'queue_items'::regclass"))
        server.process.terminate()
        with pytest.raises(httpx.TransportError):
            eventually(lambda: not httpx.get(f"{server.url}/health/live"))
        blocker("ROLLBACK")
        assert adding.result()["added"] == 1
    assert server.process.wait(60) == 0
