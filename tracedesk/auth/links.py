"""Single-use links for an address. All but `recovery`, which the operator hands over, go by mail."""

from datetime import timedelta
from typing import Literal

from msgspec import Struct

from tracedesk.auth import throttling
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.mailing import Mail, queue_mail
from tracedesk.platform.schemas import new_id
from tracedesk.platform.settings import Settings

Purpose = Literal["sign-up", "confirm", "reset", "recovery"]

LIFETIME_HOURS: dict[Purpose, int] = {"sign-up": 24, "confirm": 24, "reset": 1, "recovery": 24}
_PAGES: dict[Purpose, str] = {"sign-up": "welcome", "confirm": "confirm", "reset": "reset", "recovery": "reset"}
_MAILS: dict[Purpose, tuple[str, str]] = {
    "sign-up": ("Finish signing up for Tracedesk", "To create your account, open this link:"),
    "confirm": ("Confirm your address for Tracedesk", "To confirm your address, open this link while signed in:"),
    "reset": (
        "Choose a new Tracedesk password",
        "This address has an account. To choose a new password, open this link:",
    ),
}
_INSERT = """
INSERT INTO account_links (id, token_hash, purpose, email, expires_at)
VALUES (%(id)s, %(hash)s, %(purpose)s, %(email)s, now() + %(lifetime)s)
"""
_OPEN = "token_hash = %(hash)s AND purpose = ANY(%(purposes)s) AND expires_at > now()"


class Link(Struct):
    purpose: Purpose
    email: str


async def make(db: Db, address: str, purpose: Purpose, email: str) -> str:
    token, lifetime = new_token(), timedelta(hours=LIFETIME_HOURS[purpose])
    await db.execute("DELETE FROM account_links WHERE expires_at < now()")
    await db.execute(_INSERT, id=new_id(), hash=token_hash(token), purpose=purpose, email=email, lifetime=lifetime)
    return f"{address}/{_PAGES[purpose]}#token={token}"


async def charge_for_mail(db: Db, actor: Actor, settings: Settings, email: str) -> None:
    """Before looking the address up, so that the answer is the same whether or not it has an account."""
    if not settings.smtp_url:
        raise Conflict("this server sends no mail; ask its operator for a link", code="NO_MAIL")
    network = throttling.network_of(actor)
    await throttling.charge(db, (throttling.MAILS_TO_ADDRESS, email), (throttling.MAILS_FROM_NETWORK, network))


async def mail(db: Db, settings: Settings, purpose: Purpose, email: str) -> None:
    subject, opening = _MAILS[purpose]
    link = await make(db, settings.address, purpose, email)
    closing = f"It works once, within {LIFETIME_HOURS[purpose]} h. If you did not ask for it, ignore this mail."
    await queue_mail(db, Mail(email, subject, f"{opening}\n\n{link}\n\n{closing}\n"))


async def find(db: Db, token: str, *purposes: Purpose, spend: bool = False) -> Link:
    sql = f"SELECT purpose, email FROM account_links WHERE {_OPEN}"
    if spend:
        sql = f"DELETE FROM account_links WHERE {_OPEN} RETURNING purpose, email"
    link = await db.first(Link, sql, hash=token_hash(token), purposes=list(purposes))
    if link is None:
        raise Invalid("this link has expired or been used; ask for a new one")
    return link


async def cancel(db: Db, email: str, *purposes: Purpose) -> None:
    sql = "DELETE FROM account_links WHERE email = %(email)s AND purpose = ANY(%(purposes)s)"
    await db.execute(sql, email=email, purposes=list(purposes))
