"""The one place where a password or a code is checked, so that every check is throttled alike."""

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, codes, throttling
from tracedesk.auth.models import Account
from tracedesk.auth.passwords import password_matches
from tracedesk.auth.schemas import Credentials, Proof
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, Unauthenticated
from tracedesk.platform.settings import Settings

_WRONG = "the email address or the password is wrong"


async def prove(db: Db, actor: Actor, settings: Settings, email: str, proof: Credentials | Proof) -> Account:
    """Commits what came before it, and returns the account, locked.

    A wrong address, a wrong password and a disabled account get one answer, in the same time.
    """
    account = await accounts.find_by_email(db, email)
    checked_hash = account.password_hash if account and not account.disabled else None
    charges = throttling.password_charges(actor, email)
    await throttling.charge(db, *charges)
    if not await password_matches(checked_hash, proof.password or "") or account is None:
        raise await _failure(db, actor, account, Unauthenticated(_WRONG))
    await throttling.refund(db, *charges)
    if account.totp_secret:
        await _prove_code(db, actor, settings, account, proof.code)
    had_two_factor = account.totp_secret is not None
    account = await accounts.locked_account(db, account.id)
    # Hashing takes long enough for the account to have been taken back or secured meanwhile.
    if account.password_hash != checked_hash or account.disabled or (account.totp_secret and not had_two_factor):
        raise Unauthenticated(_WRONG)
    return account


async def prove_again(db: Db, actor: Actor, settings: Settings, proof: Proof) -> Account:
    """For someone already signed in, to whom a 401 would say that their session had ended."""
    try:
        await prove(db, actor, settings, actor.label, proof)
    except Unauthenticated as refusal:
        if refusal.message == _WRONG:
            raise Forbidden("the password is wrong") from None
        raise Forbidden(refusal.message, code=refusal.code) from None
    return await accounts.locked_own_account(db, actor)


async def _prove_code(db: Db, actor: Actor, settings: Settings, account: Account, code: str | None) -> None:
    if not code:
        raise Unauthenticated("enter the code from your authenticator app, or a recovery code", code="CODE_REQUIRED")
    charge = throttling.CODES_FOR_ACCOUNT, account.id
    await throttling.charge(db, charge)
    if not codes.spend(settings, await accounts.locked_account(db, account.id), code):
        refusal = Unauthenticated("the code is wrong, or has been used", code="CODE_REQUIRED")
        raise await _failure(db, actor, account, refusal)
    await throttling.refund(db, charge)


async def _failure(db: Db, actor: Actor, account: Account | None, refusal: Unauthenticated) -> Unauthenticated:
    if account:
        await accounts.record_for_account(db, actor, Action.SIGN_IN_FAILED, account)
        await db.commit()
    return refusal
