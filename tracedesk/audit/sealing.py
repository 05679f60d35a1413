"""Moving committed entries into their log's chain. One process at a time does so for a log, in one transaction."""

from functools import partial

from msgspec import Struct

from tracedesk.audit import chain
from tracedesk.audit.entries import EVENT_COLUMNS, Row, Secrets, subject_of_head
from tracedesk.audit.recording import log_of
from tracedesk.audit.webhooks import subscribing
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Database, Db
from tracedesk.platform.sealing import require_current_key
from tracedesk.platform.settings import Settings

AT_ONCE = 250

# What follows a head that the server did not write follows from no entry, so the break stays for all to see.
_NO_SUCH_HASH = b"\xff" * 32
_SEALED = Batch(
    seq="int8", at="timestamptz", action="text", actor_type="text", actor_id="text", actor_label="text",
    target_type="text", target_id="text", target_label="text", ip="text", user_agent="text", request_id="text",
    details="json", prev_hash="bytea", hash="bytea", mac="bytea",
)  # fmt: skip
_TAKE = f"""
WITH taken AS (
    DELETE FROM audit_inbox WHERE log_id = %(log)s
    AND id = ANY(ARRAY(
        SELECT id FROM audit_inbox WHERE log_id = %(log)s AND id <= %(upto)s ORDER BY id LIMIT {AT_ONCE}))
    RETURNING *)
SELECT {EVENT_COLUMNS} FROM taken ORDER BY id
"""
_APPEND = f"INSERT INTO audit_entries (log_id, {_SEALED.columns}) SELECT %(log)s, * FROM {_SEALED.rows}"
_ADVANCE = """
INSERT INTO audit_heads (log_id, seq, hash, mac) VALUES (%(log)s, %(seq)s, %(hash)s, %(mac)s)
ON CONFLICT (log_id) DO UPDATE SET seq = excluded.seq, hash = excluded.hash, mac = excluded.mac
"""
_HEAD = """
SELECT coalesce(h.seq, 0) AS seq, h.hash, h.mac, coalesce(last_seq, 0) AS last_seq
FROM (SELECT max(seq) AS last_seq FROM audit_entries WHERE log_id = %(log)s) stored
LEFT JOIN audit_heads h ON h.log_id = %(log)s
"""
_LAST_OF_A_LOG = "SELECT log_id, org_id, id AS upto FROM audit_inbox WHERE {} ORDER BY log_id DESC, id DESC LIMIT 1"
# It hops from log to log, so a backlog does not slow it.
_WAITING = f"""
WITH RECURSIVE logs AS (({_LAST_OF_A_LOG.format("true")})
    UNION ALL SELECT next.* FROM logs, LATERAL ({_LAST_OF_A_LOG.format("log_id < logs.log_id")}) next)
SELECT * FROM logs
"""


class Head(Struct):
    """`hash` is None if the head was not written by this server."""

    seq: int
    hash: bytes | None
    mac: bytes | None
    last_seq: int


class _Waiting(Struct):
    log_id: str
    org_id: str
    upto: int


async def seal_waiting(database: Database, settings: Settings) -> bool:
    """A batch for each log, so that a busy one delays no other. True if one of them may have more."""
    sealed = [
        await database.run(partial(_seal, secrets=Secrets(settings), upto=log.upto), log.org_id, log.log_id)
        for log in await database.run(lambda db: db.all(_Waiting, _WAITING))
    ]
    return AT_ONCE in sealed


async def catch_up(db: Db, settings: Settings) -> None:
    """Commit, and seal all that has been committed to the tenant's log."""
    upto = await db.value("SELECT max(id) FROM audit_inbox WHERE log_id = %(log)s", log=log_of(db))
    await db.commit()
    while upto and await db.apart(partial(_seal, secrets=Secrets(settings), upto=upto)) == AT_ONCE:
        pass


async def head_of(db: Db, secrets: Secrets) -> Head:
    [head] = await db.all(Head, _HEAD, log=log_of(db))
    if head.mac is None and not head.last_seq:
        head.hash = bytes.fromhex(chain.FIRST_PREV_HASH)
    elif head.hash is None or head.mac != _mac_of_head(db, secrets, head.seq, head.hash):
        head.seq, head.hash = head.last_seq, None
    return head


def _mac_of_head(db: Db, secrets: Secrets, seq: int, hash: bytes) -> bytes:
    return secrets.mac(subject_of_head(log_of(db), seq), hash)


async def _seal(db: Db, secrets: Secrets, upto: int) -> int:
    log = log_of(db)
    await db.take_turns(f"sealing {log}")
    rows = await db.all(Row, _TAKE, log=log, upto=upto)
    if not rows:
        return 0
    await require_current_key(db)
    head = await head_of(db, secrets)
    previous = head.hash or _NO_SUCH_HASH
    for seq, row in enumerate(rows, max(head.seq, head.last_seq) + 1):
        row.seq, row.prev_hash = seq, previous
        row.hash = previous = bytes.fromhex(chain.hash_of(row.entry()))
        row.mac = secrets.mac(log, row.hash)
    await db.defer(_APPEND, log=log, **_SEALED.of(rows))
    last = rows[-1]
    await db.defer(_ADVANCE, log=log, seq=last.seq, hash=last.hash, mac=_mac_of_head(db, secrets, last.seq, last.hash))
    await subscribing.owe_deliveries(db, rows)
    return len(rows)
