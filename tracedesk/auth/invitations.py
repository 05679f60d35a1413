"""Single-use links that give a role to whoever redeems them. A matching address never does."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import or_

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth import accounts, members, throttling
from tracedesk.auth.models import Account, Invitation, Invitations
from tracedesk.auth.passwords import hash_password
from tracedesk.auth.proving import prove
from tracedesk.auth.recovering import confirm_email
from tracedesk.auth.schemas import Acceptance, InvitationOut, InvitationPage, InvitationPreview, Invitee, RoleChange
from tracedesk.auth.seats import require_seat
from tracedesk.auth.sessions import acting_as
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor, Role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, NotFound, Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import public_address
from tracedesk.platform.mailing import Mail, queue_mail
from tracedesk.platform.models import now
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import Id
from tracedesk.platform.settings import Settings
from tracedesk.tenants.organising import current_organisation, locked_organisation
from tracedesk.tenants.standing import refuse_suspended

LIFETIME = timedelta(days=7)

_SPENT = "this invitation has expired, been used or been withdrawn; ask for a new one"
_HERE = "org_id = %(org)s AND (project_id IS NULL OR project_id = coalesce(%(project)s, project_id))"
_COLUMNS = "id, email, role, project_id, until, expires_at, mailed_token_hash IS NOT NULL AS mailed"
_OPEN = Listing("invitations", InvitationOut, _COLUMNS, "invitations", {"id": Id}, newest_first=True)
_PREVIEW = """
SELECT i.email, i.role, i.org_id, o.name AS organisation, p.name AS project,
       coalesce('/p/' || replace(p.id::text, '-', ''), '/account') AS home,
       EXISTS (SELECT FROM accounts WHERE email = i.email) AS has_account,
       EXISTS (SELECT FROM providers WHERE org_id = o.id) AS single_sign_on
FROM invitations i JOIN organisations o ON o.id = i.org_id LEFT JOIN projects p ON p.id = i.project_id
WHERE i.id = %(id)s
"""


async def invite(
    db: Db, actor: Actor, request: HttpRequest, invitee: Invitee, queue_ids: Sequence[str] = ()
) -> InvitationOut:
    """Into the transaction's project, or its whole organisation if it has none."""
    if db.project_id is None and invitee.role not in (Role.OWNER, Role.AUDITOR):
        raise Invalid("only an owner or an auditor belongs to a whole organisation; invite the others to a project")
    email, token = invitee.email.lower(), new_token()
    await locked_organisation(db)
    if actor.type != "operator":  # who may be rescuing a full organisation
        await require_seat(db, email, invitee.role)
    invitation = Invitation(
        token_hash=token_hash(token),
        mailed_token_hash=await _mail(db, request.app.state.settings, email, invitee.role),
        org_id=db.org_id,
        project_id=db.project_id,
        email=email,
        role=invitee.role,
        until=invitee.until,
        queue_ids=list(queue_ids),
        invited_by=actor.account_id,
        expires_at=min(now() + LIFETIME, invitee.until or now() + LIFETIME),
    )
    await (await db.repository(Invitations)).add(invitation)
    queues = [f"aq_{id}" for id in queue_ids] or None
    await record(
        db, actor, Action.MEMBER_INVITED, invitation.id, email, role=invitee.role, queues=queues, until=invitee.until
    )
    [shown] = await db.all(InvitationOut, f"SELECT {_COLUMNS} FROM invitations WHERE id = %(id)s", id=invitation.id)
    shown.invite_url = _link(public_address(request), token)
    return shown


async def list_invitations(db: Db, query: PageQuery) -> InvitationPage:
    rows, paging = await _OPEN.page(db, Where(_HERE, "expires_at > now()", org=db.org_id), query)
    return InvitationPage(invitations=rows, **paging)


async def withdraw(db: Db, actor: Actor, invitation_id: str) -> None:
    await locked_organisation(db)
    sql = f"DELETE FROM invitations WHERE {_HERE} AND id = %(id)s RETURNING {_COLUMNS}"
    gone = await db.first(InvitationOut, sql, org=db.org_id, id=invitation_id)
    if gone is None:
        raise NotFound(f"there is no invitation {invitation_id}")
    await db.enter(db.org_id, gone.project_id)
    await record(db, actor, Action.INVITATION_WITHDRAWN, gone.id, gone.email, role=gone.role)


async def open_invitation(db: Db, token: str) -> Invitation:
    either = or_(Invitation.token_hash == token_hash(token), Invitation.mailed_token_hash == token_hash(token))
    invitation = await (await db.repository(Invitations)).get_one_or_none(either)
    if invitation is None or invitation.expires_at <= now():
        raise Invalid(_SPENT)
    return invitation


async def preview(db: Db, token: str) -> InvitationPreview:
    found = await db.first(InvitationPreview, _PREVIEW, id=(await open_invitation(db, token)).id)
    if found is None:
        raise Invalid(_SPENT)
    return found


async def holder_of(
    db: Db, actor: Actor, settings: Settings, invitation: Invitation, acceptance: Acceptance
) -> Account:
    """The account that redeems it: a new one, the signed-in `actor`'s, or one whose password is given."""
    came_by_mail = invitation.mailed_token_hash == token_hash(acceptance.token)
    account = await accounts.find_by_email(db, invitation.email)
    if account is None:
        await db.commit()
        password_hash = await hash_password(acceptance.password)
        return await accounts.create_account(
            db, invitation.email, password_hash, acceptance.name, email_confirmed=came_by_mail
        )
    if account.id == actor.account_id and actor.provider_org_id == invitation.org_id:
        return account
    if account.id == actor.account_id and actor.provider_org_id is None:
        account = await accounts.locked_own_account(db, actor)
    elif acceptance.password is None:
        raise Unauthenticated(f"{account.email} already has an account; give its password, or sign in first")
    else:
        account = await prove(db, actor, settings, account.email, acceptance)
    if came_by_mail:
        await confirm_email(db, acting_as(actor, account), account)
    return account


async def redeem(db: Db, actor: Actor, invitation: Invitation, account: Account) -> None:
    """The transaction carries on inside the invitation's tenant."""
    await db.enter(invitation.org_id, invitation.project_id)
    refuse_suspended((await locked_organisation(db)).suspended)
    if not await db.value("SELECT expires_at > clock_timestamp() FROM invitations WHERE id = %(id)s", id=invitation.id):
        raise Invalid(_SPENT)
    await members.admit(db, actor, account, RoleChange(Role(invitation.role), invitation.until))
    await db.execute("DELETE FROM invitations WHERE id = %(id)s", id=invitation.id)


async def _mail(db: Db, settings: Settings, email: str, role: Role) -> bytes | None:
    """Returns the hash of the mailed token; None if nothing was sent, and the link must be passed on by hand."""
    if not settings.smtp_url or await throttling.seconds_to_wait(db, throttling.INVITATION_MAILS, str(db.org_id)):
        return None
    token, name = new_token(), (await current_organisation(db)).name
    text = (
        f'You are invited to Tracedesk, as {role} in the organisation "{name}". To accept, open this link:\n\n'
        f"{_link(settings.address, token)}\n\nIt works once, within {LIFETIME.days} days.\n"
    )
    await queue_mail(db, Mail(email, f'Your invitation to "{name}" on Tracedesk', text))
    return token_hash(token)


def _link(address: str, token: str) -> str:
    # After `#`, the token reaches neither a proxy's log nor a Referer header.
    return f"{address}/join#token={token}"
