"""What a signed-in person does to their own ways in: the password, and two-factor sign-in."""

import base64
import secrets

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, codes, links, throttling
from tracedesk.auth.models import Account
from tracedesk.auth.passwords import hash_password, require_long_enough
from tracedesk.auth.proving import prove_again
from tracedesk.auth.schemas import PasswordChange, Proof, RecoveryCodes, TwoFactorEnrolment, TwoFactorOffer
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings

ENROLMENT_SECONDS = 900


async def change_password(db: Db, actor: Actor, settings: Settings, change: PasswordChange) -> None:
    require_long_enough(change.new_password)
    await prove_again(db, actor, settings, change)
    await db.commit()
    password_hash = await hash_password(change.new_password)
    account = await accounts.locked_own_account(db, actor)
    account.password_hash = password_hash
    await _shut_out_others(db, actor, account, Action.PASSWORD_CHANGED)


async def offer_two_factor(db: Db, actor: Actor, settings: Settings, proof: Proof) -> TwoFactorOffer:
    import segno  # seldom needed, and not small

    account = await prove_again(db, actor, settings, proof)
    secret = secrets.token_bytes(20)
    url = codes.generator(secret).get_provisioning_uri(account.email, "Tracedesk")
    return TwoFactorOffer(
        secret=base64.b32encode(secret).decode(),
        otpauth_url=url,
        qr_code=segno.make(url).svg_data_uri(scale=4, light="#fff"),
        enrolment=_enrolment_seal(actor).close(settings, secret),
    )


async def enable_two_factor(db: Db, actor: Actor, settings: Settings, enrolment: TwoFactorEnrolment) -> RecoveryCodes:
    """Other sessions end, so that every session of the account has passed the second step."""
    try:
        secret = _enrolment_seal(actor).open(settings, enrolment.enrolment, ENROLMENT_SECONDS)
    except ValueError:
        raise Invalid("this enrolment has expired; start again") from None
    charge = throttling.CODES_FOR_ACCOUNT, str(actor.id)
    await throttling.charge(db, charge)
    step = codes.step_of(secret, enrolment.code)
    if step is None:
        raise Invalid("the code is wrong; check that your device's clock is right")
    await throttling.refund(db, charge)
    account = await accounts.locked_own_account(db, actor)
    account.totp_secret, account.totp_last_step = await codes.SECRET_SEAL.to_store(db, secret), step
    recovery_codes = codes.renew_recovery_codes(account)
    await _shut_out_others(db, actor, account, Action.TWO_FACTOR_ENABLED)
    return RecoveryCodes(recovery_codes)


async def renew_recovery_codes(db: Db, actor: Actor, settings: Settings, proof: Proof) -> RecoveryCodes:
    account = await _with_two_factor(db, actor, settings, proof)
    recovery_codes = codes.renew_recovery_codes(account)
    await accounts.record_for_account(db, actor, Action.RECOVERY_CODES_RENEWED, account)
    return RecoveryCodes(recovery_codes)


async def disable_two_factor(db: Db, actor: Actor, settings: Settings, proof: Proof) -> None:
    account = await _with_two_factor(db, actor, settings, proof)
    codes.turn_off(account)
    await accounts.record_for_account(db, actor, Action.TWO_FACTOR_DISABLED, account)


async def require_own_two_factor(db: Db, actor: Actor) -> None:
    """Before requiring it of an organisation, which would otherwise shut out the one who asks."""
    if not await db.value("SELECT totp_secret IS NOT NULL FROM accounts WHERE id = %(id)s", id=actor.id):
        raise Conflict("turn on two-factor sign-in for your own account first")


async def delete_own_account(
    db: Db, actor: Actor, settings: Settings, proof: Proof, confirm: str | None
) -> confirming.Deletion:
    account = await accounts.locked_own_account(db, actor)
    if confirm and account.password_hash:
        await prove_again(db, actor, settings, proof)
    return await accounts.delete_account(db, actor, account.id, confirm)


async def _with_two_factor(db: Db, actor: Actor, settings: Settings, proof: Proof) -> Account:
    account = await prove_again(db, actor, settings, proof)
    if account.totp_secret is None:
        raise Conflict("two-factor sign-in is not on")
    return account


async def _shut_out_others(db: Db, actor: Actor, account: Account, action: Action) -> None:
    sql = "DELETE FROM sessions WHERE account_id = %(id)s AND id <> %(current)s"
    await db.execute(sql, id=account.id, current=actor.session_id)
    if account.email_confirmed:  # a squatter must not be able to cancel the link that takes the account back
        await links.cancel(db, account.email, "reset")
    await accounts.record_for_account(db, actor, action, account)


def _enrolment_seal(actor: Actor) -> Seal:
    return Seal(f"enrolment in {actor.session_id}")
