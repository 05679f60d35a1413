"""The operator's console."""

from tracedesk.operating import surveying
from tracedesk.operating.schemas import OrganisationSearch, Search
from tracedesk.platform.access import Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id
from tracedesk.tenants.plans import Plan
from tracedesk.ui.rendering import Html, page

route = Routes("Pages", "/admin", pages=True)


@route("GET /", Permission.OPERATE)
async def organisations_page(db: Db, request: HttpRequest, query: OrganisationSearch) -> Html:
    found = await surveying.list_organisations(db, query)
    return await page(db, request, "console/organisations.html", found=found, query=query, plans=list(Plan))


@route("GET /orgs/{org}", Permission.OPERATE)
async def organisation_page(db: Db, request: HttpRequest, org: Id) -> Html:
    await db.enter(org)
    detail = await surveying.describe_organisation(db)
    return await page(db, request, "console/organisation.html", org=detail, plans=list(Plan))


@route("GET /accounts", Permission.OPERATE)
async def accounts_page(db: Db, request: HttpRequest, query: Search) -> Html:
    return await page(db, request, "console/accounts.html", found=await surveying.list_accounts(db, query), query=query)
