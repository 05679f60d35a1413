"""Roles, in the transaction's project or, where it has none, in its whole organisation.

An owner's role always belongs to the organisation, whichever project it is set through.
"""

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.models import Account, Accounts, Membership, Memberships
from tracedesk.auth.schemas import Member, MemberPage, MyOrganisation, RoleChange
from tracedesk.auth.seats import require_seat
from tracedesk.auth.tokens import token_hash
from tracedesk.platform.access import Actor, Role, leading_role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.tenants.organising import locked_organisation
from tracedesk.tenants.standing import set_suspended

_HERE = "m.org_id = %(org)s AND (m.project_id IS NULL OR m.project_id = coalesce(%(project)s, m.project_id))"
# The roles of the account `a`. The statement needs `%(org)s`.
ROLES_HERE = f"ARRAY(SELECT m.role FROM roles m WHERE m.account_id = a.id AND {_HERE})"

_OWNERS = """
SELECT a.id FROM roles m JOIN accounts a ON a.id = m.account_id
WHERE m.org_id = %(org)s AND m.role = 'owner' AND (NOT a.disabled OR a.id = %(id)s)
"""


class _MemberRow(Struct):
    id: str
    email: str
    name: str | None
    disabled: bool
    two_factor: bool
    roles: list[str]
    until: datetime | None
    audits_organisation: bool
    last_used_at: datetime | None


_COLUMNS = f"""
a.id, a.email, a.name, a.disabled, a.totp_secret IS NOT NULL AS two_factor, {ROLES_HERE} AS roles,
(SELECT max(m.until) FROM roles m WHERE m.account_id = a.id AND {_HERE} HAVING every(m.until IS NOT NULL)) AS until,
EXISTS (SELECT FROM roles m WHERE m.account_id = a.id AND m.org_id = %(org)s AND m.project_id IS NULL
        AND m.role = 'auditor') AS audits_organisation,
(SELECT max(m.last_used_at) FROM roles m WHERE m.account_id = a.id AND {_HERE}) AS last_used_at
"""
_MEMBERS = Listing("members", _MemberRow, _COLUMNS, "accounts a", {"email": str})


async def list_members(db: Db, query: PageQuery) -> MemberPage:
    where = Where(f"a.id IN (SELECT m.account_id FROM roles m WHERE {_HERE})", org=db.org_id)
    rows, paging = await _MEMBERS.page(db, where, query)
    members = [
        Member(role=role, **{field: value for field, value in asdict(row).items() if field != "roles"})
        for row in rows
        if (role := leading_role(row.roles))
    ]
    return MemberPage(members=members, **paging)


async def admit(db: Db, actor: Actor, account: Account, grant: RoleChange) -> None:
    """Give a newcomer or an invited account its role. This never demotes anyone."""
    org_id, project_id = db.org_id, db.project_id
    await db.enter(None)  # the organisation cannot see the account yet
    sql = "UPDATE accounts SET known_to = known_to || %(org)s::uuid WHERE id = %(id)s AND %(org)s <> ALL(known_to)"
    await db.execute(sql, id=account.id, org=org_id)
    await db.enter(org_id, project_id)
    await locked_organisation(db)
    sql = "INSERT INTO past_members (org_id, email_hash) VALUES (%(org)s, %(hash)s) ON CONFLICT DO NOTHING"
    await db.execute(sql, org=org_id, hash=token_hash(account.email))
    held = _exactly_here(db, await _memberships(db, account.id))
    if held is None or leading_role([held.role, grant.role]) == grant.role:
        await _set_role(db, actor, account, held, grant)


async def was_ever_a_member(db: Db, email: str) -> bool:
    sql = "SELECT true FROM past_members WHERE org_id = %(org)s AND email_hash = %(hash)s"
    return bool(await db.value(sql, org=db.org_id, hash=token_hash(email)))


async def change_role(db: Db, actor: Actor, account_id: str, grant: RoleChange) -> Member:
    account, reaching = await _locked_member(db, account_id)
    await _set_role(db, actor, account, _exactly_here(db, reaching), grant)
    return Member(account.id, account.email, grant.role, account.name, account.disabled, until=grant.until)


async def remove_member(db: Db, actor: Actor, account_id: str) -> None:
    """Ends every role that lets them in here."""
    account, reaching = await _locked_member(db, account_id)
    org_id, project_id = db.org_id, db.project_id
    for held in reaching:
        await _withdraw(db, account, held)
        await db.enter(org_id, held.project_id)
        await record(db, actor, Action.MEMBER_REMOVED, account.id, account.email, role=held.role)
    await db.enter(org_id, project_id)


async def require_another_owner(db: Db, account_id: str) -> None:
    """One who can sign in. Only a suspended organisation, which nobody can enter, may be left without."""
    org = await locked_organisation(db)
    owners = await db.column(_OWNERS, org=org.id, id=account_id)
    if owners == [account_id] and not org.suspended:
        raise Conflict(f"{org.name} would be left without an owner; make someone else an owner first")


async def leave(db: Db, actor: Actor, org: MyOrganisation) -> None:
    """Whoever took back an account never chose its organisations, so leaving one that it alone owns suspends it."""
    await db.enter(org.id)
    await locked_organisation(db)
    if org.inherited and await db.column(_OWNERS, org=org.id, id=actor.id) == [actor.id]:
        await set_suspended(db, actor, True)
    await remove_member(db, actor, str(actor.id))


async def keep_inherited(db: Db, actor: Actor, org: MyOrganisation) -> None:
    await db.enter(org.id)
    sql = "UPDATE memberships SET inherited = false WHERE org_id = %(org)s AND account_id = %(id)s AND inherited"
    if await db.execute(sql, org=org.id, id=actor.id):
        await record(db, actor, Action.MEMBERSHIP_KEPT, actor.id, actor.label)


async def _set_role(db: Db, actor: Actor, account: Account, held: Membership | None, grant: RoleChange) -> None:
    if held and (held.role, held.until) == (grant.role, grant.until):
        return
    await require_seat(db, account.email, grant.role)
    if held:
        await _withdraw(db, account, held)
    project_id = None if grant.role == Role.OWNER else db.project_id
    if grant.role == Role.OWNER:  # it takes the place of every other role in the organisation
        sql = "DELETE FROM memberships WHERE org_id = %(org)s AND account_id = %(id)s"
        await db.execute(sql, org=db.org_id, id=account.id)
    after: dict[str, Any] = {"role": grant.role, "until": grant.until}
    membership = Membership(account_id=account.id, org_id=db.org_id, project_id=project_id, **after)
    await (await db.repository(Memberships)).add(membership)
    details = {"before": {"role": held.role, "until": held.until}, "after": after} if held else after
    org_wide = project_id is None or (held is not None and held.project_id is None)
    action = Action.MEMBER_UPDATED if held else Action.MEMBER_ADDED
    await record(db, actor, action, account.id, account.email, org_wide=org_wide, **details)


async def _withdraw(db: Db, account: Account, held: Membership) -> None:
    """Open invitations for them or by them go too: either would be a way back in."""
    if held.role == Role.OWNER:
        await require_another_owner(db, account.id)
    await db.execute(
        "DELETE FROM invitations WHERE org_id = %(org)s AND (invited_by = %(id)s OR email = %(email)s"
        " AND (project_id IS NULL OR project_id = coalesce(%(within)s::uuid, project_id) OR role = 'owner'))",
        org=db.org_id,
        id=account.id,
        email=account.email,
        within=held.project_id and db.project_id,
    )
    await db.execute("DELETE FROM memberships WHERE id = %(id)s", id=held.id)


async def _memberships(db: Db, account_id: str) -> list[Membership]:
    held = await (await db.repository(Memberships)).get_many(org_id=db.org_id, account_id=account_id)
    return [one for one in held if db.project_id is None or one.project_id in (None, db.project_id)]


def _exactly_here(db: Db, reaching: list[Membership]) -> Membership | None:
    return next((one for one in reaching if one.role == Role.OWNER or one.project_id == db.project_id), None)


async def _locked_member(db: Db, account_id: str) -> tuple[Account, list[Membership]]:
    await locked_organisation(db)
    reaching = await _memberships(db, account_id)
    if not reaching:
        raise NotFound(f"the account {account_id} is not a member here")
    return await (await db.repository(Accounts)).get(account_id), reaching
