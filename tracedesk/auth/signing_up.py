"""Open sign-up. The password is chosen only after the mailed link is followed, so nobody can choose it for you."""

from tracedesk.auth import accounts, links
from tracedesk.auth.models import Account
from tracedesk.auth.passwords import hash_password
from tracedesk.auth.schemas import Founding
from tracedesk.auth.sessions import acting_as
from tracedesk.auth.setting_up import settle_founder, setup_token
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden
from tracedesk.platform.settings import Settings
from tracedesk.tenants import organising
from tracedesk.tenants.models import Project
from tracedesk.tenants.plans import Plan

MAX_OWNED_ORGANISATIONS = 5

_OWNED = """
SELECT o.suspended FROM roles m JOIN organisations o ON o.id = m.org_id
WHERE m.account_id = %(id)s AND m.role = 'owner'
"""


async def is_open(db: Db, settings: Settings) -> bool:
    """Not before the server is set up: a stranger's account would end the operator's set-up link."""
    return settings.open_signup and await setup_token(db, settings.secret_key) is None


async def mail_sign_up_link(db: Db, actor: Actor, settings: Settings, email: str) -> None:
    await _require_open(db, settings)
    await links.charge_for_mail(db, actor, settings, email)
    await links.mail(db, settings, "reset" if await accounts.find_by_email(db, email) else "sign-up", email)


async def sign_up(db: Db, actor: Actor, settings: Settings, form: Founding) -> Account:
    await _require_open(db, settings)
    await links.find(db, form.token, "sign-up")
    await db.commit()
    password_hash = await hash_password(form.password)
    link = await links.find(db, form.token, "sign-up", spend=True)
    account = await accounts.create_account(db, link.email, password_hash, form.name, email_confirmed=True)
    await _found(db, acting_as(actor, account), account, form.organisation, form.project)
    return account


async def found_another(db: Db, actor: Actor, settings: Settings, organisation: str, project: str) -> Project:
    """For someone who has an account already."""
    await _require_open(db, settings)
    account = await accounts.locked_own_account(db, actor)
    if not account.email_confirmed:
        raise Forbidden("confirm your email address first")
    suspensions = await db.column(_OWNED, id=account.id)
    if len(suspensions) >= MAX_OWNED_ORGANISATIONS or any(suspensions):
        limit = f"{MAX_OWNED_ORGANISATIONS} organisations, or a suspended one"
        raise Forbidden(f"you already own {limit}; ask this server's operator for another")
    return await _found(db, actor, account, organisation, project)


async def _found(db: Db, actor: Actor, account: Account, organisation: str, project: str) -> Project:
    await organising.create_organisation(db, actor, organisation, Plan.FREE)
    return await settle_founder(db, actor, account, project)


async def _require_open(db: Db, settings: Settings) -> None:
    if not await is_open(db, settings):
        raise Forbidden("sign-up is not open on this server; ask for an invitation", code="SIGN_UP_CLOSED")
