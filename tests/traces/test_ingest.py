import gzip
import json

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

from tests.support import spans
from tests.support.callers import Caller
from tests.support.racing import at_once

PROTOBUF, JSON = {"Content-Type": "application/x-protobuf"}, {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}
ROOT, CHILD = "1" * 16, "2" * 16


def export(key, body, headers):
    return key.http.post("/v1/traces", content=body, headers=headers)


def only_trace(key):
    [row] = key.get("/traces")["traces"]
    return key.get(f"/traces/{row['id']}", expand="io")


@pytest.mark.parametrize(
    ("processor", "compression"),
    [(BatchSpanProcessor, Compression.Gzip), (SimpleSpanProcessor, Compression.NoCompression)],
)
def test_an_application_with_the_real_sdk_sends_a_trace(key, monkeypatch, processor, compression):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", key.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{key.secret}")
    provider = TracerProvider(resource=Resource.create({"deployment.environment.name": "production"}))
    provider.add_span_processor(processor(OTLPSpanExporter(compression=compression)))
    tracer = provider.get_tracer("shop")
    said = [{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}]
    call = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(said), "gen_ai.usage.input_tokens": 7}
    with (
        pytest.raises(TimeoutError),
        tracer.start_as_current_span("turn", attributes={"user.id": "u1", "tier": "gold"}),
    ):
        tracer.start_span("chat", attributes=call).end()
        raise TimeoutError("upstream")
    provider.shutdown()

    trace = only_trace(key)
    assert trace.items() >= {"name": "turn", "user_id": "u1", "environment": "production", "input_tokens": 7}.items()
    assert (trace["input"], trace["metadata"]) == ([{"role": "user", "content": "Hello"}], {"tier": "gold"})
    root, child = trace["observations"]
    assert (root["level"], root["status_message"]) == ("ERROR", "TimeoutError: upstream")
    assert (child["type"], child["depth"], child["parent_observation_id"]) == ("generation", 1, root["id"])


def test_an_empty_request_succeeds_in_its_own_content_type(key):
    for body, headers in [(b"", PROTOBUF), (b"{}", JSON)]:
        reply = export(key, body, headers)
        assert (reply.status_code, reply.content, reply.headers["Content-Type"]) == (200, body, headers["Content-Type"])


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"\xff\xff\xff", PROTOBUF, 400, "not a protobuf"),
        (b"{", JSON, 400, "not valid JSON"),
        (b'{"resourceSpans": 3}', JSON, 400, "resourceSpans"),
        (b"plain", PROTOBUF | GZIP, 400, "not valid gzip"),
        (gzip.compress(b"{}")[:-6], JSON | GZIP, 400, "not valid gzip"),
        (gzip.compress(bytes(65 << 20)), PROTOBUF | GZIP, 413, "inflates past the limit of 64 MiB"),
        (None, PROTOBUF, 413, "at most 100,000 spans"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (b"{}", JSON | {"Content-Encoding": "br"}, 415, "Content-Encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_a_status_message_that_names_the_cause(key, body, headers, status, cause):
    if body is None:
        crowd = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [{}] * 100_001}]}])
        body = crowd.SerializeToString()
    reply = export(key, body, headers)
    message = Status.FromString(reply.content).message if "protobuf" in str(headers) else reply.json()["message"]
    assert reply.status_code == status and cause in message
    assert key.get("/traces") == {"traces": []}


def test_sending_needs_the_ingest_scope(team):
    assert export(Caller(team.url), b"", PROTOBUF).status_code == 401
    assert "`ingest`" in Status.FromString(export(team.key_with("read", "write"), b"", PROTOBUF).content).message


def test_a_span_without_ids_is_rejected_and_the_rest_stored(key):
    good = {"trace_id": b"t" * 16, "span_id": b"s" * 8, "name": "good", "attributes": [{"key": "valueless"}]}
    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [good, {"name": "no ids"}]}]}])
    reply = export(key, request.SerializeToString(), PROTOBUF)
    partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, partial.rejected_spans) == (200, 1) and "trace id" in partial.error_message
    assert only_trace(key)["observations"][0]["metadata"] == {"valueless": None}


def test_nul_half_a_surrogate_pair_and_nan_are_stored_with_the_text_around_them(key):
    sent = spans.chat('{"q": "x\\u0000y\\ud83d"}', "a\0b", {"half": "c\ud83dd", "user.id": "u\0"}, name="n\0\udc00")
    sent["attributes"] += [
        {"key": name, "value": value}
        for name, value in [("nan", {"doubleValue": "NaN"}), ("js", {"doubleValue": None}), ("big", {"intValue": 1e21})]
    ]
    assert export(key, json.dumps(spans.request(sent)), JSON).json() == {}
    trace = only_trace(key)
    assert (trace["name"], trace["input"], trace["output"]) == ("n\ufffd\ufffd", {"q": "x\ufffdy\ufffd"}, "a\ufffdb")
    assert trace["observations"][0]["metadata"] == {"half": "c\ufffdd", "nan": "NaN", "js": None, "big": 1e21}


def test_nul_and_nan_in_protobuf_are_stored_too(key):
    attributes = [
        {"key": "k\0", "value": {"string_value": "v\0"}},
        {"key": "x", "value": {"double_value": float("nan")}},
    ]
    span = {"trace_id": b"t" * 16, "span_id": b"s" * 8, "name": "a\0b", "attributes": attributes}
    export(
        key,
        ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [span]}]}]).SerializeToString(),
        PROTOBUF,
    )
    [step] = only_trace(key)["observations"]
    assert (step["name"], step["metadata"]) == ("a\ufffdb", {"k\ufffd": "v\ufffd", "x": "NaN"})


def test_a_long_number_keeps_every_digit(key):
    key.send(spans.chat('{"id": 107505301260286111, "huge": 123456789012345678901234567890}'))
    assert only_trace(key)["input"] == {"id": 107505301260286111, "huge": 123456789012345678901234567890}


def test_orphans_are_visible_and_a_late_root_corrects_the_name_and_totals(key):
    trace_id = spans.trace_id()
    answer = {"gen_ai.output.messages": "Tuesday"}
    key.send(*(spans.generation(trace_id, ROOT, (10, 5), answer, second=n) for n in (1, 2)))
    trace = only_trace(key)
    assert (trace["name"], trace["input_tokens"], trace["output"]) == ("chat", 20, "Tuesday")
    assert [step["depth"] for step in trace["observations"]] == [0, 0]

    rollup = {"gen_ai.usage.input_tokens": 20, "gen_ai.usage.output_tokens": 10, "input.value": "When?"}
    key.send(spans.span(trace_id, rollup, id=ROOT, name="turn", lasts=5))
    trace = only_trace(key)
    corrected = {"name": "turn", "input_tokens": 20, "output_tokens": 10, "latency_ms": 5000, "observation_count": 3}
    assert trace.items() >= corrected.items() and trace["timestamp"] == spans.at(0)
    assert [row["id"] for row in key.get("/traces", q="when tuesday")["traces"]] == [trace_id]


def test_spans_of_shared_traces_arriving_at_once_are_all_counted(key):
    ids = [spans.trace_id() for _ in range(10)]
    at_once(12, lambda n: key.send(*(spans.generation(id, ROOT) for id in (ids[::-1] if n % 2 else ids))))
    assert [(t["observation_count"], t["input_tokens"]) for t in key.get("/traces")["traces"]] == [(12, 120)] * 10


def test_spans_that_are_each_others_parents_still_show(key):
    trace_id = spans.trace_id()
    key.send(spans.generation(trace_id, CHILD, id=ROOT), spans.generation(trace_id, ROOT, id=CHILD, second=1))
    trace = only_trace(key)
    assert [step["depth"] for step in trace["observations"]] == [0, 1] and trace["input_tokens"] == 10


def test_a_very_deep_trace_and_very_long_labels_are_stored(key):
    trace_id, long = spans.trace_id(), "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(5000))
    chain = [spans.span(trace_id, id=f"{n:016x}", parent=f"{n - 1:016x}") for n in range(2, 3001)]
    key.send(spans.span(trace_id, {"user.id": long}, id=f"{1:016x}", name=long), *chain)
    trace = only_trace(key)
    assert trace["observations"][-1]["depth"] == 2999 and trace["user_id"] == long[:500]
    assert trace["observations"][0]["name"] == trace["observations"][0]["metadata"]["user.id"] == long


def test_the_same_trace_id_in_two_projects_is_two_traces(team, other_team):
    [trace_id] = team.key.send(spans.chat("ours"))
    other_team.key.send(spans.chat("theirs", trace=trace_id))
    assert (only_trace(team.key)["input"], only_trace(other_team.key)["input"]) == ("ours", "theirs")
    assert team.key.get("/traces", q="theirs") == {"traces": []}


def test_without_expand_a_trace_has_its_own_input_and_output_and_its_steps_none(key):
    [trace_id] = key.send(spans.chat("Q", "A"))
    trace = key.get(f"/traces/{trace_id.upper()}")
    assert (trace["id"], trace["input"], trace["output"]) == (trace_id, "Q", "A")
    assert trace["observations"][0].keys().isdisjoint({"input", "output", "metadata"})
