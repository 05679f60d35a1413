"""`auto_fill`: a job that keeps adding a sample of the new traces that match a queue's filter.

Whether a target is in the sample follows from its id and the queue's, so it does not depend on when it is looked at.
A trace is looked at when it arrives, and again whenever a span or a score is added to it.
"""

from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from tracedesk.platform import jobs
from tracedesk.platform.access import SYSTEM, Feature
from tracedesk.platform.database import Db
from tracedesk.platform.models import now, on_request
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import new_id
from tracedesk.queues import filling, selecting
from tracedesk.queues.counting import counts_of
from tracedesk.queues.finding import QueueRow, find_queue
from tracedesk.queues.items import IN_QUEUE
from tracedesk.queues.schemas import MAX_TARGETS_PER_ADD, AutoFill
from tracedesk.queues.targets import KINDS, Pointer
from tracedesk.tenants.organising import current_organisation
from tracedesk.tenants.plans import includes
from tracedesk.traces.filtering import matching_traces, read_stored

SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=1), timedelta(seconds=30)

_JOB = "auto fill"
_CLOCK_SLACK = timedelta(seconds=2)
_CHANGED = f"""
SELECT id FROM traces WHERE project_id = %(project)s AND {on_request("arrived_at")} AND arrived_at >= %(since)s
UNION SELECT id FROM traces WHERE project_id = %(project)s AND continued_at >= %(since)s
UNION SELECT trace_id FROM scores
      WHERE project_id = %(project)s AND {on_request("written_at")} AND written_at >= %(since)s
"""
_IS_SAMPLED = """
('x' || left(md5(%(queue)s::uuid::text || concat({})), 8))::bit(32)::bigint < %(rate)s::float8 * 4294967296
"""
_CURRENT_FILL = f"""
SELECT id, created_at FROM queue_fills WHERE {IN_QUEUE} AND sampling = 'auto' ORDER BY created_at DESC LIMIT 1
"""
_CLOCK = """
SELECT now() AS at, pg_current_xact_id()::text::bigint AS own,
       pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS oldest_running
"""
_REMEMBER = """
INSERT INTO queue_samples (project_id, queue_id, trace_id)
SELECT project_id, %(queue)s, id FROM traces WHERE project_id = %(project)s AND id = ANY(%(ids)s::uuid[])
"""
_COUNT = f"""
UPDATE queue_fills SET matched = matched + %(sampled)s, dropped = dropped + %(dropped)s WHERE {IN_QUEUE} AND id = %(id)s
"""


class _Fill(Struct):
    id: str
    created_at: datetime


class _Clock(Struct):
    at: datetime
    own: int
    oldest_running: int


class _Progress(Struct):
    """Rows are not committed in the order of their times. But once every transaction older than `probe` has ended,
    all that was written before `probed_at` can be seen."""

    queue_id: str
    checked_to: datetime | None = None
    probed_at: datetime | None = None
    probe: int = 0
    last_busy_at: datetime | None = None


class _Candidate(Pointer, kw_only=True):
    source_id: str
    is_held: bool


async def follow_change(db: Db, before: QueueRow, after: QueueRow) -> None:
    """Another filter or rate is another sample, of the traces that arrive from now on."""

    def sample(queue: QueueRow) -> object:
        return queue.auto_fill and (queue.auto_fill["sample_rate"], queue.filter or {})

    if after.auto_fill and sample(after) != sample(before):
        await selecting.remember_fill(db, after, fill_id := new_id(), after.filter or {}, "auto", 0)
        await jobs.schedule(db, _JOB, fill_id, SHORTEST_PAUSE, queue_id=after.id)


@jobs.step_of(_JOB)
async def _poll(db: Db, job: jobs.Job) -> timedelta | None:
    progress = msgspec.convert(job.state, _Progress)
    await db.take_turns(filling.targets_of(db), shared=True)
    queue = await find_queue(db, SYSTEM, f"aq_{progress.queue_id}", "FOR NO KEY UPDATE")
    fill = await db.first(_Fill, _CURRENT_FILL, queue=progress.queue_id)
    if not (queue and queue.auto_fill and fill and fill.id == job.subject):
        return None
    [clock] = await db.all(_Clock, _CLOCK)
    since, settings = progress.checked_to or fill.created_at, AutoFill(**queue.auto_fill)
    if await db.value(f"{REPLAN}SELECT EXISTS ({_CHANGED.replace('UNION', 'UNION ALL')})", since=since):
        progress.last_busy_at = clock.at
        found = await _candidates(db, queue, fill, since, settings.sample_rate)
        await _take(db, queue, fill, found, settings.max_pending)
        if len(found) == MAX_TARGETS_PER_ADD:
            return jobs.AT_ONCE
    if clock.oldest_running > progress.probe or clock.own < progress.probe:  # the latter after a restore
        progress.checked_to = progress.probed_at and progress.probed_at - _CLOCK_SLACK
        progress.probed_at, progress.probe = clock.at, clock.own
    job.state = msgspec.to_builtins(progress)
    idle = now() - (progress.last_busy_at or fill.created_at)
    return min(max(idle / 20, SHORTEST_PAUSE), LONGEST_PAUSE)


async def _candidates(db: Db, queue: QueueRow, fill: _Fill, since: datetime, rate: float) -> list[_Candidate]:
    kind, where = KINDS[queue.target_type], matching_traces(read_stored(queue.filter or {}))
    sql = f"""{REPLAN}
    SELECT m.trace_id, m.observation_id, m.session_id, m.run_id, m.case_id, m.source_id,
           EXISTS (SELECT FROM {kind.item_of_m}) AS is_held
    FROM ({_CHANGED}) changed, LATERAL (
        SELECT {kind.of_trace}, t.id AS source_id, t.arrived_at FROM traces t
        WHERE t.id = changed.id AND {where} AND t.arrived_at >= %(start)s AND {kind.trace_has_one} OFFSET 0) m
    WHERE {_IS_SAMPLED.format(kind.identity)} AND NOT EXISTS (
        SELECT FROM queue_samples WHERE project_id = %(project)s AND trace_id = m.source_id AND queue_id = %(queue)s)
    ORDER BY m.arrived_at LIMIT {MAX_TARGETS_PER_ADD}
    """
    return await db.all(_Candidate, sql, queue=queue.id, since=since, start=fill.created_at, rate=rate, **where.params)


async def _take(db: Db, queue: QueueRow, fill: _Fill, found: list[_Candidate], max_pending: int) -> None:
    """What finds no room is dropped for good, so that a backlog never builds up unseen."""
    if not found:
        return
    is_open = queue.archived_at is None and includes((await current_organisation(db)).plan_in_force, Feature.QUEUES)
    room = max(max_pending - (await counts_of(db, queue.id)).pending, 0) if is_open else 0
    new = list(
        {one.identity: msgspec.convert(one, Pointer, from_attributes=True) for one in found if not one.is_held}.values()
    )
    await db.execute(_REMEMBER, queue=queue.id, ids=[one.source_id for one in found])
    await filling.add(db, SYSTEM, queue, new[:room], fill.id)
    await db.execute(_COUNT, queue=queue.id, id=fill.id, sampled=len(new), dropped=len(new[room:]))
