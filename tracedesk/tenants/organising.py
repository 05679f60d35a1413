"""Creating and changing organisations and projects."""

from msgspec.structs import asdict

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import difference, record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.schemas import new_id
from tracedesk.tenants.models import Organisation, Organisations, Project, Projects
from tracedesk.tenants.plans import Plan, require_room
from tracedesk.tenants.schemas import OrganisationChange


async def create_organisation(db: Db, actor: Actor, name: str, plan: Plan) -> Organisation:
    """The transaction carries on inside it."""
    org = Organisation(id=new_id(), name=name, plan=plan)
    await db.enter(org.id)
    await (await db.repository(Organisations)).add(org)
    await record(db, actor, Action.ORG_CREATED, org.id, name, plan=plan)
    return org


async def current_organisation(db: Db) -> Organisation:
    org = await (await db.repository(Organisations)).get_one_or_none(id=db.org_id)
    if org is None:
        raise NotFound(f"there is no organisation {db.org_id}")
    return org


async def locked_organisation(db: Db) -> Organisation:
    """Whatever a limit or a rule counts across an organisation changes only under this lock."""
    await db.take_turns(f"organisation {db.org_id}")
    return await current_organisation(db)


async def update_organisation(db: Db, actor: Actor, change: OrganisationChange) -> Organisation:
    org = await locked_organisation(db)
    after = {field: value for field, value in asdict(change).items() if value is not None}
    before = {field: getattr(org, field) for field in after}
    if before != after:
        for field, value in after.items():
            setattr(org, field, value)
        await record(db, actor, Action.ORG_UPDATED, org.id, org.name, **difference(before, after, ()))
    return org


async def create_project(db: Db, actor: Actor, name: str, *, is_sample: bool = False) -> Project:
    org = await locked_organisation(db)
    projects = await db.repository(Projects)
    if not is_sample:
        await require_room_for_a_project(db, org)
    project = await projects.add(Project(org_id=org.id, name=name, is_sample=is_sample))
    await record(db, actor, Action.PROJECT_CREATED, project.id, name, org_wide=True)
    return project


async def require_room_for_a_project(db: Db, org: Organisation) -> None:
    sql = "SELECT count(*) FROM projects WHERE org_id = %(org)s AND NOT is_sample AND deleted_at IS NULL"
    require_room(org.plan_in_force, "projects", await db.value(sql, org=org.id))


async def current_project(db: Db) -> Project:
    return await (await db.repository(Projects)).get(db.project_id)


async def locked_project(db: Db) -> Project:
    project = await (await db.repository(Projects)).get_one_or_none(
        id=db.project_id, with_for_update={"key_share": True}
    )
    if project is None:
        raise NotFound(f"there is no project {db.project_id}")
    return project


async def rename_project(db: Db, actor: Actor, project: Project, name: str) -> None:
    if name != project.name:
        before = {"name": project.name}
        await record(db, actor, Action.PROJECT_UPDATED, project.id, name, before=before, after={"name": name})
        project.name = name
