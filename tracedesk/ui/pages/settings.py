from tracedesk.auth import keys, members
from tracedesk.platform.access import Actor, Permission, Role
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.queues.finding import list_queues
from tracedesk.ui.rendering import Html, page, redirect

route = Routes("Pages", "/p/{project}/settings", pages=True)


@route("GET /", Permission.SEE_ACCESS)
async def settings_home(actor: Actor) -> Html:
    return redirect(f"/p/{actor.project_id}/settings/members")


@route("GET /members", Permission.SEE_ACCESS)
async def members_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    may_invite = actor.may(Permission.MANAGE_ORGANISATION)
    queues = (await list_queues(db, actor, PageQuery(limit=MAX_PAGE))).queues if may_invite else []
    return await page(
        db, request, "members.html", found=await members.list_members(db, query), roles=list(Role), queues=queues
    )


@route("GET /keys", Permission.SEE_ACCESS)
async def keys_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    return await page(
        db, request, "keys.html", found=await keys.list_keys(db, query), scopes=keys.mintable_scopes(actor)
    )


@route("GET /project", Permission.MANAGE_ORGANISATION)
async def project_page(db: Db, request: HttpRequest) -> Html:
    return await page(db, request, "project.html")
