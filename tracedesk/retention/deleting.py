"""Deleting a set of traces, a batch to a transaction.

Confirming marks each trace with a tombstone, which fixes the set. A job then takes the marked ones, so it carries on
after a crash, and holds no lock for longer than a batch takes.
"""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct
from psycopg.types.json import Jsonb

from tracedesk.platform import confirming, jobs
from tracedesk.platform.access import SYSTEM
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import hashed, now, on_request
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Output, new_id
from tracedesk.queues.filling import targets_of
from tracedesk.retention.reach import OWN, Reach

Kind = Literal["by_hand", "erasure", "retention"]

BATCH = 500
SCORES_AT_ONCE = 5000
TOMBSTONES_LAST = timedelta(days=30)
EXPIRED_SCORES = f"""
scores WHERE {OWN} AND {on_request("timestamp")} AND timestamp < %(cutoff)s AND written_at <= %(confirmed_at)s
"""

_JOB = "deletion"
_TO_COME = f"SELECT trace_id FROM tombstones WHERE {OWN} AND deletion_id = %(deletion)s AND deleted_at IS NULL"
_THREAD = f"coalesce(live.session_id, (SELECT session_id FROM tombstones WHERE {OWN} AND trace_id = chosen.id))"
# A trace that an earlier deletion has marked passes to this one, unless this one would take less with it.
_MARK = f"""
INSERT INTO tombstones (project_id, trace_id, deletion_id, takes_scores, user_hash, session_id, erased_thread)
SELECT %(project)s, id, %(deletion)s, %(takes_scores)s, CASE WHEN NOT %(erases)s THEN {hashed("user_id")} END,
       CASE WHEN NOT %(erases)s THEN session_id END, CASE WHEN %(erases)s THEN {hashed(_THREAD)} END
FROM ({{}}) chosen(id)
LEFT JOIN LATERAL (SELECT user_id, session_id FROM traces WHERE {OWN} AND id = chosen.id OFFSET 0) live ON true
ORDER BY id
ON CONFLICT (project_id, trace_id) DO UPDATE
SET deletion_id = excluded.deletion_id, takes_scores = true, user_hash = excluded.user_hash, deleted_at = NULL,
    session_id = excluded.session_id, erased_thread = excluded.erased_thread
WHERE excluded.takes_scores
"""
_BEGIN = """
INSERT INTO deletions (project_id, id, kind, cutoff, deleted) VALUES (%(project)s, %(id)s, %(kind)s, %(cutoff)s, '{}')
"""
_SAVE = f"UPDATE deletions SET deleted = %(deleted)s, finished_at = %(finished_at)s WHERE {OWN} AND id = %(id)s"
_GONE = f"tombstones gone WHERE {OWN} AND deletion_id = %(deletion)s AND deleted_at IS NOT NULL"
_EXPIRE = f"DELETE FROM scores WHERE {OWN} AND id = ANY(ARRAY(SELECT id FROM {EXPIRED_SCORES} LIMIT {SCORES_AT_ONCE}))"
_BURY = f"UPDATE tombstones SET deleted_at = now() WHERE {OWN} AND trace_id = ANY(%(ids)s::uuid[])"
_IN_ITS_THREAD = f"{OWN} AND session_id = gone.session_id"
# A tombstone stays for as long as it is the only way from an end user to something of theirs.
_FORGET = f"""
DELETE FROM tombstones WHERE {OWN} AND trace_id = ANY(ARRAY(
    SELECT trace_id FROM {_GONE} AND (user_hash IS NULL AND session_id IS NULL OR NOT (
        EXISTS (SELECT FROM scores WHERE {OWN} AND trace_id = gone.trace_id)
        OR EXISTS (SELECT FROM dataset_cases WHERE {OWN} AND source_trace_id = gone.trace_id)
        OR user_hash IS NOT NULL AND session_id IS NOT NULL AND (
            EXISTS (SELECT FROM traces WHERE {_IN_ITS_THREAD} AND {on_request("timestamp")})
            OR EXISTS (SELECT FROM scores WHERE {_IN_ITS_THREAD})
            OR EXISTS (SELECT FROM tombstones WHERE {_IN_ITS_THREAD} AND user_hash IS NULL))))
    LIMIT {SCORES_AT_ONCE}))
"""


class Progress(Output, kw_only=True):
    id: str
    kind: str
    cutoff: datetime | None = None
    deleted: dict[str, int]
    confirmed_at: datetime
    finished_at: datetime | None = None


class Begun(Struct):
    """`counts` is all that will have gone once it is finished."""

    progress: Progress
    counts: dict[str, int]


async def begin(db: Db, kind: Kind, reach: Reach, cutoff: datetime | None = None) -> Begun:
    """Marks the traces and takes the first batch. The caller records it, and then calls `finish`."""
    id = new_id()
    await db.take_turns(targets_of(db))
    await db.execute(_BEGIN, id=id, kind=kind, cutoff=cutoff)
    marks: dict[str, Any] = {"takes_scores": reach.takes_scores, "erases": kind == "erasure", **reach.params}
    await db.execute(REPLAN + _MARK.replace("{}", reach.traces), deletion=id, **marks)
    progress = await progress_of(db, id)
    await _take_batch(db, progress)
    counts = Counter(progress.deleted)
    if progress.finished_at is None:
        counts.update(await would_delete(db, Reach(_TO_COME, {"deletion": id}, reach.takes_scores), cutoff))
    await jobs.schedule(db, _JOB, id, TOMBSTONES_LAST if progress.finished_at else jobs.AT_ONCE)
    return Begun(progress, dict(counts))


async def finish(db: Db, begun: Begun, **more: int) -> confirming.Deletion:
    """Commits, and waits for the rest as long as a request can. `more` are counts of what the caller deleted."""
    progress = begun.progress
    if progress.finished_at is None:
        await jobs.see_through(db, _JOB, progress.id)
        progress = await progress_of(db, progress.id)
    counts = Counter(progress.deleted if progress.finished_at else begun.counts)
    counts.update(more)
    return confirming.Deletion(
        dry_run=False, deleted=dict(counts), continuing=None if progress.finished_at else progress.id
    )


async def would_delete(db: Db, reach: Reach, cutoff: datetime | None = None) -> Counter[str]:
    counts = await reach.count(db)
    if cutoff:
        counts["scores"] = await db.value(
            f"{REPLAN}SELECT count(*) FROM {EXPIRED_SCORES}", cutoff=cutoff, confirmed_at=now()
        )
    return counts


async def progress_of(db: Db, deletion_id: str) -> Progress:
    sql = f"SELECT {', '.join(Progress.__struct_fields__)} FROM deletions WHERE {OWN} AND id = %(id)s"
    progress = await db.first(Progress, sql, id=deletion_id)
    if progress is None:
        raise NotFound(f"there is no deletion {deletion_id}")
    return progress


@jobs.step_of(_JOB)
async def _carry_on(db: Db, job: jobs.Job) -> timedelta | None:
    try:
        progress = await progress_of(db, job.subject)
    except NotFound:  # its project has been purged
        return None
    if progress.finished_at is None:
        await db.take_turns(targets_of(db))
        await _take_batch(db, progress)
        return TOMBSTONES_LAST if progress.finished_at else jobs.AT_ONCE
    if await db.execute(REPLAN + _FORGET, deletion=progress.id):
        return jobs.AT_ONCE
    if await db.value(f"SELECT true FROM {_GONE} LIMIT 1", deletion=progress.id):
        return TOMBSTONES_LAST
    await db.execute(f"DELETE FROM deletions WHERE {OWN} AND id = %(id)s", id=progress.id)
    return None


async def _take_batch(db: Db, progress: Progress) -> None:
    ids = await db.column(f"{_TO_COME} ORDER BY trace_id LIMIT {BATCH}", deletion=progress.id)
    batch = Reach("SELECT unnest(%(batch)s::uuid[])", {"batch": ids}, takes_scores=progress.kind != "retention")
    counts, expired = await batch.delete(db, SYSTEM), 0
    await db.execute(REPLAN + _BURY, ids=ids)
    if progress.cutoff:
        counts["scores"] = expired = await db.execute(
            REPLAN + _EXPIRE, cutoff=progress.cutoff, confirmed_at=progress.confirmed_at
        )
    counts.update(progress.deleted)
    progress.deleted = dict(counts)
    progress.finished_at = now() if len(ids) < BATCH and expired < SCORES_AT_ONCE else None
    await db.execute(_SAVE, id=progress.id, deleted=Jsonb(progress.deleted), finished_at=progress.finished_at)
