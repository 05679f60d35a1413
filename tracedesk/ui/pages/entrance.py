"""The pages outside any project."""

import re

from tracedesk.auth import accounts, setting_up
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import respond
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Input
from tracedesk.platform.settings import Settings
from tracedesk.ui.assets import assets
from tracedesk.ui.rendering import Html, page, redirect, render

route = Routes("Pages", prefix="", pages=True)

# A browser reads `//host` and `/\host` as other sites, and ignores tabs and newlines in an address.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class ReturnQuery(Input):
    next: str = "/"


@route("GET /", Permission.OWN_ACCOUNT)
async def home(db: Db, actor: Actor) -> Html:
    projects = (await accounts.describe(db, actor.id)).projects
    return redirect(f"/p/{projects[0].id}" if projects else "/account")


@route("GET /p/{project}", Permission.ENTER)
async def project_home(actor: Actor) -> Html:
    first = "traces" if actor.may(Permission.READ) else "queues" if actor.may(Permission.SEE_QUEUES) else "settings"
    return redirect(f"/p/{actor.project_id}/{first}")


@route("GET /sign-in", Permission.PUBLIC)
async def sign_in_page(db: Db, request: HttpRequest, settings: Settings, query: ReturnQuery) -> Html:
    is_new = await setting_up.setup_token(db, settings.secret_key) is not None
    return render(request, "sign_in.html", next=query.next if _OWN_PATH.fullmatch(query.next) else "/", is_new=is_new)


@route("GET /setup", Permission.PUBLIC)
async def setup_page(db: Db, request: HttpRequest, settings: Settings) -> Html:
    if await setting_up.setup_token(db, settings.secret_key) is None:
        return redirect("/")
    return render(request, "setup.html", sample_id=await db.value("SELECT id FROM projects WHERE is_sample"))


@route("GET /join", Permission.PUBLIC)
async def join_page(request: HttpRequest) -> Html:
    return render(request, "join.html")


@route("GET /account", Permission.OWN_ACCOUNT)
async def account_page(db: Db, request: HttpRequest) -> Html:
    return await page(db, request, "account.html")


@route("GET /static/{edition}/{name}", Permission.PUBLIC)
async def static_file(edition: str, name: str) -> Html:  # noqa: ARG001
    asset = assets().get(name)
    if asset is None:
        raise NotFound(f"there is no file {name}")
    return respond(asset.content, asset.media_type, headers={"Cache-Control": "public, max-age=31536000, immutable"})
