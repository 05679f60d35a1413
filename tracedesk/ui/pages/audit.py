"""The auditor's pages, for a project's log and for an organisation's.

A link cannot name its project in a header, so the downloads have addresses of their own here.
"""

from tracedesk.audit import proving, reading
from tracedesk.audit.actions import Action
from tracedesk.audit.schemas import EntryQuery, ExportQuery, LogChoice
from tracedesk.auth.access_review import review_access
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.settings import Settings
from tracedesk.retention.tenants import list_projects
from tracedesk.ui.rendering import Html, page

route = Routes("Pages", prefix="", pages=True)


@route("GET /p/{project}/audit", Permission.READ_AUDIT)
@route("GET /orgs/{org}/audit", Permission.READ_AUDIT)
async def audit_page(
    db: Db, actor: Actor, request: HttpRequest, settings: Settings, filters: LogChoice, query: EntryQuery
) -> Html:
    logs = None if actor.project_id else await list_projects(db)
    await reading.open_log(db, filters)
    return await page(
        db,
        request,
        "audit/log.html",
        found=await reading.list_entries(db, settings, query),
        query=query,
        chosen=filters.project,
        logs=logs,
        verbs=sorted(action.verb for action in Action),
    )


@route("GET /p/{project}/audit/export", Permission.READ_AUDIT, records=Action.LOG_EXPORTED)
async def audit_download(db: Db, actor: Actor, settings: Settings, query: ExportQuery) -> Html:
    return await proving.export(db, actor, settings, query)


@route("GET /p/{project}/audit/access", Permission.READ_AUDIT)
async def access_review_page(db: Db, actor: Actor, request: HttpRequest) -> Html:
    return await page(db, request, "audit/access.html", rows=await review_access(db, actor))
