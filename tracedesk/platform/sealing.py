"""Encrypting what the server must read back: one-time-code secrets, client secrets, mail that waits."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken

from tracedesk.platform.settings import Settings


def derived_key(secret: str, purpose: str) -> bytes:
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).digest()


def fingerprint_of(secret: str) -> str:
    return derived_key(secret, "fingerprint").hex()


class Seal:
    """Each `purpose` has a key of its own, so that nothing sealed for one can be passed off for another."""

    def __init__(self, purpose: str) -> None:
        self._purpose = purpose

    def close(self, settings: Settings, plain: bytes) -> str:
        return self._cipher(settings).encrypt(plain).decode()

    def open(self, settings: Settings, sealed: str, max_age_seconds: int | None = None) -> bytes:
        """Raises `ValueError` if it was altered, or is too old."""
        try:
            return self._cipher(settings).decrypt(sealed.encode(), max_age_seconds)
        except InvalidToken:
            raise ValueError("not sealed by this server, or too long ago") from None

    def _cipher(self, settings: Settings) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(derived_key(settings.secret_key, f"seal {self._purpose}")))
