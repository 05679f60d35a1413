"""Roles in a project. An owner's role belongs to the organisation, whichever project it is set through."""

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.models import Account, Accounts, Membership, Memberships
from tracedesk.auth.schemas import Member, MemberPage
from tracedesk.platform.access import Actor, Role, leading_role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.tenants.organising import locked_organisation
from tracedesk.tenants.plans import require_room

# The roles of the account `a` in the transaction's project.
ROLES_HERE = """
ARRAY(SELECT m.role FROM memberships m JOIN projects p ON p.org_id = m.org_id AND p.id = %(project)s
      WHERE m.account_id = a.id AND (m.project_id IS NULL OR m.project_id = p.id))
"""

_TAKES_A_SEAT = [Role.OWNER, Role.EDITOR, Role.VIEWER]


class _MemberRow(Struct):
    id: str
    email: str
    name: str | None
    disabled: bool
    roles: list[str]


_MEMBERS = Listing(
    "members", _MemberRow, f"a.id, a.email, a.name, a.disabled, {ROLES_HERE} AS roles", "accounts a", {"email": str}
)


async def list_members(db: Db, query: PageQuery, account_ids: list[str] | None = None) -> MemberPage:
    where = Where()
    where.add(
        "a.id IN (SELECT account_id FROM memberships"
        " WHERE org_id = {} AND (project_id IS NULL OR project_id = %(project)s))",
        db.org_id,
    )
    where.add("a.id = ANY({}::uuid[])", account_ids)
    rows, paging = await _MEMBERS.page(db, where, query)
    members = [
        Member(id=row.id, email=row.email, name=row.name, disabled=row.disabled, role=role)
        for row in rows
        if (role := leading_role(row.roles))
    ]
    return MemberPage(members=members, **paging)


async def admit(db: Db, actor: Actor, account: Account, role: Role) -> None:
    """Give an invited account its role. An invitation never demotes an owner."""
    await locked_organisation(db)
    held = await _membership(db, account.id)
    if held is None or held.role != Role.OWNER:
        await _set_role(db, actor, account, held, role)


async def change_role(db: Db, actor: Actor, account_id: str, role: Role) -> Member:
    account, held = await _locked_member(db, account_id)
    await _set_role(db, actor, account, held, role)
    return Member(id=account.id, email=account.email, name=account.name, disabled=account.disabled, role=role)


async def remove_member(db: Db, actor: Actor, account_id: str) -> None:
    account, held = await _locked_member(db, account_id)
    await _withdraw(db, account, held)
    org_wide = held.project_id is None
    await record(db, actor, Action.MEMBER_REMOVED, account.id, account.email, org_wide=org_wide, role=held.role)


async def require_another_owner(db: Db, account_id: str) -> None:
    org = await locked_organisation(db)
    owners = await db.column("SELECT account_id FROM memberships WHERE org_id = %(org)s AND role = 'owner'", org=org.id)
    if owners == [account_id]:
        raise Conflict(f"{org.name} would be left without an owner; make someone else an owner first")


async def require_seat(db: Db, email: str, role: Role) -> None:
    """An open invitation holds a seat, so that whoever follows a link is not turned away."""
    if role not in _TAKES_A_SEAT:
        return
    org = await locked_organisation(db)
    seated = await db.column(
        "SELECT a.email FROM memberships m JOIN accounts a ON a.id = m.account_id"
        " WHERE m.org_id = %(org)s AND m.role = ANY(%(roles)s)"
        " UNION SELECT email FROM invitations WHERE org_id = %(org)s AND role = ANY(%(roles)s) AND expires_at > now()",
        org=org.id,
        roles=[role.value for role in _TAKES_A_SEAT],
    )
    if email not in seated:
        require_room(org.plan, "members", len(seated))


async def _set_role(db: Db, actor: Actor, account: Account, held: Membership | None, role: Role) -> None:
    if held and held.role == role:
        return
    await require_seat(db, account.email, role)
    if held:
        await _withdraw(db, account, held)
    project_id = None if role == Role.OWNER else db.project_id
    if role == Role.OWNER:  # it takes the place of every other role in the organisation
        sql = "DELETE FROM memberships WHERE org_id = %(org)s AND account_id = %(id)s"
        await db.execute(sql, org=db.org_id, id=account.id)
    membership = Membership(account_id=account.id, org_id=db.org_id, project_id=project_id, role=role)
    await (await db.repository(Memberships)).add(membership)
    org_wide = project_id is None or (held is not None and held.project_id is None)
    if held:
        change = {"before": {"role": held.role}, "after": {"role": role}}
        await record(db, actor, Action.MEMBER_UPDATED, account.id, account.email, org_wide=org_wide, **change)
    else:
        await record(db, actor, Action.MEMBER_ADDED, account.id, account.email, org_wide=org_wide, role=role)


async def _withdraw(db: Db, account: Account, held: Membership) -> None:
    """Open invitations for them or by them go too: either would be a way back in."""
    if held.role == Role.OWNER:
        await require_another_owner(db, account.id)
    await db.execute(
        "DELETE FROM invitations WHERE org_id = %(org)s AND (invited_by = %(id)s"
        " OR email = %(email)s AND (project_id = %(project)s OR role = 'owner' OR %(org_wide)s))",
        org=db.org_id,
        id=account.id,
        email=account.email,
        org_wide=held.project_id is None,
    )
    await db.execute("DELETE FROM memberships WHERE id = %(id)s", id=held.id)


async def _membership(db: Db, account_id: str) -> Membership | None:
    held = await (await db.repository(Memberships)).get_many(org_id=db.org_id, account_id=account_id)
    return next((one for one in held if one.role == Role.OWNER or one.project_id == db.project_id), None)


async def _locked_member(db: Db, account_id: str) -> tuple[Account, Membership]:
    await locked_organisation(db)
    held = await _membership(db, account_id)
    if held is None:
        raise NotFound(f"the account {account_id} is not a member here")
    return await (await db.repository(Accounts)).get(account_id), held


async def make_known(db: Db, account: Account, org_id: str) -> None:
    """Let an organisation see an account that is about to join it."""
    await db.execute(
        "UPDATE accounts SET known_to = known_to || %(org)s::uuid WHERE id = %(id)s AND %(org)s <> ALL(known_to)",
        id=account.id,
        org=org_id,
    )
