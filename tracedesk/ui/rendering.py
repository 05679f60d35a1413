"""Turning templates into responses."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

import jinja2
from litestar import Response
from litestar.datastructures import Cookie

from tracedesk.auth import accounts
from tracedesk.auth.naming import GONE
from tracedesk.platform import jsontext
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Refusal, Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import respond
from tracedesk.platform.http.routing import public_address
from tracedesk.platform.zones import zone_named
from tracedesk.tenants import metering
from tracedesk.ui import charts, conversation, formats, sentences
from tracedesk.ui.assets import asset_url
from tracedesk.ui.markdown import render_markdown

Html = Response[Any]

_PROJECT_PAGE = re.compile("/p/[0-9a-fA-F]{32}")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tracedesk.ui"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    asset=asset_url, charts=charts, sentences=sentences, conversation=conversation, Permission=Permission, GONE=GONE
)
_templates.tests.update(inline_image=formats.is_inline_image, stored_file=formats.is_stored_file)
_templates.filters.update(
    markdown=render_markdown,
    when=formats.when,
    instant=datetime.fromisoformat,
    duration=formats.duration,
    number=formats.number,
    cost=formats.cost,
    figure=formats.figure,
    percent=formats.percent,
    queue_segment=formats.queue_segment,
    plural=formats.plural,
    browser=formats.browser,
    as_draft=formats.as_draft,
    gist=formats.gist,
    pairs=lambda records, value, text: [(getattr(one, value), getattr(one, text)) for one in records],
    segment=lambda text: quote(text, safe=""),
    score_value=formats.score_value,
    decoded=formats.decoded,
    parsed=jsontext.parsed,
    as_text=jsontext.as_text,
    json=lambda value: jsontext.dumps(value, indent=2),
)


def render(request: HttpRequest, template: str, status: int = 200, /, **context: Any) -> Html:
    """A fragment, or a page without the navigation."""

    def with_query(**changes: str | None) -> str:
        kept = [pair for pair in parse_qsl(request.url.query) if pair[0] not in changes]
        return "?" + urlencode(kept + [(name, value) for name, value in changes.items() if value is not None])

    actor: Actor | None = request.scope.get("user")
    base = f"/p/{actor.project_id}" if actor and actor.project_id else None
    html = _templates.get_template(template).render(
        {"me": None, "project": None, "media_url": f"{base}/media"} | context,
        actor=actor,
        base=base,
        address=public_address(request),
        with_query=with_query,
        sends_mail=bool(request.app.state.settings.smtp_url),
    )
    return respond(html, "text/html", status, headers=_HEADERS)


async def page(db: Db, request: HttpRequest, template: str, status: int = 200, /, **context: Any) -> Html:
    """A page with the navigation. It leaves the tenant to list the person's other projects, so it comes last."""
    actor: Actor = request.scope["user"]
    warn = actor.may(Permission.MANAGE_ORGANISATION) and await metering.is_past_allowance(db, actor.plan)
    me = await accounts.describe(db, actor.id, actor.provider_org_id)
    project = next((project for project in me.projects if project.id == actor.project_id), None)
    return render(request, template, status, me=me, project=project, warn_of_usage=warn, **context)


def reader_zone(request: HttpRequest) -> str:
    """Every page's script leaves it in a cookie, for what only the server can put in local time."""
    try:
        return zone_named(unquote(request.cookies.get("tracedesk_zone", "UTC"))).key
    except Refusal:
        return "UTC"


def redirect(path: str, cookies: Sequence[Cookie] = ()) -> Html:
    return respond("", "text/plain", 303, headers={"Location": path}, cookies=cookies)


def refuse_in_html(request: HttpRequest, refusal: Refusal) -> Html:
    path = request.scope["path"]
    here = quote(path) + (f"?{request.url.query}" if request.url.query else "")
    project = _PROJECT_PAGE.match(path)
    sign_in = (project[0] if project else "") + "/sign-in" + ("" if here == "/" else f"?next={quote(here, safe='')}")
    if request.method == "GET" and (isinstance(refusal, Unauthenticated) or refusal.code == "SSO_REQUIRED"):
        return redirect(sign_in)
    if request.method == "GET" and refusal.code == "TWO_FACTOR_REQUIRED":
        return redirect("/account?required=true")
    # Someone signed in through one organisation's provider finds no project of another.
    other_way_in = sign_in if project and "user" not in request.scope else None
    response = render(request, "error.html", refusal.status, refusal=refusal, sign_in=other_way_in)
    response.headers.update(refusal.headers)
    return response
