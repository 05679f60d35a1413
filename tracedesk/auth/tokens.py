"""Bearer secrets: sessions, keys and links. Only their hashes are stored."""

import hashlib
import hmac
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_hash(token: str) -> bytes:
    # A token holds 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()


def is_the_token(given: str, expected: str) -> bool:
    """Nothing matches one that is not set. Hashes are compared, so that the time taken tells nothing of its length."""
    return bool(expected) and hmac.compare_digest(token_hash(given), token_hash(expected))
