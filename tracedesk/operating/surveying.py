"""Listing organisations and accounts."""

from msgspec.structs import asdict

from tracedesk.auth import usage
from tracedesk.auth.schemas import Member
from tracedesk.operating.schemas import (
    AccountPage,
    AccountRow,
    OrganisationDetail,
    OrganisationPage,
    OrganisationRow,
    OrganisationSearch,
    Search,
)
from tracedesk.platform.database import Db
from tracedesk.platform.paging import Listing, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Id
from tracedesk.tenants import metering
from tracedesk.tenants.models import PLAN_IN_FORCE
from tracedesk.tenants.organising import current_organisation


class _StoredRow(OrganisationRow, kw_only=True):
    plan_in_force: str


_ORGANISATION_COLUMNS = f"""
o.id, o.name, o.plan, o.requested_plan, o.suspended, o.require_two_factor, o.created_at,
{PLAN_IN_FORCE} AS plan_in_force, {metering.TRACES_THIS_MONTH} AS traces_this_month,
(SELECT count(*) FROM projects WHERE org_id = o.id AND deleted_at IS NULL) AS projects,
(SELECT count(DISTINCT account_id) FROM roles WHERE org_id = o.id) AS people,
ARRAY(SELECT a.email FROM roles m JOIN accounts a ON a.id = m.account_id WHERE m.org_id = o.id AND m.role = 'owner'
      ORDER BY a.email) AS owners
"""
_ORGANISATIONS = Listing("organisations", _StoredRow, _ORGANISATION_COLUMNS, "organisations o", {"o.id": Id}, True)
_ACCOUNT_COLUMNS = """
a.id, a.email, a.name, a.disabled, a.email_confirmed, a.totp_secret IS NOT NULL AS two_factor, a.is_operator,
a.created_at, ARRAY(SELECT name FROM organisations WHERE id IN (SELECT org_id FROM roles WHERE account_id = a.id)
                    ORDER BY name) AS organisations
"""
_ACCOUNTS = Listing("accounts", AccountRow, _ACCOUNT_COLUMNS, "accounts a", {"a.email": str})
_OWNERS = """
SELECT a.id, a.email, a.name, a.disabled, m.role FROM roles m JOIN accounts a ON a.id = m.account_id
WHERE m.org_id = %(org)s AND m.role = 'owner' ORDER BY a.email
"""
# The size on disk, after compression. It is read from each row's header, never from the content.
_STORED_BYTES = f"""{REPLAN}
SELECT (SELECT coalesce(sum(pg_column_size(content) + pg_column_size(context)), 0) FROM observations
        WHERE project_id = %(project)s)
     + (SELECT coalesce(sum(pg_column_size(data)), 0) FROM media WHERE project_id = %(project)s)
"""


async def list_organisations(db: Db, query: OrganisationSearch) -> OrganisationPage:
    where = Where("o.requested_plan IS NOT NULL" if query.requesting else "true")
    where.add("strpos(lower(o.name), lower({})) > 0", query.q)
    rows, paging = await _ORGANISATIONS.page(db, where, query)
    shown = []
    for row in rows:
        fields = asdict(row)
        fields["past_allowance"] = metering.past_allowance(fields.pop("plan_in_force"), row.traces_this_month)
        shown.append(OrganisationRow(**fields))
    return OrganisationPage(organisations=shown, **paging)


async def describe_organisation(db: Db) -> OrganisationDetail:
    org, used = await current_organisation(db), await usage.measure(db)
    owners = await db.all(Member, _OWNERS, org=org.id)
    stored_bytes = 0
    for project in used.by_project:
        await db.enter(org.id, project.id)
        stored_bytes += await db.value(_STORED_BYTES)
    return OrganisationDetail.of(org, usage=used, stored_bytes=stored_bytes, owners=owners)


async def list_accounts(db: Db, query: Search) -> AccountPage:
    where = Where("true")
    where.add("(strpos(a.email, {0}) > 0 OR strpos(lower(a.name), {0}) > 0)", query.q and query.q.lower())
    rows, paging = await _ACCOUNTS.page(db, where, query)
    return AccountPage(accounts=rows, **paging)


async def describe_account(db: Db, account_id: str) -> AccountRow:
    [row] = await db.all(AccountRow, f"SELECT {_ACCOUNT_COLUMNS} FROM accounts a WHERE a.id = %(id)s", id=account_id)
    return row
