"""Accounts. They belong to no tenant, so these functions run outside any."""

from typing import Any

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.members import require_another_owner
from tracedesk.auth.models import Account, Accounts
from tracedesk.auth.schemas import Me, MyOrganisation, MyProject
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor, Permission, leading_role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound, Unauthenticated

_MY_PROJECTS = """
SELECT p.id, p.name, p.is_sample, o.id AS org_id, o.name AS org_name, array_agg(m.role) AS roles
FROM roles m
JOIN organisations o ON o.id = m.org_id
JOIN projects p ON p.org_id = o.id AND p.deleted_at IS NULL AND (m.project_id IS NULL OR m.project_id = p.id)
WHERE m.account_id = %(account)s AND o.id = coalesce(%(only)s::uuid, o.id)
GROUP BY p.id, o.id ORDER BY o.name, o.id, p.is_sample, p.name, p.id
"""

_MY_ORGANISATIONS = """
SELECT o.id, o.name, o.plan, min(m.role) FILTER (WHERE m.project_id IS NULL) AS role,
       bool_or(m.inherited) AS inherited
FROM roles m JOIN organisations o ON o.id = m.org_id
WHERE m.account_id = %(account)s AND o.id = coalesce(%(only)s::uuid, o.id) GROUP BY o.id ORDER BY o.name, o.id
"""


class _ProjectRow(Struct):
    id: str
    name: str
    is_sample: bool
    org_id: str
    org_name: str
    roles: list[str]


async def find_by_email(db: Db, email: str) -> Account | None:
    return await (await db.repository(Accounts)).get_one_or_none(email=email.lower())


async def locked_account(db: Db, account_id: str | None) -> Account:
    await db.take_turns(f"account {account_id}")
    account = await (await db.repository(Accounts)).get_one_or_none(id=account_id)
    if account is None:
        raise NotFound(f"there is no account {account_id}")
    return account


async def locked_own_account(db: Db, actor: Actor) -> Account:
    """For changing it. A provider's session may do so only while the account is nothing but that provider's."""
    account = await locked_account(db, actor.id)
    # The account may have been taken back since the guard let this request in.
    if not await db.value("SELECT true FROM sessions WHERE id = %(id)s", id=actor.session_id):
        raise Unauthenticated("this session has ended; sign in again")
    if account.password_hash or account.known_to != [actor.provider_org_id]:
        actor.require(Permission.OWN_CREDENTIALS)
    return account


async def create_account(
    db: Db, email: str, password_hash: str | None, name: str | None, *, email_confirmed: bool
) -> Account:
    await db.take_turns(f"email {email.lower()}")
    if await find_by_email(db, email):
        raise Conflict(f"{email} already has an account")
    account = Account(
        email=email.lower(), name=_tidy(name), password_hash=password_hash, email_confirmed=email_confirmed
    )
    return await (await db.repository(Accounts)).add(account)


async def describe(db: Db, account_id: str | None, only_org: str | None = None) -> Me:
    """`only_org` is for a provider's session, which must not learn of the others."""
    await db.enter(None)
    account = await (await db.repository(Accounts)).get(account_id)
    projects = [
        MyProject(id=p.id, name=p.name, role=role, org_id=p.org_id, org_name=p.org_name, is_sample=p.is_sample)
        for p in await db.all(_ProjectRow, _MY_PROJECTS, account=account.id, only=only_org)
        if (role := leading_role(p.roles))
    ]
    return Me(
        id=account.id,
        email=account.email,
        name=account.name,
        email_confirmed=account.email_confirmed,
        two_factor=account.totp_secret is not None,
        is_operator=account.is_operator and only_org is None,
        daily_mail=account.daily_mail_zone is not None,
        projects=projects,
        organisations=await db.all(MyOrganisation, _MY_ORGANISATIONS, account=account.id, only=only_org),
    )


async def rename(db: Db, actor: Actor, name: str | None) -> None:
    account = await locked_own_account(db, actor)
    before, after = {"name": account.name}, {"name": _tidy(name)}
    if before != after:
        account.name = after["name"]
        await record_for_account(db, actor, Action.ACCOUNT_UPDATED, account, before=before, after=after)


async def set_disabled(db: Db, actor: Actor, account_id: str, disabled: bool) -> Account:
    account = await locked_account(db, account_id)
    if account.disabled != disabled:
        if account.id == actor.id:
            raise Conflict("you cannot disable your own account")
        account.disabled = disabled
        await db.execute("DELETE FROM invitations WHERE invited_by = %(id)s", id=account.id)
        await db.execute("DELETE FROM sessions WHERE account_id = %(id)s", id=account.id)
        await record_for_account(db, actor, Action.ACCOUNT_DISABLED if disabled else Action.ACCOUNT_ENABLED, account)
    return account


async def delete_account(db: Db, actor: Actor, account_id: str | None, confirm: str | None) -> confirming.Deletion:
    """Its reviews and scores stay, under "a deleted account"."""
    account = await locked_account(db, account_id)
    if account.is_operator and account.id == actor.id:
        raise Conflict("the operator's account cannot delete itself")
    for org_id in await _organisations_of(db, account):
        await db.enter(org_id)
        await require_another_owner(db, account.id)
    await db.enter(None)
    counts = {"accounts": 1} | {
        table: await db.value(f"SELECT count(*) FROM {table} WHERE account_id = %(id)s", id=account.id)
        for table in ("memberships", "sessions")
    }
    if not confirming.is_confirmed(confirm and confirm.lower(), account.email):
        return confirming.dry_run(account.email, **counts)
    await record_for_account(db, actor, Action.ACCOUNT_DELETED, account)
    await db.execute("DELETE FROM account_links WHERE email = %(email)s", email=account.email)
    await db.execute("DELETE FROM accounts WHERE id = %(id)s", id=account.id)
    return confirming.deleted(**counts)


async def record_for_account(db: Db, actor: Actor, action: Action, account: Account, **details: Any) -> None:
    """Into the log of each organisation that it belongs to. The transaction carries on outside them all."""
    await db.enter(None)
    for org_id in [actor.provider_org_id] if actor.provider_org_id else await _organisations_of(db, account):
        await db.enter(org_id)
        await record(db, actor, action, account.id, account.email, **details)
    await db.enter(None)


async def _organisations_of(db: Db, account: Account) -> list[str]:
    sql = "SELECT DISTINCT org_id FROM roles WHERE account_id = %(id)s ORDER BY org_id"
    return await db.column(sql, id=account.id)


def _tidy(name: str | None) -> str | None:
    return (name or "").strip() or None
