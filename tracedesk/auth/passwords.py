"""Argon2 hashing, off the event loop. Callers hold no connection meanwhile."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from tracedesk.auth.schemas import MIN_PASSWORD
from tracedesk.platform.errors import Invalid, Unavailable

MAX_WAITING = 100

T = TypeVar("T")

_hasher = PasswordHasher(time_cost=3, memory_cost=64 * 1024, parallelism=1)
# One at a time, so that a burst of sign-ins takes one core and 64 MiB, whatever its size.
_thread = ThreadPoolExecutor(1, "argon2")
_places = asyncio.Semaphore(MAX_WAITING)


def require_long_enough(password: str | None) -> None:
    if password is None or len(password) < MIN_PASSWORD:
        raise Invalid(f"the password must be at least {MIN_PASSWORD} characters long")


async def hash_password(password: str | None) -> str:
    require_long_enough(password)
    return await _in_turn(_hasher.hash, password)


async def password_matches(stored_hash: str | None, password: str) -> bool:
    return await _in_turn(_matches, stored_hash, password)


async def _in_turn(work: Callable[..., T], *arguments: str | None) -> T:
    if _places.locked():
        raise Unavailable("too many people are signing in at once; try again shortly", retry_after=5)
    async with _places:
        return await asyncio.get_running_loop().run_in_executor(_thread, work, *arguments)


def _matches(stored_hash: str | None, password: str) -> bool:
    if stored_hash is None:
        _hasher.hash(password)  # an unknown address takes as long as a wrong password
        return False
    try:
        return _hasher.verify(stored_hash, password)
    except VerificationError:
        return False
