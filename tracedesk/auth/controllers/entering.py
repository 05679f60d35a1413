from tracedesk.audit.actions import ONLY_A_LINK, Action
from tracedesk.auth import accounts, invitations, proving, recovering, sessions, setting_up, signing_up
from tracedesk.auth.guard import signed_in_person
from tracedesk.auth.schemas import (
    Address,
    Credentials,
    Founding,
    InvitationPreview,
    Me,
    NewPassword,
    SetUp,
    SetUpResult,
    Token,
)
from tracedesk.auth.sso import flow
from tracedesk.auth.sso.schemas import Start, Started
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done
from tracedesk.platform.settings import Settings
from tracedesk.tenants.schemas import ProjectOut

route = Routes("Signing in", "/api/v1/auth")


@route(
    "POST /setup",
    Permission.PUBLIC,
    status=201,
    records=(Action.ORG_CREATED, Action.PROJECT_CREATED, Action.MEMBER_ADDED, Action.KEY_CREATED, Action.SIGNED_IN),
)
async def set_up(db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: SetUp) -> Reply[SetUpResult]:
    """Redeem the set-up link: the operator's account, an organisation, a project and its first key."""
    account, project, key = await setting_up.set_up(db, actor, settings.secret_key, body)
    cookie = await sessions.start_session(db, actor, request, account)
    me = await accounts.describe(db, account.id)
    return Reply(SetUpResult(account=me, project=ProjectOut(id=project.id, name=project.name), key=key), 201, [cookie])


@route("POST /login", Permission.PUBLIC, records=(Action.SIGNED_IN, Action.SIGN_IN_FAILED))
async def sign_in(db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: Credentials) -> Reply[Me]:
    """Sign in, for a session cookie. With two-factor on and no `code`, it is a 401 `CODE_REQUIRED`."""
    account = await proving.prove(db, actor, settings, body.email, body)
    cookie = await sessions.start_session(db, actor, request, account)
    return Reply(await accounts.describe(db, account.id), cookies=[cookie])


@route("POST /sso", Permission.PUBLIC, unrecorded="its callback is recorded")
async def begin_single_sign_on(db: Db, actor: Actor, request: HttpRequest, body: Start) -> Reply[Started]:
    """Begin signing in through an organisation's provider. Send the browser to the `url`."""
    url, cookie = await flow.begin(db, await signed_in_person(request) or actor, request, body)
    return Reply(Started(url), cookies=[cookie])


@route("POST /invitation", Permission.PUBLIC, unrecorded="it only reads")
async def preview_invitation(db: Db, body: Token) -> InvitationPreview:
    """What an invitation offers, without redeeming it."""
    return await invitations.preview(db, body.token)


@route("POST /forgot", Permission.PUBLIC, status=202, unrecorded=ONLY_A_LINK)
async def ask_for_reset(db: Db, actor: Actor, settings: Settings, body: Address) -> Done:
    """Mail a link for choosing a new password. The answer is the same whether or not the account exists."""
    await recovering.mail_reset_link(db, actor, settings, body.email.lower())
    return Done(ok=True)


@route("POST /reset", Permission.PUBLIC, records=Action.PASSWORD_RESET)
async def reset_password(db: Db, actor: Actor, body: NewPassword) -> Done:
    """Redeem a mailed or an operator's link for a new password. Every session of the account ends."""
    await recovering.reset_password(db, actor, body)
    return Done(ok=True)


@route("POST /signup", Permission.PUBLIC, status=202, unrecorded=ONLY_A_LINK)
async def ask_to_sign_up(db: Db, actor: Actor, settings: Settings, body: Address) -> Done:
    """Where sign-up is open, mail a link that finishes it."""
    await signing_up.mail_sign_up_link(db, actor, settings, body.email.lower())
    return Done(ok=True)


@route(
    "POST /signup/finish",
    Permission.PUBLIC,
    status=201,
    records=(Action.ORG_CREATED, Action.PROJECT_CREATED, Action.MEMBER_ADDED, Action.SIGNED_IN),
)
async def sign_up(db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: Founding) -> Reply[Me]:
    """Redeem a sign-up link: an account, and an organisation on the free plan with one project."""
    account = await signing_up.sign_up(db, actor, settings, body)
    cookie = await sessions.start_session(db, actor, request, account)
    return Reply(await accounts.describe(db, account.id), 201, [cookie])
