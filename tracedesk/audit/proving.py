"""Checkpoints, exports, and checking a log where it is stored."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from litestar import Response
from msgspec import Struct

from tracedesk.audit import chain, sealing
from tracedesk.audit.actions import Action
from tracedesk.audit.entries import COLUMNS, Event, Row, Secrets, rfc3339
from tracedesk.audit.recording import log_of, record
from tracedesk.audit.schemas import ExportQuery, PublicKey, PublicKeys, Verification
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.http import downloads
from tracedesk.platform.models import now
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.settings import Settings

_AT_ONCE = 1000
_PART = f"""
SELECT {COLUMNS} FROM audit_entries WHERE log_id = %(log)s AND seq BETWEEN %(first)s AND %(last)s
ORDER BY seq LIMIT {_AT_ONCE}
"""
_HEAD_ALTERED = "the record of where this log ends was altered or removed"
_CSV_COLUMNS = ("seq", *Event.__struct_fields__, "prev_hash", "hash")


class _StoredKey(Struct):
    public_key: str
    mac: bytes
    first_used_at: datetime


async def checkpoint(db: Db, settings: Settings) -> dict[str, Any]:
    await sealing.catch_up(db, settings)
    head = await sealing.head_of(db, Secrets(settings))
    if head.hash is None:
        raise Conflict(_HEAD_ALTERED, code="LOG_ALTERED")
    return await _signed(db, settings, 1, head.seq, head.hash)


async def export(db: Db, actor: Actor, settings: Settings, query: ExportQuery) -> Response[Any]:
    """A period is exported as an unbroken run of entries, so that it verifies too."""
    if query.from_ and query.to and query.from_ >= query.to:
        raise Invalid("`from` must be before `to`")
    log, secrets = log_of(db), Secrets(settings)
    await record(db, actor, Action.LOG_EXPORTED, log, "the audit log", format=query.format)
    await sealing.catch_up(db, settings)
    head = await sealing.head_of(db, secrets)
    first, last, hash = 1, max(head.seq, head.last_seq), head.hash
    if query.from_ or query.to:
        where = Where("log_id = %(log)s", log=log)
        where.add("at >= {}", query.from_)
        where.add("at < {}", query.to)
        sql = f"{REPLAN}SELECT ARRAY[min(seq + 0), max(seq + 0)] FROM audit_entries WHERE {where}"
        earliest, latest = await db.value(sql, **where.params)
        first = (earliest or last + 1) if query.from_ else 1
        if query.to:
            last = latest or first - 1
            # The server signs only a hash that it knows to be its own.
            ending = await db.first(Row, _PART, log=log, first=last, last=last)
            hash = ending.hash if ending and secrets.vouches_for(log, ending) else None if last else bytes(32)
    signed = hash and await _signed(db, settings, first, last if query.to else head.seq, hash)

    async def parts() -> AsyncIterator[bytes]:
        if query.format == "csv":
            yield downloads.csv_heading(_CSV_COLUMNS)
        async for rows in _rows(db, first, last):
            if query.format == "csv":
                yield downloads.csv_rows(map(_cells, rows))
            else:
                yield downloads.json_lines(row.entry() for row in rows)
        if signed and query.format == "jsonl":
            yield downloads.json_lines([{"checkpoint": signed}])

    return downloads.download(f"audit-{log}", query.format, parts())


async def verify(db: Db, settings: Settings) -> Verification:
    await sealing.catch_up(db, settings)
    log, secrets, so_far = log_of(db), Secrets(settings), chain.Chain()
    head = await sealing.head_of(db, secrets)
    await db.commit()

    def check(rows: list[Row]) -> None:
        for row in rows:
            if row.seq == so_far.seq + 1 and not secrets.vouches_for(log, row):
                raise chain.Broken(row.seq, "this entry was changed or put here; this server did not seal it")
            so_far.add(row.entry())

    try:
        async for rows in _rows(db, -(2**63), max(head.seq, head.last_seq)):
            await asyncio.to_thread(check, rows)
        if head.hash is None:
            raise chain.Broken(so_far.seq + 1, f"{_HEAD_ALTERED}, so entries may be missing from here on")
        so_far.end_at(head.seq, head.hash.hex())
    except chain.Broken as broken:
        return Verification(intact=False, entries=head.last_seq, seq=broken.seq, problem=str(broken))
    return Verification(intact=True, entries=so_far.seq)


async def public_keys(db: Db, settings: Settings) -> PublicKeys:
    """A key that someone slipped into the database is left out."""
    secrets, current = Secrets(settings), await _current_key(db, settings)
    rows = await db.all(_StoredKey, "SELECT public_key, mac, first_used_at FROM audit_keys ORDER BY first_used_at")
    return PublicKeys(
        [
            PublicKey(
                key.public_key,
                "Ed25519",
                chain.fingerprint(key.public_key),
                key.public_key == current,
                key.first_used_at,
            )
            for key in rows
            if key.mac == secrets.mac("key", key.public_key.encode())
        ]
    )


async def _current_key(db: Db, settings: Settings) -> str:
    secrets = Secrets(settings)
    key = chain.public_key_of(secrets.signing_key)
    sql = "INSERT INTO audit_keys (public_key, mac) VALUES (%(key)s, %(mac)s) ON CONFLICT DO NOTHING"
    await db.execute(sql, key=key, mac=secrets.mac("key", key.encode()))
    return key


async def _signed(db: Db, settings: Settings, first: int, last: int, hash: bytes) -> dict[str, Any]:
    await _current_key(db, settings)
    statement = {"log_id": log_of(db), "first_seq": first, "seq": last, "hash": hash.hex(), "at": rfc3339(now())}
    return chain.sign(Secrets(settings).signing_key, **statement)


async def _rows(db: Db, first: int, last: int) -> AsyncIterator[list[Row]]:
    bounds = {"log": log_of(db), "first": first, "last": last}
    while rows := await db.apart(lambda own: own.all(Row, _PART, **bounds)):
        yield rows
        bounds["first"] = rows[-1].seq + 1


def _cells(row: Row) -> list[Any]:
    return [value.hex() if isinstance(value := getattr(row, name), bytes) else value for name in _CSV_COLUMNS]
