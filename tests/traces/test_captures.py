"""Exports of real instrumentation libraries, against their right answers."""

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.captures import CAPTURES, send_capture, text_in

TRACE_FIELDS = ("name", "observation_count", "error_count", "user_id", "session_id", "environment", "release")
TOKENS = ("input_tokens", "output_tokens")


def check(key, expected):
    trace = key.get(f"/traces/{expected['trace_id']}", expand="io")
    for field in TRACE_FIELDS + TOKENS:
        assert trace.get(field) == expected[field], field
    steps = {step["id"]: step for step in trace["observations"]}
    for wanted in expected["observations"]:
        step = steps[wanted["id"]]
        assert step.get("parent_observation_id") == wanted["parent_id"]
        optional = [field for field in ("cached_input_tokens", "rollup_tokens", "cost") if field in wanted]
        for field in ("name", "type", "model", *TOKENS, *optional):
            assert step.get(field) == wanted[field], (wanted["name"], field)
        for side in ("input", "output"):
            for text in wanted[f"{side}_contains"]:
                assert text in text_in(step.get(side)), (wanted["name"], side)
        assert (step["level"] == "ERROR") == wanted["error"]
        assert wanted.get("error_contains", "") in step.get("status_message", "")
        assert len(step.get("documents", [])) == wanted.get("document_count", 0)


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda capture: capture["file"])
def test_a_capture_gives_its_expected_answers_once_however_often_it_is_sent(key, capture):
    send_capture(key, capture)
    first = key.get("/traces")
    send_capture(key, capture)
    assert key.get("/traces") == first and len(first["traces"]) == len(capture["traces"])
    for expected in capture["traces"]:
        check(key, expected)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("capture", [c for c in CAPTURES if c["file"].endswith(".pb")], ids=lambda c: c["file"])
def test_the_answers_are_the_same_one_span_a_request_in_either_order(key, capture, order):
    whole = ExportTraceServiceRequest.FromString(capture["body"])
    singles = [
        ExportTraceServiceRequest(resource_spans=[{"resource": group.resource, "scope_spans": [{"spans": [span]}]}])
        for group in whole.resource_spans
        for scoped in group.scope_spans
        for span in scoped.spans
    ]
    for single in singles[::order]:
        send_capture(key, capture | {"body": single.SerializeToString()})
    for expected in capture["traces"]:
        check(key, expected)
