"""Threads: the traces that share a `session_id`. They are worked out when read, so ingest pays nothing for them."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Id, Time
from tracedesk.traces.costs import TOTAL_COST
from tracedesk.traces.filtering import TraceFilter, matching_traces
from tracedesk.traces.reading import TURN_COLUMNS
from tracedesk.traces.schemas import Thread, ThreadPage, ThreadQuery, ThreadRow, Turn

_OF_THREAD = f"WHERE project_id = %(project)s AND {on_request('timestamp')} AND session_id"
_IS_LATEST = f"t.id = (SELECT id FROM traces {_OF_THREAD} = t.session_id ORDER BY timestamp DESC, id DESC LIMIT 1)"
_TOTALS = f"""
SELECT thread.id, totals.*, (SELECT preview FROM traces {_OF_THREAD} = thread.id ORDER BY timestamp, id LIMIT 1)
FROM unnest(%(ids)s::text[]) WITH ORDINALITY AS thread(id, place), LATERAL (
    SELECT min(timestamp) AS first_seen, max(timestamp) AS last_seen, min(user_id) AS user_id,
           count(*) AS trace_count, sum(error_count) AS error_count, {TOTAL_COST},
           sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens
    FROM traces t {_OF_THREAD} = thread.id) totals
WHERE trace_count > 0 ORDER BY place
"""


class _Latest(Struct):
    id: str
    timestamp: datetime
    session_id: str


_ORDER = {"t.timestamp": Time, "t.id": Id}
_LATEST = Listing("sessions", _Latest, "t.id, t.timestamp, t.session_id", "traces t", _ORDER, newest_first=True)
_TURNS = Listing("turns", Turn, TURN_COLUMNS, "traces t", _ORDER)


async def list_threads(db: Db, query: ThreadQuery) -> ThreadPage:
    where = matching_traces(
        TraceFilter(user_id=query.user_id, environment=query.environment, from_=query.from_, to=query.to)
    )
    where = Where(*where.conditions, "t.session_id IS NOT NULL", _IS_LATEST, **where.params)
    await db.defer("SET LOCAL enable_sort = off")  # walk back in time, rather than test every trace and sort
    latest, paging = await _LATEST.page(db, where, query, prefix=REPLAN)
    return ThreadPage(sessions=await db.all(ThreadRow, _TOTALS, ids=[one.session_id for one in latest]), **paging)


async def rows_by_id(db: Db, session_ids: list[str]) -> dict[str, ThreadRow]:
    return {row.id: row for row in await db.all(ThreadRow, _TOTALS, ids=session_ids)}


async def trace_ids_of(db: Db, session_id: str) -> list[str]:
    return await db.column(f"SELECT id FROM traces {_OF_THREAD} = %(id)s", id=session_id)


async def get_thread(db: Db, session_id: str, query: PageQuery) -> Thread:
    thread = await find_thread(db, session_id, query)
    if thread is None:
        raise NotFound(f"there is no session {session_id[:200]}")
    return thread


async def find_thread(db: Db, session_id: str, query: PageQuery) -> Thread | None:
    totals = await db.first(ThreadRow, _TOTALS, ids=[session_id])
    if totals is None:
        return None
    turns, paging = await _TURNS.page(
        db, matching_traces(TraceFilter(session_id=session_id)), replace(query, count=False)
    )
    return Thread(
        **asdict(totals), traces=turns, next_cursor=paging.get("next_cursor"), prev_cursor=paging.get("prev_cursor")
    )
