from msgspec import UNSET
from msgspec.structs import asdict

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.confirming import ConfirmQuery, Deletion, is_confirmed
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Rest, Routes
from tracedesk.platform.schemas import Id
from tracedesk.retention import deleting, erasing, expiring, tenants, traces
from tracedesk.retention.schemas import ChangedProject, ProjectChange, ProjectList
from tracedesk.tenants import organising
from tracedesk.tenants.schemas import ProjectOut
from tracedesk.traces.filtering import TraceFilter

route = Routes("Deleting")
_LOG_GOES_TOO = "the log goes with its organisation; the server's own log notes it"


@route("DELETE /traces/{id}", Permission.DELETE_TRACES, records=Action.TRACES_DELETED)
async def delete_trace(db: Db, actor: Actor, id: Id, query: ConfirmQuery) -> Deletion:
    """Delete a trace with its scores and queue items. A dry run until confirmed by its id."""
    return await traces.delete_trace(db, actor, id, query.confirm)


@route("DELETE /traces", Permission.DELETE_TRACES, records=Action.TRACES_DELETED)
async def delete_traces(db: Db, actor: Actor, filters: TraceFilter, query: ConfirmQuery) -> Deletion:
    """Delete every trace that the filters match. A dry run until confirmed by the project's name."""
    return await traces.delete_matching(db, actor, filters, query.confirm)


@route("DELETE /projects/{project}/users/{user_id}/data", Permission.DELETE_TRACES, records=Action.USER_ERASED)
async def erase_end_user(db: Db, actor: Actor, user_id: Rest, query: ConfirmQuery) -> Deletion:
    """Erase one end user's data. A dry run until confirmed by their id."""
    return await erasing.erase_user(db, actor, user_id, query.confirm)


@route("GET /project", Permission.ENTER)
async def get_own_project(db: Db) -> ProjectOut:
    """The project that the key belongs to, or that the call names."""
    return tenants.describe(await organising.current_project(db))


@route("GET /deletions/{id}", Permission.DELETE_TRACES)
async def get_deletion(db: Db, id: Id) -> deleting.Progress:
    """How far a large deletion has come."""
    return await deleting.progress_of(db, id)


@route(
    "PATCH /projects/{project}", Permission.DELETE_TRACES, records=(Action.PROJECT_UPDATED, Action.RETENTION_CHANGED)
)
async def update_project(db: Db, actor: Actor, body: ProjectChange, query: ConfirmQuery) -> ChangedProject:
    """Rename a project, or set its retention. A shorter one is a dry run until confirmed by the project's name."""
    if body.name is not None:
        actor.require(Permission.MANAGE_ORGANISATION)
    project = await organising.locked_project(db)
    days = project.retention_days if body.retention_days is UNSET else body.retention_days
    deletion: Deletion | None
    if days and expiring.shortens(project, days) and not is_confirmed(query.confirm, project.name):
        deletion = await expiring.preview(db, project, days)
    else:
        await organising.rename_project(db, actor, project, body.name or project.name)
        deletion = await expiring.set_window(db, actor, project, days)
    outcome = asdict(deletion) if deletion else {}
    return ChangedProject(id=project.id, name=project.name, retention_days=project.retention_days, **outcome)


@route("DELETE /projects/{project}", Permission.MANAGE_ORGANISATION, records=Action.PROJECT_DELETED)
async def delete_project(db: Db, actor: Actor, query: ConfirmQuery) -> Deletion:
    """Delete a project; it can be restored for seven days. A dry run until confirmed by its name."""
    return await tenants.delete_project(db, actor, query.confirm)


@route("GET /orgs/{org}/projects", Permission.SEE_ACCESS)
async def list_projects(db: Db) -> ProjectList:
    """An organisation's projects, deleted ones too."""
    return ProjectList(await tenants.list_projects(db))


@route("POST /orgs/{org}/projects/{id}/restore", Permission.MANAGE_ORGANISATION, records=Action.PROJECT_RESTORED)
async def restore_project(db: Db, actor: Actor, id: Id) -> ProjectOut:
    """Bring back a deleted project, with its data, members and keys."""
    return await tenants.restore_project(db, actor, id)


@route("DELETE /orgs/{org}", Permission.MANAGE_ORGANISATION, unrecorded=_LOG_GOES_TOO)
async def delete_organisation(db: Db, actor: Actor, query: ConfirmQuery) -> Deletion:
    """Delete an organisation for good, with its projects and logs. A dry run until confirmed by its name."""
    return await tenants.delete_organisation(db, actor, query.confirm)


@route("DELETE /admin/orgs/{org}", Permission.OPERATE, unrecorded=_LOG_GOES_TOO)
async def delete_organisation_as_operator(db: Db, actor: Actor, org: Id, query: ConfirmQuery) -> Deletion:
    """The same, by the operator."""
    await db.enter(org)
    return await tenants.delete_organisation(db, actor, query.confirm)
