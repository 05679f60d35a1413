"""OTLP/JSON differs from protobuf's own JSON mapping: ids are hex. Unknown fields are ignored."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tracedesk.platform.http.parsing import convert, parse_json_body
from tracedesk.traces.otlp.limits import Budget
from tracedesk.traces.otlp.protobuf import finite_or_named
from tracedesk.traces.steps import Attributes, Span


class _Message(Struct, rename="camel", gc=False):
    """Every field may be null, which means its default."""


class _Values(_Message):
    values: "list[_Value] | None" = None


class _Pairs(_Message):
    values: "list[_Pair] | None" = None


class _Value(_Message):
    string_value: Any = None
    bool_value: bool | None = None
    int_value: int | float | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: _Values | None = None
    kvlist_value: _Pairs | None = None


class _Pair(_Message):
    key: str | None = None
    value: _Value | None = None


class _Attributed(_Message):
    attributes: list[_Pair] | None = None


class _Event(_Attributed):
    name: str | None = None
    time_unix_nano: int | None = None


class _Link(_Attributed):
    trace_id: str | None = None
    span_id: str | None = None


class _Status(_Message):
    code: int | str | None = None
    message: str | None = None


class _Span(_Link):
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    dropped_attributes_count: int | None = None
    events: list[_Event] | None = None
    links: list[_Link] | None = None
    status: _Status | None = None


class _Scope(_Message):
    name: str | None = None
    version: str | None = None


class _ScopeSpans(_Message):
    scope: _Scope | None = None
    spans: list[_Span] | None = None


class _ResourceSpans(_Message):
    resource: _Attributed | None = None
    scope_spans: list[_ScopeSpans] | None = None


class _Request(_Message):
    resource_spans: list[_ResourceSpans] | None = None


def read_spans(body: bytes) -> Iterator[Span]:
    # Not strict, because 64-bit integers and non-finite doubles come as strings.
    request: _Request = convert(parse_json_body(body, Any), _Request, "field", strict=False)
    budget = Budget()
    for group in request.resource_spans or ():
        resource = _attributes(group.resource.attributes if group.resource else None)
        for scoped in group.scope_spans or ():
            scope = f"{scoped.scope.name or ''} {scoped.scope.version or ''}".strip() if scoped.scope else ""
            budget.spend_spans(len(scoped.spans or ()), resource, scope)
            for span in scoped.spans or ():
                budget.spend_events(len(span.events or ()) + len(span.links or ()))
                yield _span(span, resource, scope)


def _span(span: _Span, resource: Attributes, scope: str) -> Span:
    status = span.status or _Status()
    return Span(
        trace_id=(span.trace_id or "").lower(),
        id=(span.span_id or "").lower(),
        parent_id=(span.parent_span_id or "").lower(),
        name=span.name or "",
        start=span.start_time_unix_nano or 0,
        end=span.end_time_unix_nano or 0,
        failed=status.code in (2, "2", "STATUS_CODE_ERROR"),
        status_message=status.message or "",
        attributes=_attributes(span.attributes),
        dropped_attributes=span.dropped_attributes_count or 0,
        events=[
            {"name": event.name or "", "time": event.time_unix_nano or 0, "attributes": _attributes(event.attributes)}
            for event in span.events or ()
        ],
        links=[
            {"trace_id": link.trace_id, "span_id": link.span_id, "attributes": _attributes(link.attributes)}
            for link in span.links or ()
        ],
        resource=resource,
        scope=scope,
    )


def _attributes(pairs: list[_Pair] | None) -> Attributes:
    return {pair.key or "": _value(pair.value) for pair in pairs or ()}


def _value(value: _Value | None) -> Any:
    if value is None:
        return None
    if value.string_value is not None:
        return value.string_value
    if value.array_value:
        return [_value(item) for item in value.array_value.values or ()]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values)
    scalars = (value.int_value, value.double_value, value.bool_value, value.bytes_value)
    found = next((scalar for scalar in scalars if scalar is not None), None)
    return finite_or_named(found) if isinstance(found, float) else found
