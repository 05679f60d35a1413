"""Builds OTLP/JSON spans."""

import base64
import json
import secrets
from datetime import UTC, datetime, timedelta

START = datetime(2026, 9, 8, 9, 0, tzinfo=UTC)


def trace_id():
    return secrets.token_hex(16)


def at(seconds):
    return (START + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def value(of):
    if isinstance(of, list):
        return {"arrayValue": {"values": [value(one) for one in of]}}
    return {{str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(of)]: of}


def span(trace=None, attributes=None, *, id=None, parent=None, name="turn", second=0, lasts=1, error=None):
    start = (int(START.timestamp()) + second) * 10**9
    return {
        "traceId": trace or trace_id(),
        "spanId": id or secrets.token_hex(8),
        "parentSpanId": parent or "",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + int(lasts * 10**9)),
        "attributes": [{"key": key, "value": value(one)} for key, one in (attributes or {}).items()],
        "status": {"code": 2, "message": error} if error else {},
    }


def chat(question="Where is my parcel?", answer="It arrives on Tuesday.", attributes=None, trace=None, **options):
    said = {"openinference.span.kind": "AGENT", "input.value": question, "output.value": answer}
    return span(trace, said | (attributes or {}), **options)


def generation(trace, parent, tokens=(10, 5), attributes=None, **options):
    usage = {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
    call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "small-model", **usage}
    return span(trace, call | (attributes or {}), parent=parent, **{"name": "chat", **options})


def answering(run_id, case_id, answer="Thirty days.", **options):
    return chat("How long?", answer, {"tracepad.run_id": run_id, "tracepad.item_id": case_id}, **options)


def retrieval(trace, parent, *chunks):
    documents = {f"retrieval.documents.{n}.document.content": chunk for n, chunk in enumerate(chunks)}
    return span(trace, {"openinference.span.kind": "RETRIEVER", **documents}, parent=parent, name="search")


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAQAAAAECAIAAAAmkwkpAAAAEElEQVR4nGNQSDgARwzEcQD+QxQB7BidQwAAAABJRU5ErkJggg=="
)
PICTURE_URL = f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}"
PICTURE_ID = "SFaNRcLSIvVwPnLkoKl9-M"


def showing(image_url, **options):
    """A user's turn that holds an image."""
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": image_url}}]
    return chat(json.dumps([{"role": "user", "content": parts}]), **options)
