from typing import Any

from tracedesk.platform.access import Permission
from tracedesk.platform.http import openapi
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes

route = Routes("Server", prefix="")


@route("GET /api/v1/openapi.json", Permission.PUBLIC)
async def get_openapi(request: HttpRequest) -> dict[str, Any]:
    """This document."""
    return openapi.document(request.app.state.endpoints)
