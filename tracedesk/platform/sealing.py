"""Encrypting what the server must read back: one-time-code secrets, client secrets, mail that waits."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken

from tracedesk.platform.database import Db
from tracedesk.platform.errors import Unavailable
from tracedesk.platform.logs import log
from tracedesk.platform.settings import Settings


def derived_key(secret: str, purpose: str) -> bytes:
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).digest()


def fingerprint_of(secret: str) -> str:
    return derived_key(secret, "fingerprint").hex()


async def require_current_key(db: Db) -> None:
    """A server that was paused or cut off during a rotation must store nothing under the old key."""
    if await db.value("SELECT key_fingerprint FROM installation") != fingerprint_of(db.database.settings.secret_key):
        log.error("The secret key has been rotated; restart this server with the new one")
        raise Unavailable("this server's secret key is out of date; try again shortly")


class Seal:
    """Each `purpose` has a key of its own, so that nothing sealed for one can be passed off for another."""

    def __init__(self, purpose: str) -> None:
        self._purpose = purpose

    def close(self, settings: Settings, plain: bytes) -> str:
        return self._cipher(settings).encrypt(plain).decode()

    async def to_store(self, db: Db, plain: bytes) -> str:
        await require_current_key(db)
        return self.close(db.database.settings, plain)

    def open(self, settings: Settings, sealed: str, max_age_seconds: int | None = None) -> bytes:
        """Raises `ValueError` if it was altered, or is too old."""
        try:
            return self._cipher(settings).decrypt(sealed.encode(), max_age_seconds)
        except InvalidToken:
            raise ValueError("not sealed by this server, or too long ago") from None

    def _cipher(self, settings: Settings) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(derived_key(settings.secret_key, f"seal {self._purpose}")))
