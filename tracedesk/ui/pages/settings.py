from tracedesk.audit.webhooks import managing
from tracedesk.auth import invitations, keys, members, usage
from tracedesk.auth.sso import providers
from tracedesk.platform.access import Actor, Feature, Permission, Role
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.platform.schemas import Input
from tracedesk.platform.settings import Settings
from tracedesk.queues.finding import every_queue
from tracedesk.tenants.organising import current_organisation, current_project
from tracedesk.tenants.standing import plans_above
from tracedesk.ui.rendering import Html, page, redirect
from tracedesk.ui.upgrades import lock_on, upgrade_to

route = Routes("Pages", "/p/{project}/settings", pages=True)


class DeliveriesShown(Input):
    webhook: str | None = None
    cursor: str | None = None


@route("GET /", Permission.SEE_ACCESS)
async def settings_home(actor: Actor) -> Html:
    return redirect(f"/p/{actor.project_id}/settings/members")


@route("GET /members", Permission.SEE_ACCESS)
async def members_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    manages, everything = actor.may(Permission.MANAGE_ORGANISATION), PageQuery(limit=MAX_PAGE)
    return await page(
        db,
        request,
        "members.html",
        found=await members.list_members(db, query),
        roles=list(Role),
        queues=await every_queue(db, actor, archived=False) if manages else [],
        invited=(await invitations.list_invitations(db, everything)).invitations if manages else [],
    )


@route("GET /keys", Permission.SEE_ACCESS)
async def keys_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    return await page(
        db, request, "keys.html", found=await keys.list_keys(db, actor, query), scopes=keys.mintable_scopes(actor)
    )


@route("GET /sign-on", Permission.MANAGE_ORGANISATION)
async def sign_on_page(db: Db, actor: Actor, request: HttpRequest) -> Html:
    return await page(
        db,
        request,
        "sign_on.html",
        org=await current_organisation(db),
        provider=await providers.find_provider(db, db.org_id),
        redirect_uri=providers.redirect_uri(public_address(request), db.org_id),
        locked=await lock_on(db, actor, request, Feature.SINGLE_SIGN_ON),
    )


@route("GET /usage", Permission.MANAGE_ORGANISATION)
async def usage_page(db: Db, request: HttpRequest) -> Html:
    org = await current_organisation(db)
    offers = [upgrade_to(request, org, plan) for plan in plans_above(org.plan)]
    return await page(db, request, "usage.html", usage=await usage.measure(db), offers=offers)


@route("GET /webhooks", Permission.MANAGE_ORGANISATION)
async def webhooks_page(db: Db, actor: Actor, request: HttpRequest, settings: Settings, query: DeliveriesShown) -> Html:
    hooks = []
    for tenant, project_id in ((f"projects/{actor.project_id}", actor.project_id), (f"orgs/{actor.org_id}", None)):
        await db.enter(actor.org_id, project_id)
        for hook in await managing.list_webhooks(db, settings):
            wanted = PageQuery(cursor=query.cursor) if hook.id == query.webhook else PageQuery(limit=8)
            hooks.append((tenant, hook, await managing.list_deliveries(db, hook, wanted)))
    locked = await lock_on(db, actor, request, Feature.WEBHOOKS)
    return await page(db, request, "webhooks.html", hooks=hooks, locked=locked)


@route("GET /project", Permission.DELETE_TRACES)
async def project_page(db: Db, request: HttpRequest) -> Html:
    return await page(db, request, "project.html", retention_days=(await current_project(db)).retention_days)
