"""One-time codes: TOTP (RFC 6238) and recovery codes. Each works once."""

import hmac
import re
import secrets
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tracedesk.auth.models import Account
from tracedesk.auth.tokens import token_hash
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings

STEP_SECONDS = 30
RECOVERY_CODES = 10
SECRET_SEAL = Seal("totp secret")


def generator(secret: bytes) -> TOTP:
    return TOTP(secret, 6, SHA1(), STEP_SECONDS)


def step_of(secret: bytes, code: str) -> int | None:
    """The time step at which `code` is right, allowing one either way for clocks that drift."""
    current = int(time.time()) // STEP_SECONDS
    for step in (current + 1, current, current - 1):
        if hmac.compare_digest(generator(secret).generate(step * STEP_SECONDS), _bare(code).encode()):
            return step
    return None


def spend(settings: Settings, account: Account, code: str) -> bool:
    """The caller holds the account's lock."""
    step = step_of(SECRET_SEAL.open(settings, account.totp_secret), code) if account.totp_secret else None
    if step is not None and step > (account.totp_last_step or 0):
        account.totp_last_step = step
        return True
    spent, unspent = token_hash(_bare(code)), account.recovery_hashes or []
    account.recovery_hashes = [one for one in unspent if one != spent]
    return spent in unspent


def renew_recovery_codes(account: Account) -> list[str]:
    codes = ["-".join(secrets.token_hex(2) for _ in range(5)) for _ in range(RECOVERY_CODES)]
    account.recovery_hashes = [token_hash(_bare(code)) for code in codes]
    return codes


def turn_off(account: Account) -> None:
    account.totp_secret = account.totp_last_step = account.recovery_hashes = None


def _bare(code: str) -> str:
    return re.sub(r"[\s-]", "", code).lower()
