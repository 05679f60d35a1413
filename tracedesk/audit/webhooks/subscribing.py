"""Which webhooks an entry is owed to."""

from collections.abc import Sequence

from msgspec import Struct

from tracedesk.audit.entries import Row
from tracedesk.audit.recording import log_of
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.schemas import new_id

_OWED = Batch(id="uuid", webhook_id="uuid", action="text", seq="int8")
_OWE = f"""
INSERT INTO webhook_deliveries (log_id, due_at, {_OWED.columns}) SELECT %(log)s, now(), * FROM {_OWED.rows}
"""


class _Subscriber(Struct):
    id: str
    actions: list[str]


class _Owed(Struct):
    id: str
    webhook_id: str
    action: str
    seq: int


async def owe_deliveries(db: Db, sealed: Sequence[Row]) -> None:
    """In the transaction that seals them, so that each entry is owed exactly once."""
    sql = "SELECT id, actions FROM webhooks WHERE log_id = %(log)s AND enabled FOR KEY SHARE"
    owed = [
        _Owed(new_id(), hook.id, row.action, row.seq)
        for hook in await db.all(_Subscriber, sql, log=log_of(db))
        for row in sealed
        if not hook.actions or row.action in hook.actions or row.action.partition(".")[0] in hook.actions
    ]
    if owed:
        await db.execute(_OWE, log=log_of(db), **_OWED.of(owed))
