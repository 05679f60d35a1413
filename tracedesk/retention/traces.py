"""Deleting traces by hand, with their scores."""

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Where
from tracedesk.retention import deleting
from tracedesk.retention.reach import Reach
from tracedesk.tenants.organising import current_project
from tracedesk.traces.filtering import TraceFilter, matching_for_a_page


async def delete_trace(db: Db, actor: Actor, trace_id: str, confirm: str | None) -> confirming.Deletion:
    where = Where("t.project_id = %(project)s", "t.id = %(trace)s", trace=trace_id)
    if not await db.value(f"SELECT true FROM traces t WHERE {where}", **where.params):
        raise NotFound(f"there is no trace {trace_id}")
    return await _delete(db, actor, where, confirm and confirm.lower(), trace_id, trace_id)


async def delete_matching(db: Db, actor: Actor, filters: TraceFilter, confirm: str | None) -> confirming.Deletion:
    where, project = await matching_for_a_page(db, filters), await current_project(db)
    return await _delete(db, actor, where, confirm, project.name, None)


async def _delete(
    db: Db, actor: Actor, where: Where, confirm: str | None, expected: str, trace_id: str | None
) -> confirming.Deletion:
    reach = Reach(f"SELECT t.id FROM traces t WHERE {where}", where.params)
    if not confirming.is_confirmed(confirm, expected):
        return confirming.dry_run(expected, **await reach.count(db))
    begun = await deleting.begin(db, "by_hand", reach)
    if begun.counts["traces"]:
        await record(db, actor, Action.TRACES_DELETED, trace_id, trace_id or "a filter's matches", deleted=begun.counts)
    return await deleting.finish(db, begun)
