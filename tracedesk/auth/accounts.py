"""Accounts. They belong to no tenant, so these functions run outside any."""

from typing import Any

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.members import require_another_owner
from tracedesk.auth.models import Account, Accounts
from tracedesk.auth.schemas import Me, MyOrganisation, MyProject
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor, leading_role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound

_MY_PROJECTS = """
SELECT p.id, p.name, p.is_sample, o.id AS org_id, o.name AS org_name, array_agg(m.role) AS roles
FROM memberships m
JOIN organisations o ON o.id = m.org_id
JOIN projects p ON p.org_id = o.id AND (m.project_id IS NULL OR m.project_id = p.id)
WHERE m.account_id = %(account)s
GROUP BY p.id, o.id ORDER BY o.name, o.id, p.is_sample, p.name, p.id
"""

_MY_ORGANISATIONS = """
SELECT o.id, o.name, o.plan, min(m.role) FILTER (WHERE m.project_id IS NULL) AS role
FROM memberships m JOIN organisations o ON o.id = m.org_id
WHERE m.account_id = %(account)s GROUP BY o.id ORDER BY o.name, o.id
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


async def create_account(
    db: Db, email: str, password_hash: str, name: str | None, *, is_operator: bool = False
) -> Account:
    await db.take_turns(f"email {email.lower()}")
    if await find_by_email(db, email):
        raise Conflict(f"{email} already has an account")
    account = Account(email=email.lower(), name=_tidy(name), password_hash=password_hash, is_operator=is_operator)
    return await (await db.repository(Accounts)).add(account)


async def describe(db: Db, account_id: str | None) -> Me:
    await db.enter(None)
    account = await (await db.repository(Accounts)).get(account_id)
    projects = [
        MyProject(id=p.id, name=p.name, role=role, org_id=p.org_id, org_name=p.org_name, is_sample=p.is_sample)
        for p in await db.all(_ProjectRow, _MY_PROJECTS, account=account.id)
        if (role := leading_role(p.roles))
    ]
    return Me(
        id=account.id,
        email=account.email,
        name=account.name,
        is_operator=account.is_operator,
        projects=projects,
        organisations=await db.all(MyOrganisation, _MY_ORGANISATIONS, account=account.id),
    )


async def rename(db: Db, actor: Actor, name: str | None) -> None:
    account = await locked_account(db, actor.id)
    before, after = {"name": account.name}, {"name": _tidy(name)}
    if before != after:
        account.name = after["name"]
        await record_for_account(db, actor, Action.ACCOUNT_UPDATED, account, before=before, after=after)


async def set_disabled(db: Db, actor: Actor, account_id: str, disabled: bool) -> Account:
    account = await locked_account(db, account_id)
    if account.disabled != disabled:
        if account.id == actor.account_id:
            raise Conflict("you cannot disable your own account")
        account.disabled = disabled
        await db.execute("DELETE FROM sessions WHERE account_id = %(id)s", id=account.id)
        await record_for_account(db, actor, Action.ACCOUNT_DISABLED if disabled else Action.ACCOUNT_ENABLED, account)
    return account


async def delete_account(db: Db, actor: Actor, account_id: str | None, confirm: str | None) -> confirming.Deletion:
    """Its reviews and scores stay, under "a deleted account"."""
    account = await locked_account(db, account_id)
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
    await db.execute("DELETE FROM accounts WHERE id = %(id)s", id=account.id)
    return confirming.deleted(**counts)


async def record_for_account(db: Db, actor: Actor, action: Action, account: Account, **details: Any) -> None:
    """Into the log of each organisation that it belongs to. The transaction carries on outside them all."""
    await db.enter(None)
    for org_id in await _organisations_of(db, account):
        await db.enter(org_id)
        await record(db, actor, action, account.id, account.email, **details)
    await db.enter(None)


async def _organisations_of(db: Db, account: Account) -> list[str]:
    sql = "SELECT DISTINCT org_id FROM memberships WHERE account_id = %(id)s ORDER BY org_id"
    return await db.column(sql, id=account.id)


def _tidy(name: str | None) -> str | None:
    return (name or "").strip() or None
