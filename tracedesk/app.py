"""Builds the Litestar application. This is the only module that knows every server package."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from litestar import Litestar, Response
from litestar.datastructures import State

from tracedesk.audit import controllers as audit
from tracedesk.audit import sealing
from tracedesk.audit.webhooks import controllers as webhooks
from tracedesk.audit.webhooks.delivering import Courier
from tracedesk.auth.controllers import access, account, entering, organisation
from tracedesk.auth.guard import guard
from tracedesk.datasets import controllers as datasets
from tracedesk.insights import controllers as insights
from tracedesk.operating import controllers as operating
from tracedesk.operating import monitoring
from tracedesk.platform import background, jobs, mailing
from tracedesk.platform import controllers as server
from tracedesk.platform.database import Database
from tracedesk.platform.http.admission import Gate
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import SPEAKS_OTLP, as_refusal, refuse_in_json
from tracedesk.platform.http.routing import endpoints_of, refuse_undeclared_routes
from tracedesk.platform.settings import Settings
from tracedesk.queues import daily_mail
from tracedesk.queues.controllers import imports, invitations, items, queues
from tracedesk.queues.families import pinned_queues, project_queues
from tracedesk.retention import controllers as retention
from tracedesk.scores import controllers as scores
from tracedesk.sdks import langfuse, openllmetry
from tracedesk.tenants import controllers as tenants
from tracedesk.tenants import plans
from tracedesk.traces import controllers as traces
from tracedesk.traces.otlp import replies as otlp
from tracedesk.ui import pages
from tracedesk.ui.rendering import refuse_in_html

_API = (
    server, monitoring, entering, account, operating, tenants, organisation, access, invitations,
    traces, imports, retention, scores, datasets, queues, items, pinned_queues, project_queues,
    insights, audit, webhooks, langfuse, openllmetry,
)  # fmt: skip
ENDPOINTS = endpoints_of([*(module.route for module in _API), *pages.ROUTES])


def create_app(settings: Settings) -> Litestar:
    """The database must already be migrated."""
    plans.use_file(settings.plans_file)
    database = Database(settings)
    app = Litestar(
        route_handlers=[endpoint.handler() for endpoint in ENDPOINTS],
        guards=[guard],
        exception_handlers={Exception: _refuse},
        state=State({"settings": settings, "database": database, "gate": Gate(), "endpoints": ENDPOINTS}),
        lifespan=[_running],
        response_headers={"Strict-Transport-Security": "max-age=31536000"} if settings.url.startswith("https:") else {},
        openapi_config=None,
        logging_config=None,
    )
    refuse_undeclared_routes(app)
    return app


@asynccontextmanager
async def _running(app: Litestar) -> AsyncIterator[None]:
    database, settings = app.state.database, app.state.settings
    courier = Courier(database, settings)
    chores: dict[str, Callable[[], Awaitable[bool]]] = {
        "Sealing the audit log": partial(sealing.seal_waiting, database, settings),
        "A job": partial(jobs.run_next_step, database, left_to_others=[] if settings.smtp_url else [daily_mail.JOB]),
        "Sending webhooks": courier.start_rounds,
    }
    if settings.smtp_url:
        chores["Mail"] = partial(mailing.deliver_one, database, settings)
    tasks = [asyncio.create_task(background.forever(what, step)) for what, step in chores.items()]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await courier.stop()
        await database.close()


def _refuse(request: HttpRequest, error: Exception) -> Response[Any]:
    """In the form that whoever calls this path can read."""
    refusal, path = as_refusal(request, error), request.scope["path"]
    if path in SPEAKS_OTLP:
        return otlp.refuse(request, refusal)
    if path.startswith(("/api/", "/v1/", "/v2/", "/health", "/metrics")):
        return refuse_in_json(refusal, path)
    return refuse_in_html(request, refusal)
