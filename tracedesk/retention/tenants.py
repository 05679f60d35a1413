"""Deleting a project, which can be restored for a week, and an organisation, which cannot."""

from collections import Counter
from datetime import timedelta

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming, jobs
from tracedesk.platform.access import SYSTEM, Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.logs import log
from tracedesk.platform.models import now, project_tables
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import new_id
from tracedesk.retention.reach import OWN
from tracedesk.tenants import organising
from tracedesk.tenants.models import Project, Projects
from tracedesk.tenants.schemas import ProjectOut

RESTORABLE_FOR = timedelta(days=7)
ROWS_AT_ONCE = 5000
# A request that was let in just before the organisation went may still commit.
SECOND_PASS_AFTER = timedelta(minutes=10)

_PURGE_PROJECT, _PURGE_LOG = "project purge", "organisation purge"
_COUNTED = {
    "traces": "traces",
    "observations": "observations",
    "scores": "scores",
    "annotation_items": "queue_items",
    "annotation_queues": "queues",
    "datasets": "datasets",
}


def describe(project: Project) -> ProjectOut:
    until = project.deleted_at and project.deleted_at + RESTORABLE_FOR
    restorable_until = until if until and until > now() else None
    return ProjectOut(project.id, project.name, project.retention_days, restorable_until, project.deleted_at)


async def list_projects(db: Db) -> list[ProjectOut]:
    projects = await (await db.repository(Projects)).get_many(org_id=db.org_id)
    return sorted(map(describe, projects), key=lambda project: (project.name, project.id))


async def delete_project(db: Db, actor: Actor, confirm: str | None) -> confirming.Deletion:
    """Its keys and its members' roles stop at once. Its data goes when it can no longer be restored."""
    project, counts = await organising.locked_project(db), await _contents(db)
    if not confirming.is_confirmed(confirm, project.name):
        return confirming.dry_run(project.name, projects=1, **counts)
    if project.deleted_at is None:
        project.deleted_at = now()
        await db.execute(f"DELETE FROM invitations WHERE {OWN}")
        for org_wide in (True, False):
            await record(db, actor, Action.PROJECT_DELETED, project.id, project.name, org_wide=org_wide, deleted=counts)
        await jobs.schedule(db, _PURGE_PROJECT, new_id(), RESTORABLE_FOR)
    deletion = confirming.deleted(projects=1, **counts)
    deletion.restorable_until = describe(project).restorable_until
    return deletion


async def restore_project(db: Db, actor: Actor, project_id: str) -> ProjectOut:
    org = await organising.locked_organisation(db)
    await db.enter(org.id, project_id)
    project = await organising.locked_project(db)
    if project.deleted_at:
        if describe(project).restorable_until is None:
            raise Conflict(f"{project.name} was deleted more than {RESTORABLE_FOR.days} days ago, and its data is gone")
        if not project.is_sample:
            await organising.require_room_for_a_project(db, org)
        project.deleted_at = None
        for org_wide in (True, False):
            await record(db, actor, Action.PROJECT_RESTORED, project.id, project.name, org_wide=org_wide)
    return describe(project)


async def delete_organisation(db: Db, actor: Actor, confirm: str | None) -> confirming.Deletion:
    """With its projects and every audit log. Its people keep their accounts."""
    org = await organising.locked_organisation(db)
    org_id, name, projects = org.id, org.name, await list_projects(db)
    counts = Counter(organisations=1, projects=sum(project.deleted_at is None for project in projects))
    for project in projects:
        await db.enter(org_id, project.id)
        counts.update(await _contents(db))
    if not confirming.is_confirmed(confirm, name):
        return confirming.dry_run(name, **counts)
    await db.enter(None)
    await db.execute("DELETE FROM jobs WHERE org_id = %(org)s", org=org_id)
    await db.execute("DELETE FROM organisations WHERE id = %(org)s", org=org_id)
    await db.execute(
        "UPDATE accounts SET known_to = array_remove(known_to, %(org)s) WHERE %(org)s = ANY(known_to)", org=org_id
    )
    logs = [*(project.id for project in projects), org_id]
    for log_id in logs:
        await db.enter(org_id, log_id)
        await jobs.schedule(db, _PURGE_LOG, log_id)
    await jobs.see_through(db, _PURGE_LOG, *logs)
    log.warning("The organisation %s was deleted by %s %s", org_id, actor.type, actor.id or "")
    return confirming.deleted(**counts)


@jobs.step_of(_PURGE_PROJECT)
async def _purge_project(db: Db, job: jobs.Job) -> timedelta | None:
    try:
        project = await organising.locked_project(db)
    except NotFound:
        return None
    if project.deleted_at is None or describe(project).restorable_until:  # restored, and perhaps deleted again
        return None
    if await _purge_some(db):
        return jobs.AT_ONCE
    for table in ("api_keys", "memberships"):
        await db.execute(f"DELETE FROM {table} WHERE {OWN}")
    await db.execute("DELETE FROM webhooks WHERE log_id = %(project)s")
    await db.execute(f"DELETE FROM jobs WHERE {OWN} AND subject <> %(own)s", own=job.subject)
    await record(db, SYSTEM, Action.PROJECT_PURGED, project.id, project.name, org_wide=True)
    return None


@jobs.step_of(_PURGE_LOG)
async def _purge_what_is_left(db: Db, job: jobs.Job) -> timedelta | None:
    if await _purge_some(db) or await db.value("SELECT forget_orphaned_log(%(project)s, %(most)s)", most=ROWS_AT_ONCE):
        return jobs.AT_ONCE
    job.state["passes"] = job.state.get("passes", 0) + 1
    return SECOND_PASS_AFTER if job.state["passes"] == 1 else None


async def _purge_some(db: Db) -> bool:
    """From the first table that still has any, those that depend on others first."""
    for table in reversed(project_tables()):
        # No role may delete a version; they go with their config.
        if table.name != "score_config_versions":
            some = f"SELECT ctid FROM {table.name} WHERE {OWN} LIMIT {ROWS_AT_ONCE}"
            if await db.execute(f"{REPLAN}DELETE FROM {table.name} WHERE {OWN} AND ctid = ANY(ARRAY({some}))"):
                return True
    return False


async def _contents(db: Db) -> dict[str, int]:
    return {
        kind: await db.value(f"{REPLAN}SELECT count(*) FROM {table} WHERE {OWN}") for kind, table in _COUNTED.items()
    }
