"""From a span to an observation: what OpenTelemetry itself defines, then each dialect in turn."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from tracedesk.platform.models import now
from tracedesk.traces.dialects import (
    common,
    genai,
    langfuse,
    litellm,
    mlflow,
    openinference,
    openllmetry,
    pydantic_ai,
    tracepad,
    vercel,
)
from tracedesk.traces.dialects.attributes import MAX_LABEL, take_label
from tracedesk.traces.messages import PROMPT_KEYS, as_messages, is_plain_chat, request_messages, response_messages
from tracedesk.traces.steps import TRACE_ID, Attributes, Content, Span, Step, TraceContext

# The particular before the general: a library's own attributes say more than the conventions that it also writes.
DIALECTS = (mlflow, langfuse, tracepad, vercel, openllmetry, litellm, pydantic_ai, genai, openinference)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPAN_ID = re.compile("(?!0{16})[0-9a-f]{16}")
_ENVIRONMENT = ("deployment.environment.name", "deployment.environment")
# Attributes that instrumentation writes, as opposed to the application's own.
_GENERAL = {"embedding", "tool", "server", "error", "http", "url", "logfire", "operation", "resource"}
_CONVENTIONAL = tuple(f"{prefix}." for prefix in _GENERAL.union(*(dialect.PREFIXES for dialect in DIALECTS)))
_CONVENTIONAL_ALONE = {"hidden_params"}  # LiteLLM's


def fault_in(span: Span) -> str | None:
    """Why the span cannot be stored, if it cannot."""
    if not TRACE_ID.fullmatch(span.trace_id):
        return "its trace id is missing, all zeros or not 16 bytes (32 hex characters)"
    if not _SPAN_ID.fullmatch(span.id):
        return "its span id is missing, all zeros or not 8 bytes (16 hex characters)"
    if span.parent_id.strip("0") and not _SPAN_ID.fullmatch(span.parent_id):
        return "its parent's span id is not 8 bytes (16 hex characters)"
    if not (0 <= span.start < 2**64 and 0 <= span.end < 2**64):
        return "its start or end time is not a 64-bit count of nanoseconds"
    return None


def to_step(span: Span) -> Step:
    attributes = span.attributes
    start = _time(span.start or span.end) if span.start or span.end else now()
    step = Step(
        trace_id=span.trace_id,
        id=span.id,
        parent_id=span.parent_id if span.parent_id.strip("0") else None,
        name=span.name,
        start_time=start,
        end_time=max(start, _time(span.end)),
        context=_context(span),
        content=Content(),
    )
    prefixes = {key.partition(".")[0] for key in attributes}
    for dialect in DIALECTS:
        if not prefixes.isdisjoint(dialect.PREFIXES):
            dialect.read(span, step)
    step.type = step.type or "span"
    if step.type == "generation":
        _as_chat(step.content, attributes)
    if span.failed:
        step.level = "ERROR"
    step.status_message = step.status_message or span.status_message or (_cause(span) if span.failed else None)

    content, context = step.content, step.context
    if step.type == "retriever":
        content.documents = content.documents or common.as_documents(content.output)
    if content.output is None:
        content.output = content.documents
    step.has_input, step.has_output = content.input not in (None, ""), content.output not in (None, "")
    content.metadata = _metadata(span, (context.metadata or {}) | (content.metadata or {})) or None
    context.run_id, context.item_id = _plain_id(context.run_id), _plain_id(context.item_id)
    if step.parent_id is None:  # what the application set on the root describes the whole trace
        own = {key: value for key, value in attributes.items() if _describes_trace(key, value)}
        context.metadata = own | (context.metadata or {}) or None
    return step


def _as_chat(content: Content, leftovers: Attributes) -> None:
    """A vendor's request or response becomes messages. The rest of it, such as its tools, is kept."""
    if isinstance(content.input, dict) and (prompt := request_messages(content.input)):
        leftovers["request"] = {key: value for key, value in content.input.items() if key not in PROMPT_KEYS}
        content.input = prompt
    if isinstance(content.output, dict) and (answer := response_messages(content.output)):
        leftovers["response"], content.output = content.output, answer
    for side in ("input", "output"):
        value = getattr(content, side)
        if isinstance(value, list) and not is_plain_chat(value):
            setattr(content, side, as_messages(value) or value)


def _plain_id(id: str | None) -> str | None:
    """A run's or a case's, which a harness may have held as a UUID."""
    return id and (bare if TRACE_ID.fullmatch(bare := id.lower().replace("-", "")) else id.lower())


def _time(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(0, 0, nanoseconds // 1000)


def _context(span: Span) -> TraceContext:
    attributes, resource = span.attributes, dict(span.resource)
    return TraceContext(
        user_id=take_label(attributes, "user.id", "enduser.id"),
        session_id=take_label(attributes, "session.id"),
        environment=take_label(attributes, *_ENVIRONMENT) or take_label(resource, *_ENVIRONMENT),
        release=take_label(resource, "service.version"),
        run_id=take_label(attributes, "tracedesk.run_id"),
        item_id=take_label(attributes, "tracedesk.item_id"),
    )


def _cause(span: Span) -> str | None:
    """For a failed span that came with no status message."""
    sources = [event["attributes"] for event in span.events if event["name"] == "exception"] + [span.attributes]
    for key in ("exception.message", "error.message", "exception.type", "error.type"):
        for source in sources:
            if source.get(key):
                return str(source[key])
    return None


def _metadata(span: Span, declared: dict[str, Any]) -> dict[str, Any]:
    for event in span.events:
        event["time"] = _time(event["time"]) if 0 < event["time"] < 2**64 else None
    around = {"otel.events": span.events, "otel.links": span.links, "otel.resource": span.resource}
    around |= {"otel.scope": span.scope, "otel.dropped_attributes": span.dropped_attributes}  # type: ignore[dict-item]
    return declared | span.attributes | {key: value for key, value in around.items() if value}


def _describes_trace(key: str, value: Any) -> bool:
    is_short = len(value) <= MAX_LABEL if isinstance(value, str) else isinstance(value, int | float)
    return is_short and key not in _CONVENTIONAL_ALONE and not key.startswith(_CONVENTIONAL)
