"""Deleting traces by hand, with everything that hangs on them, in one transaction."""

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import REPLAN, Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Where
from tracedesk.queues.removing import delete_items_of_traces
from tracedesk.tenants.organising import current_project
from tracedesk.traces import media
from tracedesk.traces.filtering import TraceFilter, matching_traces

_CHUNK = 5000
_TABLES = {"observations": "observations", "scores": "scores", "annotation_items": "queue_items"}


async def delete_trace(db: Db, actor: Actor, trace_id: str, confirm: str | None) -> confirming.Deletion:
    where = Where("t.project_id = %(project)s", "t.id = %(id)s", id=trace_id)
    if not await db.value(f"SELECT true FROM traces t WHERE {where}", **where.params):
        raise NotFound(f"there is no trace {trace_id}")
    if not confirming.is_confirmed(confirm and confirm.lower(), trace_id):
        return confirming.dry_run(trace_id, **await _count(db, where))
    return await _delete(db, actor, where, trace_id)


async def delete_matching(db: Db, actor: Actor, filters: TraceFilter, confirm: str | None) -> confirming.Deletion:
    where, project = matching_traces(filters), await current_project(db)
    if not confirming.is_confirmed(confirm, project.name):
        return confirming.dry_run(project.name, **await _count(db, where))
    return await _delete(db, actor, where, None)


async def _count(db: Db, where: Where) -> dict[str, int]:
    matches = f"SELECT t.id FROM traces t WHERE {where}"
    sources = {"traces": f"({matches}) matches"} | {
        kind: f"{table} WHERE project_id = %(project)s AND trace_id IN ({matches})" for kind, table in _TABLES.items()
    }
    return {
        kind: await db.value(f"{REPLAN}SELECT count(*) FROM {rows}", **where.params) for kind, rows in sources.items()
    }


async def _delete(db: Db, actor: Actor, where: Where, trace_id: str | None) -> confirming.Deletion:
    ids = await db.column(f"{REPLAN}SELECT t.id FROM traces t WHERE {where} ORDER BY t.id FOR UPDATE", **where.params)
    counts = dict.fromkeys(("traces", *_TABLES), 0)
    for start in range(0, len(ids), _CHUNK):
        chunk = ids[start : start + _CHUNK]
        # Items first: a review in flight holds its item, and its scores must be there to be deleted.
        counts["annotation_items"] += await delete_items_of_traces(db, chunk)
        counts["scores"] += await _delete_from(db, "scores", "trace_id", chunk)
        counts["observations"] += await _delete_from(db, "observations", "trace_id", chunk)
        await media.forget_traces(db, chunk)
        await _delete_from(db, "trace_terms", "trace_id", chunk)
        counts["traces"] += await _delete_from(db, "traces", "id", chunk)
    if ids:
        await record(db, actor, Action.TRACES_DELETED, trace_id, trace_id or "a filter's matches", deleted=counts)
    return confirming.deleted(**counts)


async def _delete_from(db: Db, table: str, column: str, ids: list[str]) -> int:
    sql = f"DELETE FROM {table} WHERE project_id = %(project)s AND {column} = ANY(%(ids)s::uuid[])"
    return await db.execute(sql, ids=ids)
