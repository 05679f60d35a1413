"""Limits on guessing and on sending mail, kept in the database so that they hold across servers."""

import hashlib
import math
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import ip_address, ip_network

from msgspec import Struct

from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Throttled


@dataclass(frozen=True)
class Limit:
    name: str
    attempts: int
    minutes: int


# The tightest counts each network apart, so that one guesser does not lock out the account's holder.
PASSWORDS_FOR_ADDRESS_FROM_NETWORK = Limit("address and network", 10, 15)
PASSWORDS_FOR_ADDRESS = Limit("address", 40, 15)
PASSWORDS_FROM_NETWORK = Limit("network", 200, 15)
CODES_FOR_ACCOUNT = Limit("codes", 10, 60)
MAILS_TO_ADDRESS = Limit("mails to", 5, 60)
MAILS_FROM_NETWORK = Limit("mails from", 50, 60)
INVITATION_MAILS = Limit("invitations", 200, 24 * 60)

Charge = tuple[Limit, str]

_CHARGE = """
INSERT INTO attempts AS a (subject, count, resets_at) VALUES (%(subject)s, 1, now() + %(window)s)
ON CONFLICT (subject) DO UPDATE SET count = CASE WHEN a.resets_at > now() THEN a.count + 1 ELSE 1 END,
    resets_at = CASE WHEN a.resets_at > now() THEN a.resets_at ELSE excluded.resets_at END
RETURNING count, resets_at - now() AS time_left
"""
_TIDY = """
DELETE FROM attempts
WHERE subject IN (SELECT subject FROM attempts WHERE resets_at < now() LIMIT 10 FOR UPDATE SKIP LOCKED)
"""


class _Tally(Struct):
    count: int
    time_left: timedelta


def network_of(actor: Actor) -> str:
    """Whoever has one IPv6 address has its whole /64."""
    try:
        address = ip_address(actor.ip or "")
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))


def password_charges(actor: Actor, email: str) -> list[Charge]:
    network, email = network_of(actor), email.lower()
    return [
        (PASSWORDS_FOR_ADDRESS_FROM_NETWORK, f"{email} {network}"),
        (PASSWORDS_FOR_ADDRESS, email),
        (PASSWORDS_FROM_NETWORK, network),
    ]


async def seconds_to_wait(db: Db, limit: Limit, subject: str) -> int:
    """Counts an attempt. 0 if it is within the limit."""
    [tally] = await db.all(_Tally, _CHARGE, subject=_key(limit, subject), window=timedelta(minutes=limit.minutes))
    return math.ceil(tally.time_left.total_seconds()) if tally.count > limit.attempts else 0


async def charge(db: Db, *charges: Charge) -> None:
    """Counts an attempt, and commits, before it is made: guesses sent in parallel are counted like any others."""
    for limit, subject in charges:
        if seconds := await seconds_to_wait(db, limit, subject):
            raise Throttled(f"too many attempts; try again in {math.ceil(seconds / 60)} min", retry_after=seconds)
    await db.execute(_TIDY)
    await db.commit()


async def refund(db: Db, *charges: Charge) -> None:
    """The attempt was right. Earlier wrong ones still count."""
    for limit, subject in charges:
        await db.execute("UPDATE attempts SET count = count - 1 WHERE subject = %(key)s", key=_key(limit, subject))
    await db.commit()


async def forgive(db: Db, *charges: Charge) -> None:
    await db.execute("DELETE FROM attempts WHERE subject = ANY(%(keys)s)", keys=[_key(*one) for one in charges])


def _key(limit: Limit, subject: str) -> bytes:
    return hashlib.sha256(f"{limit.name} {subject}".encode()).digest()
