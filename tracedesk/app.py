"""Builds the Litestar application. This is the only module that knows every server package."""

from typing import Any

from litestar import Litestar, Response
from litestar.datastructures import State

from tracedesk.auth.controllers import access, account, admin
from tracedesk.auth.guard import guard
from tracedesk.platform import controllers as server
from tracedesk.platform.database import Database
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import as_refusal, refuse_in_json
from tracedesk.platform.http.routing import endpoints_of, refuse_undeclared_routes
from tracedesk.platform.settings import Settings
from tracedesk.queues.controllers import invitations, items, queues
from tracedesk.retention import controllers as retention
from tracedesk.scores import controllers as scores
from tracedesk.tenants import controllers as tenants
from tracedesk.traces import controllers as traces
from tracedesk.traces.otlp import replies as otlp
from tracedesk.ui import pages
from tracedesk.ui.rendering import refuse_in_html

_API = (server, account, admin, tenants, access, invitations, traces, retention, scores, queues, items)
ENDPOINTS = endpoints_of([*(module.route for module in _API), *pages.ROUTES])


def create_app(settings: Settings | None = None) -> Litestar:
    """The database must already be migrated."""
    settings = settings or Settings.from_environment()
    database = Database(settings.database_url)
    app = Litestar(
        route_handlers=[endpoint.handler() for endpoint in ENDPOINTS],
        guards=[guard],
        exception_handlers={Exception: _refuse},
        state=State({"settings": settings, "database": database, "endpoints": ENDPOINTS}),
        on_shutdown=[database.close],
        openapi_config=None,
        logging_config=None,
    )
    refuse_undeclared_routes(app)
    return app


def _refuse(request: HttpRequest, error: Exception) -> Response[Any]:
    """In the form that whoever calls this path can read."""
    refusal, path = as_refusal(request, error), request.scope["path"]
    if path == traces.OTLP_PATH:
        return otlp.refuse(request, refusal)
    if path.startswith(("/api/", "/v1/", "/health")):
        return refuse_in_json(refusal)
    return refuse_in_html(request, refusal)
