"""The pages outside any project."""

import re

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, sessions, setting_up, signing_up
from tracedesk.auth.guard import signed_in_person
from tracedesk.auth.sso import flow, identifying
from tracedesk.auth.sso.providers import find_provider
from tracedesk.auth.sso.schemas import Callback
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import respond
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import OWN_PATH, Id, Input
from tracedesk.platform.settings import Settings
from tracedesk.queues import declaring, waiting
from tracedesk.tenants.models import Project, Projects
from tracedesk.ui.assets import assets, current_edition
from tracedesk.ui.rendering import Html, page, redirect, render

route = Routes("Pages", prefix="", pages=True)


class ReturnQuery(Input):
    next: str = ""

    def path_or(self, usual: str) -> str:
        return self.next if re.fullmatch(OWN_PATH, self.next) else usual


@route("GET /", Permission.OWN_ACCOUNT)
async def home(db: Db, actor: Actor, request: HttpRequest) -> Html:
    if any(queue.waiting or queue.to_decide for queue in await waiting.for_session(db, actor, request)):
        return redirect("/queues")
    me = await accounts.describe(db, actor.id, actor.provider_org_id)
    # With several, none of them decides where the person lands.
    return redirect(f"/p/{me.projects[0].id}" if me.projects and len(me.organisations) == 1 else "/account")


@route("GET /queues", Permission.OWN_ACCOUNT)
async def my_queues_page(db: Db, actor: Actor, request: HttpRequest) -> Html:
    return await page(db, request, "home.html", queues=await waiting.for_session(db, actor, request))


@route("GET /p/{project}", Permission.ENTER)
async def project_home(actor: Actor) -> Html:
    first = "traces" if actor.may(Permission.READ) else "queues" if actor.may(Permission.SEE_QUEUES) else "audit"
    return redirect(f"/p/{actor.project_id}/{first}")


@route("GET /sign-in", Permission.PUBLIC)
async def sign_in_page(db: Db, request: HttpRequest, settings: Settings, query: ReturnQuery) -> Html:
    return await _sign_in(db, request, settings, query.path_or("/"), None)


@route("GET /p/{project}/sign-in", Permission.PUBLIC)
async def project_sign_in_page(
    db: Db, request: HttpRequest, settings: Settings, project: Id, query: ReturnQuery
) -> Html:
    found = await (await db.repository(Projects)).get_one_or_none(id=project, deleted_at=None)
    return await _sign_in(db, request, settings, query.path_or(f"/p/{project}"), found)


async def _sign_in(db: Db, request: HttpRequest, settings: Settings, next: str, project: Project | None) -> Html:
    person = await signed_in_person(request)
    return render(
        request,
        "sign_in.html",
        next=next,
        destination=project,
        provider=await find_provider(db, project.org_id if project else None),
        signed_in_as=person.label if person and person.may(Permission.OWN_CREDENTIALS) else None,
        is_new=await setting_up.setup_token(db, settings.secret_key) is not None,
        can_sign_up=await signing_up.is_open(db, settings),
    )


@route("GET /sso/{org}/callback", Permission.PUBLIC, records=(Action.SIGNED_IN, Action.SIGN_IN_FAILED))
async def provider_callback(db: Db, actor: Actor, request: HttpRequest, org: Id, query: Callback) -> Html:
    actor = await signed_in_person(request) or actor
    arrival, next = await flow.arrive(db, actor, request, org, query)
    account = await identifying.admit(db, actor, arrival)
    if arrival.invitation:
        await declaring.assign(db, sessions.acting_as(actor, account), arrival.invitation.queue_ids, account.id)
    session = await sessions.start_session(db, actor, request, account, org)
    return redirect(next, [session, sessions.private_cookie(request, flow.COOKIE, "", 0)])


@route("GET /setup", Permission.PUBLIC)
async def setup_page(db: Db, request: HttpRequest, settings: Settings) -> Html:
    if await setting_up.setup_token(db, settings.secret_key) is None:
        return redirect("/")
    return render(
        request,
        "setup.html",
        sample_id=await db.value("SELECT id FROM projects WHERE is_sample AND deleted_at IS NULL"),
    )


def _form_page(name: str) -> None:
    """A page that only holds a form. Its link's token, after the `#`, is for its script to read."""

    @route(f"GET /{name}", Permission.PUBLIC)
    async def form_page(request: HttpRequest) -> Html:
        return render(request, f"{name.replace('-', '_')}.html")


for _name in ("join", "forgot", "reset", "confirm", "sign-up", "welcome"):
    _form_page(_name)


@route("GET /static/{edition}/{name}", Permission.PUBLIC)
async def static_file(edition: str, name: str) -> Html:
    asset = assets().get(name)
    if asset is None:
        raise NotFound(f"there is no file {name}")
    # During an upgrade a page of one release can ask a server of another, whose file must not be kept as its own.
    kept = {"Cache-Control": "public, max-age=31536000, immutable"} if edition == current_edition() else {}
    return respond(asset.content, asset.media_type, headers=kept)
