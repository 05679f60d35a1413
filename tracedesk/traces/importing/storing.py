"""Storing an import, a part at a time, so that its progress shows and it holds nothing up.

An interrupted import leaves whole parts behind, and running it again adds the rest.
"""

import asyncio
from collections.abc import Awaitable, Callable

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, NotFound
from tracedesk.platform.spooling import Spool
from tracedesk.tenants import metering
from tracedesk.tenants.plans import allowance
from tracedesk.traces import ingesting
from tracedesk.traces.importing.schemas import Imported, Progress
from tracedesk.traces.steps import Step

_REPORT = """
INSERT INTO import_progress (project_id, id, done, total) VALUES (%(project)s, %(id)s, %(done)s, %(total)s)
ON CONFLICT (project_id, id) DO UPDATE SET done = excluded.done, total = excluded.total
"""


async def store(
    db: Db,
    actor: Actor,
    steps: Spool[Step],
    progress_id: str | None,
    afterwards: Callable[[list[Step]], Awaitable[None]],
) -> Imported:
    """A trace that is already there is left as it is. `afterwards` gets each part, once that is committed."""
    await db.execute(
        "DELETE FROM import_progress WHERE project_id = %(project)s AND started_at < now() - interval '1 day'"
    )
    if allowance(actor.plan).trace_ceiling is not None:  # refuse the whole file, rather than its end
        await _require_room(db, actor, sum([len(await _new_among(db, part)) for part in steps.parts()]))
    await db.commit()
    imported = done = 0
    for part in steps.parts():
        await db.take_turns(f"import into {db.project_id}")  # the same file sent twice at once counts once
        if new := await _new_among(db, part):
            await _require_room(db, actor, len(new))
            await ingesting.allow_again(db, [step.trace_id for step in new])
            await ingesting.store(db, await asyncio.to_thread(ingesting.gather, new))
            await record(
                db, actor, Action.TRACES_IMPORTED, None, "a file", imported=len(new), existing=len(part) - len(new)
            )
        imported, done = imported + len(new), done + len(part)
        if progress_id:
            await db.execute(_REPORT, id=progress_id, done=done, total=len(steps))
        await db.commit()
        await afterwards(part)
        await db.commit()
    return Imported(imported=imported, existing=len(steps) - imported)


async def progress_of(db: Db, progress_id: str) -> Progress:
    sql = "SELECT done, total FROM import_progress WHERE project_id = %(project)s AND id = %(id)s"
    progress = await db.first(Progress, sql, id=progress_id)
    if progress is None:
        raise NotFound(f"the import {progress_id} has not begun to store anything")
    return progress


async def _new_among(db: Db, steps: list[Step]) -> list[Step]:
    stored = await ingesting.already_stored(db, (step.trace_id for step in steps))
    return [step for step in steps if step.trace_id not in stored]


async def _require_room(db: Db, actor: Actor, traces: int) -> None:
    room = await metering.room_for_traces(db, actor.plan)
    if room is not None and traces > room:
        raise Forbidden(
            f"the {actor.plan} plan has room for {room:,} more traces this month, not {traces:,}", code="PLAN_LIMIT"
        )
