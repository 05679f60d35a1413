"""Jobs: rows that say what is to be done, in which tenant, and when.

A job is a series of short steps. Each step commits together with the job's row, under its lock, so however many
servers there are and whenever one dies, a step happens exactly once.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import psycopg
from msgspec import Struct
from psycopg.types.json import Jsonb

from tracedesk.platform.database import Database, Db

AT_ONCE = timedelta()
AFTER_A_FAULT = timedelta(seconds=5)
LONGEST_WAIT_SECONDS = 20


class Job(Struct):
    """A step may change `state`, which never holds an end user's id or words."""

    kind: str
    subject: str
    org_id: str | None
    project_id: str | None
    state: dict[str, Any]


# It returns when the next step is due, or None if that was the last.
Step = Callable[[Db, Job], Awaitable[timedelta | None]]

_steps: dict[str, Step] = {}
_DUE = f"SELECT {', '.join(Job.__struct_fields__)} FROM jobs WHERE due_at <= clock_timestamp()"
_THIS = "kind = %(kind)s AND subject = %(subject)s"
_SCHEDULE = """
INSERT INTO jobs (kind, subject, org_id, project_id, state, due_at)
VALUES (%(kind)s, %(subject)s, %(org)s, %(project)s, %(state)s, now() + %(delay)s) ON CONFLICT DO NOTHING
"""
_POSTPONE = f"""
UPDATE jobs SET due_at = statement_timestamp() + %(delay)s, state = coalesce(%(state)s, state) WHERE {_THIS}
"""


def step_of(kind: str) -> Callable[[Step], Step]:
    return lambda step: _steps.setdefault(kind, step)


async def schedule(db: Db, kind: str, subject: str, delay: timedelta = AT_ONCE, **state: Any) -> None:
    """In the transaction's tenant. A job of that kind and subject that is there already stays as it is."""
    await db.execute(_SCHEDULE, kind=kind, subject=subject, org=db.org_id, state=Jsonb(state), delay=delay)


async def cancel(db: Db, kind: str, subject: str) -> None:
    await db.execute(f"DELETE FROM jobs WHERE {_THIS}", kind=kind, subject=subject)


async def run_next_step(database: Database, left_to_others: list[str]) -> bool:
    """Of the job that has waited longest, so that jobs take turns. False if none is due."""
    sql = f"{_DUE} AND due_at <= now() AND kind <> ALL(%(left)s::text[]) ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED"
    return await _run(database, sql, left=left_to_others)


async def see_through(db: Db, kind: str, *subjects: str) -> None:
    """Commit, then run these jobs' steps for as long as they are due and a request can wait."""
    await db.commit()
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    with suppress(psycopg.OperationalError):  # the call has succeeded, and the job is safe
        for subject in subjects:
            sql = f"{_DUE} AND {_THIS} FOR UPDATE"
            while time.monotonic() < deadline and await _run(db.database, sql, kind=kind, subject=subject):
                pass


async def _run(database: Database, taking: str, **params: Any) -> bool:
    taken: dict[str, str] = {}

    async def step(db: Db) -> bool:
        job = await db.first(Job, taking, **params)
        if job is None:
            return False
        taken.update(kind=job.kind, subject=job.subject)
        await db.enter(job.org_id, job.project_id)
        delay = await _steps[job.kind](db, job)
        if delay is None:
            await cancel(db, **taken)
        else:
            await db.execute(_POSTPONE, delay=delay, state=Jsonb(job.state), **taken)
        return True

    try:
        return await database.run(step, patient=True)
    except Exception:
        if taken:  # so that one job that fails holds up no other
            await database.run(lambda db: db.execute(_POSTPONE, delay=AFTER_A_FAULT, state=None, **taken))
        raise
