"""From a provider's word to an account. People are known by issuer and subject; an address proves nothing."""

from dataclasses import dataclass
from typing import Any

import msgspec

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth import accounts, invitations, members
from tracedesk.auth.models import Account, Identities, Identity, Invitation, Provider
from tracedesk.auth.schemas import DisplayName, Email, RoleChange
from tracedesk.auth.sessions import acting_as
from tracedesk.platform.access import Actor, Role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Forbidden, Invalid, Refusal
from tracedesk.platform.jsontext import storable

MAX_SUBJECT = 255

_NO_ROLE = "you have no role in this organisation; ask one of its owners for an invitation"


@dataclass(frozen=True)
class Arrival:
    provider: Provider
    claims: dict[str, Any]
    invitation: Invitation | None
    connecting: bool


async def admit(db: Db, actor: Actor, arrival: Arrival) -> Account:
    """Returns the account, locked, once it is sure to have a role in the provider's organisation."""
    org_id, email = arrival.provider.org_id, str(arrival.claims.get("email") or "someone")[:254]
    try:
        return await _admit(db, actor, arrival)
    except Refusal:
        await db.close()
        await db.enter(org_id)
        await record(db, actor, Action.SIGN_IN_FAILED, None, storable(email), method="provider")
        await db.commit()
        raise


async def _admit(db: Db, actor: Actor, arrival: Arrival) -> Account:
    provider, subject = arrival.provider, str(arrival.claims["sub"])
    if not 0 < len(subject) <= MAX_SUBJECT:
        raise Invalid(f"the provider's `sub` must be 1 to {MAX_SUBJECT} characters")
    await db.take_turns(f"identity {provider.org_id} {subject}")
    identity = await _identity(db, provider, subject)
    account = await _account(db, actor, arrival, identity)
    if account.disabled:
        raise Forbidden("this account is disabled")
    person = acting_as(actor, account, provider.org_id)

    await db.enter(provider.org_id)
    is_new = identity is None and not await members.was_ever_a_member(db, account.email)
    if arrival.invitation:
        if arrival.invitation.email != account.email:
            raise Forbidden(f"this invitation is for {arrival.invitation.email}, and you are {account.email}")
        await invitations.redeem(db, person, arrival.invitation, account)
    elif is_new and provider.default_role:
        sql = "SELECT true FROM invitations WHERE org_id = %(org)s AND email = %(email)s AND expires_at > now()"
        if await db.value(sql, org=provider.org_id, email=account.email):  # its role may be narrower than the default
            raise Forbidden("you have been invited to this organisation; begin from the invitation's link")
        for project_id in await _default_projects(db, provider):
            await db.enter(provider.org_id, project_id)
            await members.admit(db, person, account, RoleChange(Role(provider.default_role)))
    sql = "SELECT true FROM roles WHERE org_id = %(org)s AND account_id = %(id)s"
    if not await db.value(sql, org=provider.org_id, id=account.id):
        raise Forbidden(_NO_ROLE)

    if identity is None or identity.account_id is None:
        identity = identity or Identity(org_id=provider.org_id, issuer=provider.issuer, subject=subject)
        identity.account_id = account.id
        await (await db.repository(Identities)).add(identity)
        await record(db, person, Action.PROVIDER_LINKED, account.id, account.email, org_wide=True)
    return account


async def _identity(db: Db, provider: Provider, subject: str) -> Identity | None:
    identities = await db.repository(Identities)
    return await identities.get_one_or_none(org_id=provider.org_id, issuer=provider.issuer, subject=subject)


async def _account(db: Db, actor: Actor, arrival: Arrival, identity: Identity | None) -> Account:
    if identity and identity.account_id:
        if arrival.connecting and identity.account_id != actor.id:
            raise Conflict("that identity at the provider already belongs to another account")
        account = await accounts.locked_account(db, identity.account_id)
        # It may have been taken back while this waited for the lock.
        if await db.value("SELECT account_id FROM identities WHERE id = %(id)s", id=identity.id) != account.id:
            raise Forbidden(_NO_ROLE)
        return account
    if arrival.connecting:
        return await accounts.locked_own_account(db, actor)
    if not (arrival.invitation or arrival.provider.default_role):
        raise Forbidden(f"{_NO_ROLE}. If you have a role, sign in with your password and connect the provider")
    email = arrival.invitation.email if arrival.invitation else _claim(arrival, "email", Email)
    if email is None or (not arrival.invitation and arrival.claims.get("email_verified") in (False, "false")):
        raise Forbidden("the provider gave no verified email address for you")
    if await accounts.find_by_email(db, email):
        raise Conflict(f"{email} already has an account; sign in with its password, then connect the provider")
    return await accounts.create_account(db, email, None, _claim(arrival, "name", DisplayName), email_confirmed=False)


def _claim(arrival: Arrival, name: str, expected: Any) -> str | None:
    try:
        return str(msgspec.convert(arrival.claims.get(name), expected))
    except msgspec.ValidationError:
        return None


async def _default_projects(db: Db, provider: Provider) -> list[str]:
    sql = "SELECT id FROM projects WHERE org_id = %(org)s AND deleted_at IS NULL ORDER BY id"
    own = await db.column(sql, org=provider.org_id)
    return [id for id in own if id in provider.default_projects or not provider.default_projects]
