import base64
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from tracedesk.platform.errors import Invalid
from tracedesk.platform.jsontext import storable
from tracedesk.traces.steps import Attributes, Span

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR


def read_spans(body: bytes) -> Iterator[Span]:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise Invalid(f"the body is not a protobuf ExportTraceServiceRequest: {error}") from None
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            scope = storable(f"{scoped.scope.name} {scoped.scope.version}".strip())
            for span in scoped.spans:
                yield _span(span, resource, scope)


def _span(span: trace_pb2.Span, resource: Attributes, scope: str) -> Span:
    status = span.status
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex(),
        name=storable(span.name),
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        failed=status.code == _ERROR,
        status_message=storable(status.message),
        attributes=_attributes(span.attributes),
        dropped_attributes=span.dropped_attributes_count,
        events=[
            {"name": storable(event.name), "time": event.time_unix_nano, "attributes": _attributes(event.attributes)}
            for event in span.events
        ],
        links=[
            {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex(), "attributes": _attributes(link.attributes)}
            for link in span.links
        ],
        resource=resource,
        scope=scope,
    )


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    return {storable(pair.key): _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    if text := value.string_value:  # nearly always, and cheaper than asking which field is set
        return storable(text)
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "double_value":
            return finite_or_named(value.double_value)
        case field:
            return getattr(value, field)


def finite_or_named(number: float) -> float | str:
    """JSON has no number for these three, so they take protobuf's names for them."""
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(number)] if number - number else number
