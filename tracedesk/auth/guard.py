"""The one guard: who is calling, then their role or scope, then the plan."""

import re
from typing import Any, cast

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from msgspec.structs import replace

from tracedesk.auth import credentials
from tracedesk.auth.credentials import Tenant
from tracedesk.auth.sessions import COOKIE
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Database
from tracedesk.platform.errors import Forbidden, Invalid, NotFound, Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Endpoint, public_address, request_origin
from tracedesk.tenants.plans import require_feature

PROJECT_HEADER = "X-Tracedesk-Project"

_NEEDS_NO_TENANT = (Permission.PUBLIC, Permission.OWN_ACCOUNT, Permission.OWN_CREDENTIALS, Permission.OPERATE)


async def guard(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """It runs before the body is read, so a stranger cannot make the server hold one."""
    endpoint: Endpoint | None = handler.opt.get("endpoint")
    if endpoint is not None:  # Litestar's own answer to OPTIONS has none
        connection.scope["user"] = await _admit(cast(HttpRequest, connection), endpoint)


async def _admit(request: HttpRequest, endpoint: Endpoint) -> Actor:
    if Permission.PUBLIC in endpoint.needs:
        if request.method != "GET" and "origin" in request.headers:
            _require_own_origin(request)
        return credentials.anonymous(request)
    in_tenant = endpoint.needs[0] not in _NEEDS_NO_TENANT
    tenant = _named_tenant(request) if in_tenant else Tenant()
    actor = await _authenticate(request, endpoint, tenant)
    if in_tenant:
        _require_belonging(actor, tenant)
    for permission in endpoint.needs:
        actor.require(permission)
    if endpoint.feature:
        require_feature(actor.plan, endpoint.feature)
    return replace(actor, type="operator") if Permission.OPERATE in endpoint.needs else actor


async def _authenticate(request: HttpRequest, endpoint: Endpoint, tenant: Tenant) -> Actor:
    if "authorization" in request.headers and not endpoint.is_page:
        if Permission.OPERATE in endpoint.needs and (operator := credentials.as_operator(request)):
            return operator
        database: Database = request.app.state.database
        return await database.run(lambda db: credentials.as_key(db, request), atomic=False)
    if person := await signed_in_person(request, tenant):
        return person
    raise Unauthenticated("sign in, or send a key as `Authorization: Bearer td-sk-…`")


async def signed_in_person(request: HttpRequest, tenant: Tenant | None = None) -> Actor | None:
    """Public routes ask for this themselves, and only when it matters to them."""
    if COOKIE not in request.cookies:
        return None
    database: Database = request.app.state.database
    person = await database.run(lambda db: credentials.as_person(db, request, tenant or Tenant()), atomic=False)
    if person and request.method != "GET":
        _require_own_origin(request)
    return person


def _named_tenant(request: HttpRequest) -> Tenant:
    org = request.path_params.get("org")
    named = org or request.path_params.get("project") or request.headers.get(PROJECT_HEADER)
    if named is None:
        return Tenant()
    if not re.fullmatch("[0-9a-fA-F]{32}", named):
        raise Invalid(f"the id of {'an organisation' if org else 'a project'} must be 32 hex characters")
    return Tenant(org_id=named.lower()) if org else Tenant(project_id=named.lower())


def _require_belonging(actor: Actor, tenant: Tenant) -> None:
    if tenant.project_id and tenant.project_id != actor.project_id:
        raise NotFound(f"there is no project {tenant.project_id}")
    if tenant.org_id and tenant.org_id != actor.org_id:
        raise NotFound(f"there is no organisation {tenant.org_id}")
    if tenant.org_id and actor.type == "key":
        raise Forbidden("a key reaches only its own project; sign in instead", code="INSUFFICIENT_SCOPE")
    if actor.org_id is None:
        # Another site cannot send this header, which is what makes `GET …/next` safe with a cookie.
        raise Invalid(f"a signed-in call must name its project in the {PROJECT_HEADER} header")


def _require_own_origin(request: HttpRequest) -> None:
    if request.headers.get("origin") not in (public_address(request), request_origin(request)):
        raise Forbidden(
            f"a write from a browser must carry this server's Origin, {public_address(request)} "
            "(behind a proxy, set TRACEDESK_URL)"
        )
