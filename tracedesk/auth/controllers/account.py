from msgspec import UNSET

from tracedesk.auth import accounts, sessions, setting_up
from tracedesk.auth.schemas import Credentials, Me, ProfileChange, SetUp, SetUpResult
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done
from tracedesk.platform.settings import Settings
from tracedesk.tenants.schemas import ProjectOut

route = Routes("Account")


@route("POST /auth/setup", Permission.PUBLIC, status=201)
async def set_up(db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: SetUp) -> Reply[SetUpResult]:
    """Redeem the set-up link: the operator's account, an organisation, a project and its first key."""
    account, project, key = await setting_up.set_up(db, actor, settings.secret_key, body)
    cookie = sessions.session_cookie(request, await sessions.start_session(db, actor, account))
    me = await accounts.describe(db, account.id)
    return Reply(SetUpResult(account=me, project=ProjectOut(id=project.id, name=project.name), key=key), 201, [cookie])


@route("POST /auth/login", Permission.PUBLIC)
async def sign_in(db: Db, actor: Actor, request: HttpRequest, body: Credentials) -> Reply[Me]:
    """Sign in, for a session cookie."""
    account = await sessions.check_password(db, actor, body.email, body.password)
    cookie = sessions.session_cookie(request, await sessions.start_session(db, actor, account))
    return Reply(await accounts.describe(db, account.id), cookies=[cookie])


@route("POST /auth/logout", Permission.OWN_ACCOUNT)
async def sign_out(db: Db, actor: Actor, request: HttpRequest) -> Reply[Done]:
    """End this session."""
    await sessions.end_session(db, actor)
    return Reply(Done(ok=True), cookies=[sessions.session_cookie(request, "")])


@route("GET /auth/me", Permission.OWN_ACCOUNT)
async def get_me(db: Db, actor: Actor) -> Me:
    """The signed-in account, with its projects and roles."""
    return await accounts.describe(db, actor.id)


@route("PATCH /auth/me", Permission.OWN_ACCOUNT)
async def update_me(db: Db, actor: Actor, body: ProfileChange) -> Me:
    """Change one's display name. An empty or null name clears it."""
    if body.name is not UNSET:
        await accounts.rename(db, actor, body.name)
    return await accounts.describe(db, actor.id)
