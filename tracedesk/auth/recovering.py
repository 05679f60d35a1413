"""Getting back into an account, and taking one back from whoever made it under your address."""

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, codes, links, throttling
from tracedesk.auth.models import Account
from tracedesk.auth.passwords import hash_password
from tracedesk.auth.schemas import NewPassword
from tracedesk.auth.sessions import acting_as
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, Invalid
from tracedesk.platform.settings import Settings


async def mail_reset_link(db: Db, actor: Actor, settings: Settings, email: str) -> None:
    await links.charge_for_mail(db, actor, settings, email)
    if await accounts.find_by_email(db, email):
        await links.mail(db, settings, "reset", email)


async def make_recovery_link(db: Db, operator: Actor, address: str, account_id: str) -> str:
    account = await accounts.locked_account(db, account_id)
    await accounts.record_for_account(db, operator, Action.RECOVERY_OFFERED, account)
    return await links.make(db, address, "recovery", account.email)


async def reset_password(db: Db, actor: Actor, reset: NewPassword) -> None:
    """It ends every session. Taking an account back also ends every other way in, since a squatter may have
    set those up; but mail alone never turns off the second factor of an address that was already confirmed."""
    await links.find(db, reset.token, "reset", "recovery")
    await db.commit()
    password_hash = await hash_password(reset.password)
    link = await links.find(db, reset.token, "reset", "recovery", spend=True)
    found = await accounts.find_by_email(db, link.email)
    if found is None:
        raise Invalid("this link's account has been deleted")
    account = await accounts.locked_account(db, found.id)

    taken_back = link.purpose == "recovery" or not account.email_confirmed
    if taken_back:
        codes.turn_off(account)
        await db.execute("UPDATE identities SET account_id = NULL WHERE account_id = %(id)s", id=account.id)
        await db.execute("DELETE FROM invitations WHERE invited_by = %(id)s", id=account.id)
        await throttling.forgive(db, (throttling.CODES_FOR_ACCOUNT, account.id))
    if not account.email_confirmed:
        await db.execute("UPDATE memberships SET inherited = true WHERE account_id = %(id)s", id=account.id)
    account.password_hash, account.email_confirmed = password_hash, True
    await db.execute("DELETE FROM sessions WHERE account_id = %(id)s", id=account.id)
    await links.cancel(db, account.email, "reset", "recovery", "confirm")
    await throttling.forgive(db, *throttling.password_charges(actor, account.email)[:2])
    method = "operator" if link.purpose == "recovery" else "mail"
    holder = acting_as(actor, account)
    await accounts.record_for_account(db, holder, Action.PASSWORD_RESET, account, method=method, taken_back=taken_back)


async def mail_confirmation_link(db: Db, actor: Actor, settings: Settings) -> None:
    # Counted apart from reset links, so that a squatter cannot use up the holder's.
    await links.charge_for_mail(db, actor, settings, f"confirm {actor.label}")
    await links.mail(db, settings, "confirm", actor.label)


async def confirm_by_link(db: Db, actor: Actor, token: str) -> None:
    """Only when signed in to that account: a holder who merely clicked would be confirming a squatter."""
    account = await accounts.locked_own_account(db, actor)
    if (await links.find(db, token, "confirm", spend=True)).email != account.email:
        raise Forbidden("this link is for another account; sign in to that one")
    await confirm_email(db, actor, account)


async def confirm_email(db: Db, actor: Actor, account: Account) -> None:
    if not account.email_confirmed:
        account.email_confirmed = True
        await accounts.record_for_account(db, actor, Action.EMAIL_CONFIRMED, account)
