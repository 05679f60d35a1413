"""Sending what webhooks are owed. Each endpoint has a task of its own and no connection to the database while it
is waited for, so one that is dead slows nothing else."""

import asyncio
import base64
import hmac
import time
from contextlib import suppress
from datetime import timedelta

import httpx2
import msgspec
from msgspec import Struct

from tracedesk.audit.entries import COLUMNS, Row, rfc3339
from tracedesk.audit.webhooks.schemas import Delivery
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Database, Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import now
from tracedesk.platform.outbound import GuardedTransport, Unreachable
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings

SEAL = Seal("webhook")
SECRET_PREFIX = "whsec_"
DELIVERY_COLUMNS = ", ".join(Delivery.__struct_fields__)
RETRY_AFTER_SECONDS = (3, 10, 60, 300, 1800, 7200, 18_000, 36_000, 36_000)
AT_ONCE = 8
MAX_ENDPOINTS_AT_ONCE = 64

# Taking a webhook rests it for longer than a round lasts, so that it is taken again if this server dies.
_TAKE = """
UPDATE webhooks SET resting_until = now() + interval '20 seconds' WHERE id = ANY(ARRAY(
    SELECT id FROM webhooks w WHERE enabled AND resting_until <= now()
    AND (SELECT min(due_at) FROM webhook_deliveries WHERE webhook_id = w.id AND due_at IS NOT NULL) <= now()
    ORDER BY resting_until LIMIT %(room)s FOR NO KEY UPDATE SKIP LOCKED))
RETURNING id, org_id, log_id, url, secret
"""
_REST = """
UPDATE webhooks SET failures = CASE WHEN %(got_through)s THEN 0 ELSE failures + 1 END,
    resting_until = now() + make_interval(secs => CASE WHEN %(got_through)s THEN 0 ELSE 2 ^ least(failures, 8) END)
WHERE id = %(id)s
"""
_TRIED = Batch(
    id="uuid", status="text", attempts="int", response_status="int", error="text", attempted_at="timestamptz",
    due_at="timestamptz",
)  # fmt: skip
_NOTE = f"""
UPDATE webhook_deliveries d SET ({_TRIED.columns})
    = ({", ".join(f"batch.{name}" for name in _TRIED.columns.split(", "))})
FROM {_TRIED.rows} WHERE d.id = batch.id
"""
# Also what an endpoint that has been dead all this time was never sent.
_FORGET = """
DELETE FROM webhook_deliveries WHERE id = ANY(ARRAY(
    SELECT id FROM (SELECT id, created_at FROM webhook_deliveries WHERE webhook_id = %(id)s
                    ORDER BY id LIMIT 100) oldest
    WHERE created_at < now() - interval '30 days'))
"""
_OF_HOOK = f"SELECT {DELIVERY_COLUMNS} FROM webhook_deliveries WHERE webhook_id = %(id)s"


class _Endpoint(Struct):
    id: str
    org_id: str
    log_id: str
    url: str
    secret: str


class Courier:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._rounds: set[asyncio.Task[None]] = set()

    async def start_rounds(self) -> bool:
        room = MAX_ENDPOINTS_AT_ONCE - len(self._rounds)
        for endpoint in await self._database.run(lambda db: db.all(_Endpoint, _TAKE, room=room)):
            task = asyncio.create_task(self._round(endpoint))
            self._rounds.add(task)
            task.add_done_callback(self._rounds.discard)
        return False

    async def stop(self) -> None:
        for task in self._rounds:
            task.cancel()
        await asyncio.gather(*self._rounds, return_exceptions=True)

    async def _round(self, endpoint: _Endpoint) -> None:
        """For a few seconds, while something is due and gets through."""
        until = time.monotonic() + 5
        got_through = True

        async def send_some(db: Db) -> list[Delivery]:
            sql = f"{_OF_HOOK} AND due_at <= now() ORDER BY due_at, id LIMIT {AT_ONCE}"
            return await _send(db, self._settings, endpoint, await db.all(Delivery, sql, id=endpoint.id))

        async def rest(db: Db) -> None:
            await db.execute(_REST, id=endpoint.id, got_through=got_through)
            await db.execute(_FORGET, id=endpoint.id)

        with suppress(Exception):  # the database is away; the webhook's rest runs out, and it is taken again
            while got_through and time.monotonic() < until:
                if not (tried := await self._database.run(send_some, endpoint.org_id, endpoint.log_id)):
                    break
                got_through = any(delivery.status == "delivered" for delivery in tried)
            await self._database.run(rest)


async def send_now(db: Db, settings: Settings, webhook_id: str, delivery_id: str) -> Delivery:
    sql = "SELECT id, org_id, log_id, url, secret FROM webhooks WHERE id = %(id)s"
    for endpoint in await db.all(_Endpoint, sql, id=webhook_id):
        owed = await db.all(Delivery, f"{_OF_HOOK} AND id = %(delivery)s", id=webhook_id, delivery=delivery_id)
        return (await _send(db, settings, endpoint, owed))[0]
    raise NotFound(f"there is no webhook {webhook_id}")


async def _send(db: Db, settings: Settings, endpoint: _Endpoint, owed: list[Delivery]) -> list[Delivery]:
    if owed:
        sql = f"SELECT {COLUMNS} FROM audit_entries WHERE log_id = %(log)s AND seq = ANY(%(seqs)s::bigint[])"
        rows = await db.all(Row, sql, log=endpoint.log_id, seqs=[delivery.seq or 0 for delivery in owed])
        await db.commit()
        entries = {row.seq: row.entry() for row in rows}
        await asyncio.gather(*(_attempt(settings, endpoint, one, entries.get(one.seq or 0, {})) for one in owed))
        await db.execute(_NOTE, **_TRIED.of(owed))
    return owed


async def _attempt(settings: Settings, endpoint: _Endpoint, delivery: Delivery, entry: dict[str, object]) -> None:
    happened = entry.get("at") or rfc3339(delivery.created_at)
    body = msgspec.json.encode(
        {"type": delivery.action, "timestamp": happened, "log_id": endpoint.log_id, "data": entry}
    )
    key = base64.b64decode(SEAL.open(settings, endpoint.secret).removeprefix(SECRET_PREFIX.encode()))
    sent_at = str(int(time.time()))
    signature = hmac.digest(key, f"{delivery.id}.{sent_at}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    delivery.response_status = delivery.error = delivery.due_at = None
    try:
        async with httpx2.AsyncClient(
            transport=GuardedTransport(settings), headers={"User-Agent": "Tracedesk"}
        ) as http:
            reply = await http.post(SEAL.open(settings, endpoint.url).decode(), content=body, headers=headers)
        delivery.response_status = reply.status_code
    except Unreachable as error:
        delivery.error = str(error)
    delivery.attempts, delivery.attempted_at = delivery.attempts + 1, now()
    if 200 <= (delivery.response_status or 0) < 300:
        delivery.status = "delivered"
    elif delivery.seq is None or delivery.attempts > len(RETRY_AFTER_SECONDS):
        delivery.status = "failed"
    else:
        delivery.due_at = now() + timedelta(seconds=RETRY_AFTER_SECONDS[delivery.attempts - 1])
