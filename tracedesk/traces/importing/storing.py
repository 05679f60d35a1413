"""Storing an import, a part at a time, so that its progress shows and it holds nothing up.

An interrupted import leaves whole parts behind, and running it again adds the rest.
"""

import asyncio

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, NotFound
from tracedesk.tenants import metering
from tracedesk.tenants.plans import allowance
from tracedesk.traces import ingesting
from tracedesk.traces.importing.schemas import Imported, Progress
from tracedesk.traces.steps import Step

PART = 1000

_REPORT = """
INSERT INTO import_progress (project_id, id, done, total) VALUES (%(project)s, %(id)s, %(done)s, %(total)s)
ON CONFLICT (project_id, id) DO UPDATE SET done = excluded.done, total = excluded.total
"""


async def store(db: Db, actor: Actor, steps: list[Step], progress_id: str | None) -> Imported:
    """A trace that is already there is left as it is."""
    await db.execute(
        "DELETE FROM import_progress WHERE project_id = %(project)s AND started_at < now() - interval '1 day'"
    )
    if allowance(actor.plan).trace_ceiling is not None:  # refuse the whole file, rather than its end
        await _admissible(db, actor, steps)
    await db.commit()
    imported = 0
    for start in range(0, len(steps), PART):
        part = steps[start : start + PART]
        await db.take_turns(f"import into {db.project_id}")  # the same file sent twice at once counts once
        if new := await _admissible(db, actor, part):
            await ingesting.allow_again(db, [step.trace_id for step in new])
            await ingesting.store(db, await asyncio.to_thread(ingesting.gather, new))
            await record(
                db, actor, Action.TRACES_IMPORTED, None, "a file", imported=len(new), existing=len(part) - len(new)
            )
            imported += len(new)
        if progress_id:
            await db.execute(_REPORT, id=progress_id, done=start + len(part), total=len(steps))
        await db.commit()
    return Imported(imported=imported, existing=len(steps) - imported)


async def progress_of(db: Db, progress_id: str) -> Progress:
    sql = "SELECT done, total FROM import_progress WHERE project_id = %(project)s AND id = %(id)s"
    progress = await db.first(Progress, sql, id=progress_id)
    if progress is None:
        raise NotFound(f"the import {progress_id} has not begun to store anything")
    return progress


async def _admissible(db: Db, actor: Actor, steps: list[Step]) -> list[Step]:
    """Those that are new, if the plan has room for them all."""
    room = await metering.room_for_traces(db, actor.plan)
    stored = await ingesting.already_stored(db, (step.trace_id for step in steps))
    new = [step for step in steps if step.trace_id not in stored]
    if room is not None and len(new) > room:
        raise Forbidden(
            f"the {actor.plan} plan has room for {room:,} more traces this month, not {len(new):,}", code="PLAN_LIMIT"
        )
    return new
