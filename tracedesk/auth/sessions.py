"""Sessions: starting, listing and ending them."""

from datetime import timedelta

from litestar.datastructures import Cookie
from msgspec.structs import replace

from tracedesk.audit.actions import Action
from tracedesk.auth.accounts import record_for_account
from tracedesk.auth.models import Account, Accounts, Session, Sessions
from tracedesk.auth.schemas import SessionOut, SessionPage
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import public_address
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import Id, Time
from tracedesk.platform.settings import Settings

COOKIE = "tracedesk_session"
# For the session `s`, given `lifetimes`. Shortening a limit ends the sessions that are already past it.
IS_LIVE = "s.last_seen_at > now() - %(idle)s AND s.created_at > now() - %(longest)s"

_SESSIONS = Listing(
    "sessions",
    SessionOut,
    "id, created_at, last_seen_at, ip, user_agent, id = %(current)s AS current,"
    " CASE WHEN provider_org_id IS NULL THEN 'password' ELSE 'provider' END AS method",
    "sessions s",
    {"created_at": Time, "id": Id},
    newest_first=True,
)


def lifetimes(settings: Settings) -> dict[str, timedelta]:
    return {
        "idle": timedelta(minutes=settings.session_idle_minutes),
        "longest": timedelta(minutes=settings.session_max_minutes),
    }


def acting_as(actor: Actor, account: Account, provider_org_id: str | None = None) -> Actor:
    return replace(actor, type="account", id=account.id, label=account.email, provider_org_id=provider_org_id)


async def start_session(
    db: Db, actor: Actor, request: HttpRequest, account: Account, provider_org_id: str | None = None
) -> Cookie:
    """It takes the place of the browser's earlier one. The transaction carries on outside any tenant."""
    method = "provider" if provider_org_id else "password"
    await record_for_account(db, acting_as(actor, account, provider_org_id), Action.SIGNED_IN, account, method=method)
    await db.execute(
        f"DELETE FROM sessions s WHERE token_hash = %(earlier)s OR account_id = %(id)s AND NOT ({IS_LIVE})",
        earlier=token_hash(request.cookies.get(COOKIE, "")),
        id=account.id,
        **lifetimes(request.app.state.settings),
    )
    token = new_token()
    session = Session(
        token_hash=token_hash(token),
        account_id=account.id,
        provider_org_id=provider_org_id,
        ip=actor.ip,
        user_agent=actor.user_agent,
    )
    await (await db.repository(Sessions)).add(session)
    return private_cookie(request, COOKIE, token, request.app.state.settings.session_max_minutes * 60)


async def list_sessions(db: Db, actor: Actor, settings: Settings, query: PageQuery) -> SessionPage:
    where = _within_reach(actor)
    where = Where(*where.conditions, IS_LIVE, **where.params, **lifetimes(settings), current=actor.session_id)
    rows, paging = await _SESSIONS.page(db, where, query)
    return SessionPage(sessions=rows, **paging)


async def end_session(db: Db, actor: Actor, session_id: str | None) -> None:
    if not await _end(db, actor, "id = {}", session_id):
        raise NotFound(f"there is no session {session_id}")


async def end_other_sessions(db: Db, actor: Actor) -> None:
    await _end(db, actor, "id <> {}", actor.session_id)


def private_cookie(request: HttpRequest, name: str, value: str, seconds: int) -> Cookie:
    secure = public_address(request).startswith("https:")
    return Cookie(key=name, value=value, max_age=seconds, httponly=True, samesite="lax", secure=secure)


async def _end(db: Db, actor: Actor, condition: str, session_id: str | None) -> bool:
    where = _within_reach(actor)
    where.add(condition, session_id)
    if not await db.execute(f"DELETE FROM sessions WHERE {where}", **where.params):
        return False
    await record_for_account(db, actor, Action.SIGNED_OUT, await (await db.repository(Accounts)).get(actor.id))
    return True


def _within_reach(actor: Actor) -> Where:
    """A provider's session sees only that provider's others."""
    where = Where("account_id = %(account)s", account=actor.id)
    where.add("provider_org_id = {}", actor.provider_org_id)
    return where
