"""What a load balancer and Prometheus ask."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import psycopg
from litestar import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily

from tracedesk.auth.tokens import is_the_token
from tracedesk.platform.access import Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import respond
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done
from tracedesk.platform.sealing import require_current_key
from tracedesk.platform.settings import Settings

route = Routes("Server", prefix="")

_DATABASE_SECONDS = 3  # so that a scrape gets the counters even when the database is what is stuck
_SINCE = "greatest(extract(epoch FROM now() - min({})), 0)::float8"
_GAUGES = {
    "audit_unsealed_seconds": (
        "Age of the oldest unsealed entry.",
        f"{_SINCE.format('at')} FROM audit_inbox",
    ),
    "jobs_overdue_seconds": ("How late the latest background job is.", f"{_SINCE.format('due_at')} FROM jobs"),
    "mail_waiting": ("Messages not yet sent.", "count(*) FROM outbox"),
    "webhook_deliveries_waiting": (
        "Still owed.",
        "count(*) FROM webhook_deliveries WHERE due_at IS NOT NULL",
    ),
}


@route("GET /health", Permission.PUBLIC)
async def health(db: Db) -> Done:
    """Readiness: 200 while the server can use its database, and 503 otherwise."""
    await require_current_key(db)
    return Done(ok=True)


@route("GET /health/live", Permission.PUBLIC)
async def liveness() -> Done:
    """Liveness: 200 while the server answers at all, with or without its database."""
    return Done(ok=True)


@route("GET /metrics", Permission.PUBLIC)
async def metrics(db: Db, request: HttpRequest, settings: Settings) -> Response[Any]:
    """In Prometheus's text format, for the bearer of `TRACEDESK_METRICS_TOKEN`."""
    if not is_the_token(request.headers.get("authorization", "").partition(" ")[2], settings.metrics_token):
        raise Unauthenticated("send the server's TRACEDESK_METRICS_TOKEN as `Authorization: Bearer …`")
    found, is_up = list(request.app.state.tallies.metrics()), False
    with suppress(psycopg.OperationalError, TimeoutError):
        async with asyncio.timeout(_DATABASE_SECONDS):
            for name, (meaning, sql) in _GAUGES.items():
                found.append(GaugeMetricFamily(f"tracedesk_{name}", meaning, await db.value(f"SELECT {sql}")))
        is_up = True
    await db.close()
    found.append(GaugeMetricFamily("tracedesk_database_up", "Whether the database answers.", is_up))
    return respond(generate_latest(SimpleNamespace(collect=lambda: found)), CONTENT_TYPE_PLAIN_0_0_4)
