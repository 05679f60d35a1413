"""What holds for every route."""

import base64
import gzip
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from litestar import Litestar, get

from tests.support.callers import QUEUE
from tracedesk.app import ENDPOINTS
from tracedesk.platform import jsontext
from tracedesk.platform.errors import StartupError
from tracedesk.platform.http.routing import refuse_undeclared_routes

SCORE = {"trace_id": "a" * 32, "name": "accuracy", "value": 1}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"name": ', "not valid JSON"),
        (b"\xff\xfe{}", "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON"),
        (b'{"value": NaN}', "not valid JSON"),
        (b'{"value": 1e999}', "not valid JSON"),
        (b"[" * 100_000, "nested more than 100 levels"),
        (b'{"metadata":' + b'{"a":' * 200 + b"1" + b"}" * 201, "nested more than 100 levels"),
        (b"", "the field `name` is required"),
        (b"7", "the body is not valid"),
        (json.dumps(SCORE | {"colour": "red"}), "unknown field `colour`"),
        (json.dumps([SCORE, SCORE | {"colour": "red"}]), "unknown field `[1].colour`"),
        (json.dumps(SCORE | {"value": "1"}), "`value` must be a number"),
        (json.dumps(SCORE | {"value": 10**400}), "`value` must be a number"),
        (json.dumps(SCORE | {"verdict": "meh"}), "`verdict` must be one of"),
        (json.dumps(SCORE | {"trace_id": "a" * 32 + "\n"}), "`trace_id` must be 32 hex characters"),
        (json.dumps(SCORE | {"timestamp": "2026-01-01T09:00:00"}), "`timestamp` must be an RFC 3339 time"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_a_400_that_names_the_cause_and_changes_nothing(key, body, cause):
    reply = key.request("POST", "/scores", content=body)
    assert (reply.status_code, reply.json()["code"]) == (400, "INVALID_REQUEST") and cause in reply.json()["error"]
    assert key.get("/scores") == {"scores": []}


def test_a_body_is_json_whatever_its_content_type(key):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert key.request("POST", "/scores", content=json.dumps(SCORE), headers=headers).status_code == 201


def test_a_body_past_the_limit_is_a_413_on_the_wire_in_chunks_or_inflated(key):
    big = b" " * (10 * 1024 * 1024 + 1)
    for content, headers in [(big, {}), (iter([big]), {}), (gzip.compress(big), {"Content-Encoding": "gzip"})]:
        reply = key.request("POST", "/scores", content=content, headers=headers)
        assert reply.status_code == 413 and "10 MiB" in reply.json()["error"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [("colour=red", "unknown query parameter `colour`"), ("name=", "`name` is empty"), ("limit=0", "`limit` must be"),
     ("name=a&name=b", "more than once"), ("metadata=x", "unknown"), ("name.=x", "unknown"),
     ("direction=up", "`direction` must be one of"), ("min_cost=nan", "`min_cost` must be")],
)  # fmt: skip
def test_a_bad_query_is_a_400_that_names_the_parameter(key, query, cause):
    assert cause in key.get(f"/traces?{query}", expect=400)["error"]


@pytest.mark.parametrize(
    "content",
    [b"", b"{}", b"\xff", b'["items",1]', b'["traces"]', b'["traces","2026-01-01T00:00:00Z","xyz"]', b'["traces",1,2]'],
)
def test_a_cursor_that_the_listing_did_not_give_out_is_a_400(key, content):
    assert (
        "`cursor`" in key.get("/traces", cursor=base64.urlsafe_b64encode(content).decode() or "é", expect=400)["error"]
    )


def test_an_unknown_path_or_method_is_an_error_in_the_usual_shape(key):
    assert key.get("/nowhere", expect=404)["code"] == "NOT_FOUND"
    assert key.patch("/scores", {}, expect=405)["code"] == "METHOD_NOT_ALLOWED"
    key.get("/queues/a%00b", expect=404)


@given(st.text(st.sampled_from('a\\u0\0\ud83d\ude22é"'), max_size=12))
def test_only_what_postgresql_cannot_store_is_replaced(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")
    assert jsontext.loads(json.dumps(text).encode()) == expected


def test_a_route_that_names_no_permission_stops_the_start():
    @get("/forgotten")
    async def forgotten() -> None: ...

    with pytest.raises(StartupError, match="/forgotten names no permission"):
        refuse_undeclared_routes(Litestar([forgotten], openapi_config=None, logging_config=None))


def test_the_openapi_document_is_public_and_describes_every_route(server):
    document = httpx.get(f"{server.url}/api/v1/openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == sum(not e.is_page for e in ENDPOINTS)
    assert all(operation["summary"] for operation in operations)
    assert document["components"]["schemas"]["Rates"]["required"] == ["input", "output"]


def test_a_commit_that_fails_is_never_a_success(team, key, sql):
    team.declare_configs()
    sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$")
    sql(f"""
        CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON audit_inbox INITIALLY DEFERRED
        FOR EACH ROW WHEN (NEW.log_id = '{team.project_id}') EXECUTE FUNCTION refuse()""")
    try:
        reply = key.request("PUT", QUEUE, {"score_configs": ["tone"]})
    finally:
        sql("DROP FUNCTION refuse CASCADE")
    assert reply.status_code == 503 and reply.headers["Retry-After"]
    key.get(QUEUE, expect=404)


def test_connections_that_were_cut_while_idle_fail_no_request(key, sql):
    assert sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'server'")
    key.post("/scores", SCORE, expect=201)
