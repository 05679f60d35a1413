from msgspec import UNSET

from tracedesk.audit.actions import ONLY_A_LINK, Action
from tracedesk.auth import accounts, members, recovering, securing, sessions
from tracedesk.auth.schemas import (
    Me,
    MyOrganisation,
    PasswordChange,
    ProfileChange,
    Proof,
    RecoveryCodes,
    SessionPage,
    Token,
    TwoFactorEnrolment,
    TwoFactorOffer,
)
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id
from tracedesk.platform.settings import Settings

route = Routes("Account", "/api/v1/auth")


@route("GET /me", Permission.OWN_ACCOUNT)
async def get_me(db: Db, actor: Actor) -> Me:
    """The signed-in account, with its projects and roles."""
    return await accounts.describe(db, actor.id, actor.provider_org_id)


@route("PATCH /me", Permission.OWN_ACCOUNT, records=Action.ACCOUNT_UPDATED)
async def update_me(db: Db, actor: Actor, body: ProfileChange) -> Me:
    """Change one's display name. An empty or null name clears it."""
    if body.name is not UNSET:
        await accounts.rename(db, actor, body.name)
    return await accounts.describe(db, actor.id, actor.provider_org_id)


@route("DELETE /me", Permission.OWN_ACCOUNT, records=Action.ACCOUNT_DELETED)
async def delete_me(db: Db, actor: Actor, settings: Settings, query: ConfirmQuery, body: Proof) -> Deletion:
    """Delete one's own account. A dry run until confirmed by its email address, with its password."""
    return await securing.delete_own_account(db, actor, settings, body, query.confirm)


@route("DELETE /me/orgs/{id}", Permission.OWN_CREDENTIALS, records=Action.MEMBER_REMOVED)
async def leave_organisation(db: Db, actor: Actor, id: Id) -> Done:
    """Give up every role in an organisation."""
    await members.leave(db, actor, await _own_organisation(db, actor, id))
    return Done(ok=True)


@route("POST /me/orgs/{id}/keep", Permission.OWN_CREDENTIALS, records=Action.MEMBERSHIP_KEPT)
async def keep_organisation(db: Db, actor: Actor, id: Id) -> Done:
    """After taking an account back, say that an organisation which came with it is one's own."""
    await members.keep_inherited(db, actor, await _own_organisation(db, actor, id))
    return Done(ok=True)


async def _own_organisation(db: Db, actor: Actor, org_id: str) -> MyOrganisation:
    for org in (await accounts.describe(db, actor.id)).organisations:
        if org.id == org_id:
            return org
    raise NotFound(f"there is no organisation {org_id}")


@route("PUT /password", Permission.OWN_CREDENTIALS, records=Action.PASSWORD_CHANGED)
async def change_password(db: Db, actor: Actor, settings: Settings, body: PasswordChange) -> Done:
    """Change one's password. Other sessions end."""
    await securing.change_password(db, actor, settings, body)
    return Done(ok=True)


@route("POST /email/confirmation", Permission.OWN_CREDENTIALS, status=202, unrecorded=ONLY_A_LINK)
async def ask_to_confirm_email(db: Db, actor: Actor, settings: Settings) -> Done:
    """Mail a link that confirms one's address."""
    await recovering.mail_confirmation_link(db, actor, settings)
    return Done(ok=True)


@route("POST /email/confirm", Permission.OWN_CREDENTIALS, records=Action.EMAIL_CONFIRMED)
async def confirm_email(db: Db, actor: Actor, body: Token) -> Done:
    """Redeem that link."""
    await recovering.confirm_by_link(db, actor, body.token)
    return Done(ok=True)


@route("POST /two-factor/offer", Permission.OWN_CREDENTIALS, unrecorded="nothing changes until the offer is confirmed")
async def offer_two_factor(db: Db, actor: Actor, settings: Settings, body: Proof) -> TwoFactorOffer:
    """Get a secret for an authenticator app."""
    return await securing.offer_two_factor(db, actor, settings, body)


@route("PUT /two-factor", Permission.OWN_CREDENTIALS, records=Action.TWO_FACTOR_ENABLED)
async def enable_two_factor(db: Db, actor: Actor, settings: Settings, body: TwoFactorEnrolment) -> RecoveryCodes:
    """Turn two-factor sign-in on, for recovery codes that are shown this once. Other sessions end."""
    return await securing.enable_two_factor(db, actor, settings, body)


@route("POST /two-factor/recovery-codes", Permission.OWN_CREDENTIALS, records=Action.RECOVERY_CODES_RENEWED)
async def renew_recovery_codes(db: Db, actor: Actor, settings: Settings, body: Proof) -> RecoveryCodes:
    """Replace the recovery codes."""
    return await securing.renew_recovery_codes(db, actor, settings, body)


@route("DELETE /two-factor", Permission.OWN_CREDENTIALS, records=Action.TWO_FACTOR_DISABLED)
async def disable_two_factor(db: Db, actor: Actor, settings: Settings, body: Proof) -> Done:
    """Turn two-factor sign-in off."""
    await securing.disable_two_factor(db, actor, settings, body)
    return Done(ok=True)


@route("GET /sessions", Permission.OWN_ACCOUNT)
async def list_sessions(db: Db, actor: Actor, settings: Settings, query: PageQuery) -> SessionPage:
    """One's own sessions, newest first."""
    return await sessions.list_sessions(db, actor, settings, query)


@route("DELETE /sessions", Permission.OWN_ACCOUNT, records=Action.SIGNED_OUT)
async def end_other_sessions(db: Db, actor: Actor) -> Done:
    """Sign out everywhere else."""
    await sessions.end_other_sessions(db, actor)
    return Done(ok=True)


@route("DELETE /sessions/{id}", Permission.OWN_ACCOUNT, records=Action.SIGNED_OUT)
async def end_session(db: Db, actor: Actor, id: Id) -> Done:
    """Sign one session out."""
    await sessions.end_session(db, actor, id)
    return Done(ok=True)


@route("POST /logout", Permission.OWN_ACCOUNT, records=Action.SIGNED_OUT)
async def sign_out(db: Db, actor: Actor, request: HttpRequest) -> Reply[Done]:
    """End this session."""
    await sessions.end_session(db, actor, actor.session_id)
    return Reply(Done(ok=True), cookies=[sessions.private_cookie(request, sessions.COOKIE, "", 0)])
