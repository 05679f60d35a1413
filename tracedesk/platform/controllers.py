from typing import Any

from tracedesk.platform.access import Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http import openapi
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done

route = Routes("Server", prefix="")


@route("GET /health", Permission.PUBLIC)
async def health(db: Db) -> Done:
    """200 once the server can reach its database."""
    return Done(ok=await db.value("SELECT true FROM installation"))


@route("GET /api/v1/openapi.json", Permission.PUBLIC)
async def get_openapi(request: HttpRequest) -> dict[str, Any]:
    """This document."""
    return openapi.document(request.app.state.endpoints)
