import asyncio
from typing import Any

from litestar import Response

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import UnsupportedMedia
from tracedesk.platform.http.parsing import MIB, HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Id
from tracedesk.traces import ingesting, reading
from tracedesk.traces.filtering import TraceFilter
from tracedesk.traces.otlp import json, protobuf, replies
from tracedesk.traces.schemas import Trace, TracePage, TraceQuery

OTLP_PATH = "/v1/traces"
MAX_OTLP_BODY = 64 * MIB
_QUICK_BODY = 64 * 1024  # below this, the trip to a thread costs more than it frees
_READERS = {replies.PROTOBUF: protobuf.read_spans, replies.JSON: json.read_spans}

route = Routes("Traces", prefix="")


@route(f"POST {OTLP_PATH}", Permission.SEND_TRACES, max_body=MAX_OTLP_BODY)
async def export_traces(db: Db, actor: Actor, request: HttpRequest, raw_body: bytes) -> Response[Any]:
    """Take spans over OTLP/HTTP: protobuf or JSON, plain or gzip. A 200 means that they are committed."""
    read_spans = _READERS.get(replies.media_type(request))
    if read_spans is None:
        raise UnsupportedMedia(f"Content-Type must be {replies.PROTOBUF} or {replies.JSON}")
    spans = read_spans(raw_body)
    quick = len(raw_body) < _QUICK_BODY
    delivery = ingesting.prepare(spans) if quick else await asyncio.to_thread(ingesting.prepare, spans)
    delivery = await ingesting.within_ceiling(db, actor, delivery)
    await ingesting.store(db, delivery)
    return replies.accept(request, delivery.rejected, delivery.reason)


@route("GET /api/v1/traces", Permission.READ)
async def list_traces(db: Db, filters: TraceFilter, query: PageQuery) -> TracePage:
    """Traces that match every filter given, newest first."""
    return await reading.list_traces(db, filters, query)


@route("GET /api/v1/traces/{id}", Permission.READ)
async def get_trace(db: Db, id: Id, query: TraceQuery) -> Trace:
    """One trace, with its observations in tree order. `expand=io` adds what each one holds."""
    return await reading.get_trace(db, id, with_content=query.expand == "io")
