from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id
from tracedesk.tenants import organising
from tracedesk.tenants.schemas import NewProject, OrganisationOut, PlanChange, ProjectChange, ProjectOut

route = Routes("Organisations")


@route("PUT /admin/orgs/{org}/plan", Permission.OPERATE)
async def change_plan(db: Db, actor: Actor, org: Id, body: PlanChange) -> OrganisationOut:
    """Move an organisation to another plan. A downgrade deletes nothing."""
    changed = await organising.change_plan(db, actor, org, body.plan)
    return OrganisationOut(id=changed.id, name=changed.name, plan=changed.plan)


@route("POST /orgs/{org}/projects", Permission.MANAGE_ORGANISATION, status=201)
async def create_project(db: Db, actor: Actor, body: NewProject) -> ProjectOut:
    """Create a project."""
    project = await organising.create_project(db, actor, body.name)
    return ProjectOut(id=project.id, name=project.name)


@route("PATCH /projects/{project}", Permission.MANAGE_ORGANISATION)
async def update_project(db: Db, actor: Actor, body: ProjectChange) -> ProjectOut:
    """Rename a project."""
    project = await organising.rename_project(db, actor, body.name)
    return ProjectOut(id=project.id, name=project.name)
