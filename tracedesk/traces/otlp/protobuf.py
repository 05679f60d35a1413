import base64
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from tracedesk.platform.errors import Invalid, TooLarge
from tracedesk.platform.jsontext import storable
from tracedesk.traces.otlp.limits import Budget
from tracedesk.traces.steps import Attributes, Span

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR


def read_spans(body: bytes) -> Iterator[Span]:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except MemoryError:
        raise TooLarge("the body holds more parts than this server has the memory to read") from None
    except DecodeError as error:
        raise Invalid(f"the body is not a protobuf ExportTraceServiceRequest: {error}") from None
    budget = Budget()
    budget.spend_values(len(request.resource_spans))
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes, budget)
        budget.spend_values(len(group.scope_spans))
        for scoped in group.scope_spans:
            scope = storable(f"{scoped.scope.name} {scoped.scope.version}".strip())
            budget.spend_spans(len(scoped.spans), resource, scope)
            for span in scoped.spans:
                yield _span(span, resource, scope, budget)


def _span(span: trace_pb2.Span, resource: Attributes, scope: str, budget: Budget) -> Span:
    status, events, links = span.status, span.events, span.links
    budget.spend_events(len(events) + len(links))
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex(),
        name=storable(span.name),
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        failed=status.code == _ERROR,
        status_message=storable(status.message),
        attributes=_attributes(span.attributes, budget),
        dropped_attributes=span.dropped_attributes_count,
        events=[
            {"name": storable(one.name), "time": one.time_unix_nano, "attributes": _attributes(one.attributes, budget)}
            for one in events
        ],
        links=[
            {
                "trace_id": to.trace_id.hex(),
                "span_id": to.span_id.hex(),
                "attributes": _attributes(to.attributes, budget),
            }
            for to in links
        ],
        resource=resource,
        scope=scope,
    )


def _attributes(pairs: Sequence[KeyValue], budget: Budget) -> Attributes:
    budget.spend_values(len(pairs))
    return {storable(pair.key): _value(pair.value, budget) for pair in pairs}


def _value(value: AnyValue, budget: Budget) -> Any:
    if text := value.string_value:  # nearly always, and cheaper than asking which field is set
        return storable(text)
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            budget.spend_values(len(value.array_value.values))
            return [_value(item, budget) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values, budget)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "double_value":
            return finite_or_named(value.double_value)
        case field:
            return getattr(value, field)


def finite_or_named(number: float) -> float | str:
    """JSON has no number for these three, so they take protobuf's names for them."""
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(number)] if number - number else number
