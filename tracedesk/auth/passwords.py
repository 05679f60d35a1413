"""Argon2 hashing, off the event loop. Callers hold no connection meanwhile."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from tracedesk.auth.schemas import MIN_PASSWORD
from tracedesk.platform.errors import Invalid

_hasher = PasswordHasher(time_cost=3, memory_cost=64 * 1024, parallelism=1)
# One at a time, so that a burst of sign-ins takes one core and 64 MiB, whatever its size.
_thread = ThreadPoolExecutor(1, "argon2")


async def hash_password(password: str | None) -> str:
    if password is None or len(password) < MIN_PASSWORD:
        raise Invalid(f"the password must be at least {MIN_PASSWORD} characters long")
    return await asyncio.get_running_loop().run_in_executor(_thread, _hasher.hash, password)


async def password_matches(stored_hash: str | None, password: str) -> bool:
    return await asyncio.get_running_loop().run_in_executor(_thread, _matches, stored_hash, password)


def _matches(stored_hash: str | None, password: str) -> bool:
    if stored_hash is None:
        _hasher.hash(password)  # an unknown address takes as long as a wrong password
        return False
    try:
        return _hasher.verify(stored_hash, password)
    except VerificationError:
        return False
