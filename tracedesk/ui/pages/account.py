from datetime import datetime

from msgspec import Struct

from tracedesk.auth import sessions, signing_up
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Input
from tracedesk.platform.settings import Settings
from tracedesk.retention.tenants import RESTORABLE_FOR
from tracedesk.ui.rendering import Html, page

route = Routes("Pages", "/account", pages=True)

_PROVIDERS = """
SELECT p.org_id FROM providers p WHERE p.org_id IN (SELECT org_id FROM roles WHERE account_id = %(id)s)
AND %(connected)s = EXISTS (
    SELECT FROM identities WHERE account_id = %(id)s AND (org_id, issuer) = (p.org_id, p.issuer))
"""
_RESTORABLE = """
SELECT id, org_id, name, deleted_at + %(span)s AS until FROM projects WHERE deleted_at + %(span)s > now()
AND org_id IN (SELECT org_id FROM roles WHERE account_id = %(id)s AND role = 'owner') ORDER BY name
"""


class _Restorable(Struct):
    id: str
    org_id: str
    name: str
    until: datetime


class Prompt(Input):
    required: bool = False


@route("GET /", Permission.OWN_ACCOUNT)
async def account_page(db: Db, actor: Actor, request: HttpRequest, settings: Settings, query: Prompt) -> Html:
    return await page(
        db,
        request,
        "account.html",
        two_factor_required=query.required,
        sessions=(await sessions.list_sessions(db, actor, settings, PageQuery())).sessions,
        connected=await db.column(_PROVIDERS, id=actor.id, connected=True),
        connectable=await db.column(_PROVIDERS, id=actor.id, connected=False),
        restorable=await db.all(_Restorable, _RESTORABLE, id=actor.id, span=RESTORABLE_FOR),
        can_found=await signing_up.is_open(db, settings),
    )
