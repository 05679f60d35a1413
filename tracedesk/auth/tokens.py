"""Bearer secrets: sessions, keys and links. Only their hashes are stored."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_hash(token: str) -> bytes:
    # A token holds 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()
