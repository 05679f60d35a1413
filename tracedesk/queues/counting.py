"""Exact counts without counting: every change of status adjusts them in its own transaction."""

from collections.abc import Mapping

from tracedesk.platform.database import Db
from tracedesk.queues.schemas import Counts

SLOTS = 16

_SUMS = ", ".join(f"coalesce(sum({status}), 0)::bigint" for status in Counts.__struct_fields__)
# For the queue `q`: its counts as an array, in the order of the fields of `Counts`.
COUNTS_OF_Q = f"(SELECT ARRAY[{_SUMS}] FROM queue_counts n WHERE n.project_id = %(project)s AND n.queue_id = q.id)"

_ADJUST = """
UPDATE queue_counts
SET pending = pending + %(pending)s::bigint, completed = completed + %(completed)s::bigint,
    skipped = skipped + %(skipped)s::bigint
WHERE project_id = %(project)s AND queue_id = %(queue)s AND slot = %(slot)s
"""


async def start_counts(db: Db, queue_id: str) -> None:
    sql = "INSERT INTO queue_counts (project_id, queue_id, slot) SELECT %(project)s, %(queue)s, generate_series(0, {})"
    await db.execute(sql.format(SLOTS - 1), queue=queue_id)


async def adjust(db: Db, queue_id: str, change: Mapping[str, int], *, seq: int = 0) -> None:
    """Neighbouring items are worked at the same time, so `seq` sends them to different slots."""
    by_status = {status: change.get(status, 0) for status in Counts.__struct_fields__}
    await db.execute(_ADJUST, queue=queue_id, slot=seq % SLOTS, **by_status)


async def counts_of(db: Db, queue_id: str) -> Counts:
    return Counts(*await db.value(f"SELECT {COUNTS_OF_Q} FROM (SELECT %(queue)s::uuid AS id) q", queue=queue_id))
