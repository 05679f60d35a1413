from contextlib import nullcontext
from functools import partial
from typing import Any

from litestar import Response

from tracedesk.audit.actions import NEW_DATA, Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import UnsupportedMedia
from tracedesk.platform.http.admission import MIB, Admission
from tracedesk.platform.http.bodies import BodyReader
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Rest, Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id
from tracedesk.traces import ingesting, media, pricing, reading, threads
from tracedesk.traces.filtering import TraceFilter
from tracedesk.traces.otlp import json, protobuf, replies
from tracedesk.traces.schemas import (
    Price,
    Prices,
    Rates,
    Thread,
    ThreadPage,
    ThreadQuery,
    Trace,
    TracePage,
    TraceQuery,
    TurnsQuery,
)

MAX_OTLP_BODY = 64 * MIB
_QUICK_BODY = 64 * 1024  # below this, the trip to a thread costs more than it frees
_READERS = {replies.PROTOBUF: protobuf.read_spans, replies.JSON: json.read_spans}

route = Routes("Traces", prefix="")


@route("POST /v1/traces", Permission.SEND_TRACES, max_body=MAX_OTLP_BODY, unrecorded=NEW_DATA)
async def export_traces(
    db: Db, actor: Actor, request: HttpRequest, read_body: BodyReader, admission: Admission
) -> Response[Any]:
    """Take spans over OTLP/HTTP: protobuf or JSON, plain or gzip. A 200 means that they are committed."""
    read_spans = _READERS.get(replies.media_type(request))
    if read_spans is None:
        raise UnsupportedMedia(f"Content-Type must be {replies.PROTOBUF} or {replies.JSON}")
    body = await read_body()
    prepare, is_quick = partial(ingesting.prepare, read_spans(body)), len(body) < _QUICK_BODY
    delivery = prepare() if is_quick else await admission.compute(prepare)
    async with nullcontext() if is_quick else admission.turn_to_store():
        delivery = await ingesting.within_ceiling(db, actor, delivery)
        await ingesting.store(db, delivery)
        await db.commit()
    return replies.accept(request, delivery.rejected, delivery.reason)


@route("GET /api/v1/traces", Permission.READ)
async def list_traces(db: Db, filters: TraceFilter, query: PageQuery) -> TracePage:
    """Traces that match every filter given, newest first."""
    return await reading.list_traces(db, filters, query)


@route("GET /api/v1/traces/{id}", Permission.READ)
async def get_trace(db: Db, id: Id, query: TraceQuery) -> Trace:
    """One trace, with its observations in tree order. `expand=io` adds what each one holds."""
    return await reading.get_trace(db, id, with_content=query.expand == "io")


@route("GET /api/v1/sessions", Permission.READ)
async def list_threads(db: Db, query: ThreadQuery) -> ThreadPage:
    """Threads, which are the traces that share a `session_id`, most recently active first."""
    return await threads.list_threads(db, query)


@route("GET /api/v1/sessions/{id}", Permission.READ)
async def get_thread(db: Db, id: Rest, query: TurnsQuery) -> Thread:
    """A thread's totals, and its traces oldest first, each with its input and output."""
    return await threads.get_thread(db, id, query)


@route("GET /api/v1/media/{media_id}", Permission.READ)
async def get_media(db: Db, media_id: str) -> Response[Any]:
    """An image, or another file, that a trace refers to."""
    return await media.serve(db, media_id)


@route("GET /api/v1/prices", Permission.READ)
async def list_prices(db: Db) -> Prices:
    """The project's prices per model, and the models in use that have none."""
    return await pricing.list_prices(db)


@route("PUT /api/v1/prices/{model}", Permission.MANAGE_EVALUATIONS, records=Action.PRICE_SET)
async def put_price(db: Db, actor: Actor, model: Rest, body: Rates) -> Reply[Price]:
    """Set a model's price. It applies to every call of it, past or future, that reports no cost."""
    price, created = await pricing.put_price(db, actor, model, body)
    return Reply(price, 201 if created else 200)


@route("DELETE /api/v1/prices/{model}", Permission.MANAGE_EVALUATIONS, records=Action.PRICE_DELETED)
async def delete_price(db: Db, actor: Actor, model: Rest) -> Done:
    """Delete a model's price, so that the cost of its calls is unknown again."""
    await pricing.delete_price(db, actor, model)
    return Done(ok=True)
