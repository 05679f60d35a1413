from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.tenants import organising, standing
from tracedesk.tenants.schemas import NewProject, OrganisationOut, PlanChange, ProjectOut

route = Routes("Organisations")


@route("GET /orgs/{org}", Permission.SEE_ACCESS)
async def get_organisation(db: Db) -> OrganisationOut:
    """An organisation's plan and settings."""
    return OrganisationOut.of(await organising.current_organisation(db))


@route("POST /orgs/{org}/upgrade-request", Permission.MANAGE_ORGANISATION, records=Action.UPGRADE_REQUESTED)
async def request_upgrade(db: Db, actor: Actor, body: PlanChange) -> OrganisationOut:
    """Ask the operator for a higher plan."""
    return OrganisationOut.of(await standing.request_upgrade(db, actor, body.plan))


@route("POST /orgs/{org}/projects", Permission.MANAGE_ORGANISATION, status=201, records=Action.PROJECT_CREATED)
async def create_project(db: Db, actor: Actor, body: NewProject) -> ProjectOut:
    """Create a project."""
    project = await organising.create_project(db, actor, body.name)
    return ProjectOut(id=project.id, name=project.name)
