"""Conventions that no capture shows."""

import json

import msgspec
import pytest

from tests.support import spans
from tracedesk.traces.mapping import to_step
from tracedesk.traces.otlp.json import read_spans

ASKED, ANSWERED = [{"role": "user", "content": "Hi"}], [{"role": "assistant", "content": "Hello"}]
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "name": "look", "arguments": {"n": 1}}]}


def mapped(attributes, events=()):
    flat = {key: json.dumps(value) if isinstance(value, dict | list) else value for key, value in attributes.items()}
    span = spans.span(None, flat)
    span["events"] = [{"name": name, "attributes": spans.span(None, fields)["attributes"]} for name, fields in events]
    [step] = map(to_step, read_spans(json.dumps(spans.request(span)).encode()))
    fields = msgspec.to_builtins(step)
    return fields["context"] | fields["content"] | fields


def part(kind, **fields):
    return {"type": kind, **fields}


def test_a_pydantic_ai_run_has_its_question_its_result_and_its_sums():
    history = [
        {"role": "user", "parts": [part("text", content="Hi")]},
        {"role": "assistant", "parts": [part("tool_call", id="c", name="look", arguments='{"n": 1}')]},
        {"role": "user", "parts": [part("tool_call_response", id="c", name="look", result={"ok": "é"})]},
    ]
    run = mapped(
        {"pydantic_ai.all_messages": history, "final_result": "Hello", "gen_ai.aggregated_usage.input_tokens": 9}
    )
    assert (run["type"], run["input"], run["output"], run["input_tokens"]) == ("agent", ASKED, "Hello", 9)
    call = mapped({"gen_ai.operation.name": "chat", "gen_ai.input.messages": history, "operation.cost": 0.5})
    result = {"role": "tool", "content": '{"ok":"é"}', "tool_call_id": "c", "name": "look"}
    assert (call["input"], call["cost"]) == ([*ASKED, CALL, result], 0.5)


def test_genai_messages_may_come_as_span_events():
    events = [("gen_ai.user.message", {"content": "Hi"}), ("gen_ai.choice", {"message": '[{"text": "Hello"}]'})]
    step = mapped({"gen_ai.request.model": "m"}, events)
    assert (step["type"], step["input"], step["output"]) == ("generation", ASKED, ANSWERED)


@pytest.mark.parametrize(
    ("request_", "response"),
    [
        (
            {"model": "m", "input": "Hi"},
            {"object": "response", "output": [{"role": "assistant", "content": [part("output_text", text="Hello")]}]},
        ),
        (
            {"model": "m", "messages": ASKED},
            {"type": "message", "role": "assistant", "content": [part("text", text="Hello")]},
        ),
        (
            {"model": "m", "contents": [{"role": "user", "parts": [{"text": "Hi"}]}]},
            {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hello"}]}}]},
        ),
    ],
)
def test_each_vendors_raw_call_reads_as_messages(request_, response):
    step = mapped({"mlflow.spanType": '"LLM"', "mlflow.spanInputs": request_, "mlflow.spanOutputs": response})
    assert (step["model"], step["input"], step["output"]) == ("m", ASKED, ANSWERED)


def test_langchains_messages_get_their_roles():
    sent = [[{"lc": 1, "type": "constructor", "kwargs": {"type": "human", "content": "Hi"}}]]
    [message] = mapped({"langfuse.observation.type": "generation", "langfuse.observation.input": sent})["input"]
    assert message.items() >= ASKED[0].items()


def test_tokens_that_a_vendor_counts_apart_are_inside_the_input():
    usage = {"input": 10, "input_cached_tokens": 90, "output": 5, "output_reasoning_tokens": 7, "total": 112}
    step = mapped({"langfuse.observation.usage_details": usage})
    assert (step["input_tokens"], step["cached_input_tokens"], step["output_tokens"]) == (100, 90, 12)
    raw = {"usage": {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}}
    assert mapped({"openinference.span.kind": "LLM", "output.value": raw})["input_tokens"] == 100


def test_a_vercel_prompt_and_a_quoted_mlflow_user_are_understood():
    step = mapped(
        {"ai.operationId": "ai.streamText", "ai.prompt": {"prompt": "Hi"}, "ai.telemetry.metadata.plan": "pro"}
    )
    assert (step["input"], step["context"]["metadata"]) == (ASKED, {"plan": "pro"})
    assert mapped({"mlflow.spanType": '"AGENT"', "user.id": '"u1"'})["user_id"] == "u1"


def test_nothing_unrecognised_is_dropped():
    odd = {"acme.flag": True, "gen_ai.usage.input_tokens": "lots", "langfuse.observation.level": "LOUD", "ai.new": 1}
    assert mapped(odd, [("checkpoint", {"n": 1})])["metadata"] == odd | {
        "otel.events": [{"name": "checkpoint", "time": None, "attributes": {"n": 1}}]
    }
