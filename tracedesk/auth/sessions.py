"""Signing in and out."""

from datetime import timedelta

from litestar.datastructures import Cookie
from msgspec.structs import replace

from tracedesk.audit.actions import Action
from tracedesk.auth.accounts import find_by_email, record_for_account
from tracedesk.auth.models import Account, Accounts, Session, Sessions
from tracedesk.auth.passwords import password_matches
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import public_address
from tracedesk.platform.models import now

COOKIE = "tracedesk_session"
SESSION_LIFETIME = timedelta(days=30)


async def check_password(db: Db, actor: Actor, email: str, password: str) -> Account:
    """Commits what came before it. A wrong address, a wrong password and a disabled account get one answer."""
    account = await find_by_email(db, email)
    await db.commit()
    matches = await password_matches(account.password_hash if account else None, password)
    if account and matches and not account.disabled:
        return account
    if account:
        await record_for_account(db, actor, Action.SIGN_IN_FAILED, account)
        await db.commit()
    raise Unauthenticated("the email address or the password is wrong")


def acting_as(actor: Actor, account: Account) -> Actor:
    return replace(actor, type="account", id=account.id, label=account.email)


async def start_session(db: Db, actor: Actor, account: Account) -> str:
    """Returns the cookie's value."""
    await record_for_account(db, acting_as(actor, account), Action.SIGNED_IN, account)
    await db.execute("DELETE FROM sessions WHERE account_id = %(id)s AND expires_at <= now()", id=account.id)
    token = new_token()
    session = Session(token_hash=token_hash(token), account_id=account.id, expires_at=now() + SESSION_LIFETIME)
    await (await db.repository(Sessions)).add(session)
    return token


async def end_session(db: Db, actor: Actor) -> None:
    if await db.execute("DELETE FROM sessions WHERE id = %(id)s", id=actor.session_id):
        account = await (await db.repository(Accounts)).get(actor.id)
        await record_for_account(db, actor, Action.SIGNED_OUT, account)


def session_cookie(request: HttpRequest, token: str) -> Cookie:
    """An empty token clears it."""
    return Cookie(
        key=COOKIE,
        value=token,
        max_age=int(SESSION_LIFETIME.total_seconds()) if token else 0,
        httponly=True,
        samesite="lax",
        secure=public_address(request).startswith("https:"),
    )
