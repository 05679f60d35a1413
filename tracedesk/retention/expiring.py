"""A project's retention window. A trace expires by its arrival, and a score by its own timestamp."""

from datetime import datetime, timedelta

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming, jobs
from tracedesk.platform.access import SYSTEM, Actor
from tracedesk.platform.database import Db
from tracedesk.platform.models import now, on_request
from tracedesk.retention import deleting
from tracedesk.retention.reach import OWN, Reach
from tracedesk.tenants.models import Project, Projects

SWEEP_EVERY = timedelta(hours=1)

_JOB = "retention"
_EXPIRED = f"SELECT id FROM traces WHERE {OWN} AND {on_request('arrived_at')} AND arrived_at < %(cutoff)s"
_HAS_WORK = f"""
SELECT (EXISTS ({_EXPIRED}) OR EXISTS (SELECT FROM {deleting.EXPIRED_SCORES}))
AND NOT EXISTS (SELECT FROM deletions WHERE {OWN} AND kind = 'retention' AND finished_at IS NULL)
"""


def shortens(project: Project, days: int | None) -> bool:
    return days is not None and (project.retention_days is None or days < project.retention_days)


async def preview(db: Db, project: Project, days: int) -> confirming.Deletion:
    cutoff = _cutoff(days)
    return confirming.dry_run(project.name, **await deleting.would_delete(db, _expired(cutoff), cutoff))


async def set_window(db: Db, actor: Actor, project: Project, days: int | None) -> confirming.Deletion | None:
    """A shorter one deletes at once, and commits."""
    if days == project.retention_days:
        return None
    begun = await _begin(db, days) if days and shortens(project, days) else None
    before, after = {"retention_days": project.retention_days}, {"retention_days": days}
    deleted = begun.counts if begun else None
    await record(
        db, actor, Action.RETENTION_CHANGED, project.id, project.name, before=before, after=after, deleted=deleted
    )
    project.retention_days = days
    await jobs.schedule(db, _JOB, project.id, SWEEP_EVERY)
    return await deleting.finish(db, begun) if begun else None


@jobs.step_of(_JOB)
async def _sweep(db: Db, _job: jobs.Job) -> timedelta:
    """It never ends, so that a window that is set again just now cannot be missed. A purge removes it."""
    project = await (await db.repository(Projects)).get_one_or_none(id=db.project_id, deleted_at=None)
    days = project and project.retention_days
    if project and days and await db.value(_HAS_WORK, cutoff=_cutoff(days), confirmed_at=now()):
        begun = await _begin(db, days)
        await record(db, SYSTEM, Action.RETENTION_APPLIED, project.id, project.name, deleted=begun.counts)
    return SWEEP_EVERY


async def _begin(db: Db, days: int) -> deleting.Begun:
    cutoff = _cutoff(days)
    return await deleting.begin(db, "retention", _expired(cutoff), cutoff)


def _cutoff(days: int) -> datetime:
    return now() - timedelta(days=days)


def _expired(cutoff: datetime) -> Reach:
    return Reach(_EXPIRED, {"cutoff": cutoff}, takes_scores=False)
