"""Single-use links that give a role to whoever redeems them."""

from collections.abc import Sequence
from datetime import timedelta

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth import accounts, members
from tracedesk.auth.models import Account, Invitation, Invitations
from tracedesk.auth.passwords import hash_password
from tracedesk.auth.schemas import Acceptance, InvitationOut
from tracedesk.auth.sessions import acting_as, check_password
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor, Role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, Unauthenticated
from tracedesk.platform.models import now
from tracedesk.tenants.organising import locked_organisation

INVITATION_LIFETIME = timedelta(days=7)
_SPENT = "this invitation has expired, been used or been withdrawn; ask for a new one"


async def invite(
    db: Db, actor: Actor, address: str, email: str, role: Role, queue_ids: Sequence[str] = ()
) -> InvitationOut:
    """Into the transaction's project, or its organisation if it has none. `address` is this server's."""
    await members.require_seat(db, email.lower(), role)
    token = new_token()
    invitation = Invitation(
        token_hash=token_hash(token),
        org_id=db.org_id,
        project_id=db.project_id,
        email=email.lower(),
        role=role,
        queue_ids=list(queue_ids),
        invited_by=actor.account_id if actor.role else None,
        expires_at=now() + INVITATION_LIFETIME,
    )
    await (await db.repository(Invitations)).add(invitation)
    await record(db, actor, Action.MEMBER_INVITED, invitation.id, invitation.email, role=role, queues=queue_ids or None)
    # After `#`, the token reaches neither a proxy's log nor a Referer header.
    return InvitationOut(id=invitation.id, invite_url=f"{address}/join#token={token}", expires_at=invitation.expires_at)


async def open_invitation(db: Db, token: str) -> Invitation:
    invitation = await (await db.repository(Invitations)).get_one_or_none(token_hash=token_hash(token))
    if invitation is None or invitation.expires_at <= now():
        raise Invalid(_SPENT)
    return invitation


async def accept(db: Db, actor: Actor, acceptance: Acceptance) -> tuple[Account, Invitation]:
    """`actor` is the signed-in person, if there is one. The transaction carries on inside the tenant."""
    invitation = await open_invitation(db, acceptance.token)
    account = await _account_for(db, actor, invitation.email, acceptance)
    await members.make_known(db, account, invitation.org_id)
    await db.enter(invitation.org_id, invitation.project_id)
    await locked_organisation(db)
    if not await db.value("SELECT true FROM invitations WHERE id = %(id)s", id=invitation.id):
        raise Invalid(_SPENT)
    await members.admit(db, acting_as(actor, account), account, Role(invitation.role))
    await db.execute("DELETE FROM invitations WHERE id = %(id)s", id=invitation.id)
    return account, invitation


async def _account_for(db: Db, actor: Actor, email: str, acceptance: Acceptance) -> Account:
    account = await accounts.find_by_email(db, email)
    if account is None:
        await db.commit()
        return await accounts.create_account(db, email, await hash_password(acceptance.password), acceptance.name)
    if account.id == actor.account_id:
        return account
    if acceptance.password is None:
        raise Unauthenticated(f"{email} already has an account; give its password, or sign in first")
    return await check_password(db, actor, email, acceptance.password)
