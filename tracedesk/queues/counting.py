"""Exact counts without counting: every change of status adjusts them in its own transaction."""

from collections.abc import Mapping
from typing import NamedTuple

from tracedesk.platform.database import Db
from tracedesk.queues.models import STATES
from tracedesk.queues.schemas import Counts

SLOTS = 16

_SUMS = ", ".join(f"coalesce(sum({state}), 0)::bigint" for state in STATES)
# For the queue `q`: its `Tally`, as an array.
TALLY_OF_Q = f"(SELECT ARRAY[{_SUMS}] FROM queue_counts n WHERE n.project_id = %(project)s AND n.queue_id = q.id)"
# A reviewer has one claim at most, so these are few.
RESERVED_IN_Q = """
(SELECT count(DISTINCT item_id) FROM queue_claims c
 WHERE c.project_id = %(project)s AND c.queue_id = q.id AND c.claimed_until > now())
"""
_ADJUST = f"""
UPDATE queue_counts SET {", ".join(f"{state} = {state} + %({state})s::bigint" for state in STATES)}
WHERE project_id = %(project)s AND queue_id = %(queue)s AND slot = %(slot)s
"""


class Tally(NamedTuple):
    pending: int
    disputed: int
    completed: int
    skipped: int

    @property
    def counts(self) -> Counts:
        return Counts(self.pending + self.disputed, self.completed, self.skipped)


async def start_counts(db: Db, queue_id: str) -> None:
    sql = "INSERT INTO queue_counts (project_id, queue_id, slot) SELECT %(project)s, %(queue)s, generate_series(0, {})"
    await db.execute(sql.format(SLOTS - 1), queue=queue_id)


async def adjust(db: Db, queue_id: str, change: Mapping[str, int], *, seq: int = 0) -> None:
    """Neighbouring items are worked at the same time, so `seq` sends them to different slots."""
    await db.defer(_ADJUST, queue=queue_id, slot=seq % SLOTS, **{state: change.get(state, 0) for state in STATES})


async def counts_of(db: Db, queue_id: str) -> Counts:
    sql = f"SELECT {TALLY_OF_Q} FROM (SELECT %(queue)s::uuid AS id) q"
    return Tally(*await db.value(sql, queue=queue_id)).counts
