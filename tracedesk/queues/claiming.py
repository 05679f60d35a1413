"""Handing out items. An item has as many places as it still needs reviews, and a live claim fills one.

A claim gates `next` and nothing else: whoever has an item open can always finish it.
"""

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.queues.counting import counts_of
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import CLAIMS_ON_I, OF_ITEM, LockedItem, get_item, record_for_item
from tracedesk.queues.schemas import Item, Next

_IN_QUEUE = "i.project_id = %(project)s AND i.queue_id = %(queue)s"
_MY_CLAIMS = "queue_claims WHERE project_id = %(project)s AND queue_id = %(queue)s AND reviewer = %(reviewer)s"
_UNTIL = "now() + make_interval(mins => %(minutes)s)"
_HAS_A_PLACE = f"""
i.completed_by IS NULL AND %(reviewer)s <> ALL(i.answered_by || i.skipped_by)
AND cardinality(i.answered_by) + (SELECT count(*) FROM {CLAIMS_ON_I} AND c.claimed_until > now()) < %(needed)s
"""

_LOCK_HELD = f"""
SELECT i.id FROM queue_items i
WHERE {_IN_QUEUE} AND i.id = (SELECT item_id FROM {_MY_CLAIMS} AND claimed_until IS NOT NULL) FOR NO KEY UPDATE
"""
# A lapsed claim is renewed too: had anyone taken its place, they would have cleared it.
_RENEW = f"""
UPDATE queue_claims SET claimed_until = {_UNTIL}
WHERE {OF_ITEM} AND reviewer = %(reviewer)s AND claimed_until IS NOT NULL
"""
_LOCK_FIRST_OPEN = f"""
SELECT i.id FROM queue_items i WHERE {_IN_QUEUE} AND i.status = 'pending' AND {_HAS_A_PLACE}
AND (SELECT c.put_off_at FROM {CLAIMS_ON_I} AND c.reviewer = %(reviewer)s) IS NULL
ORDER BY i.seq LIMIT 1 FOR NO KEY UPDATE OF i
"""
_LOCK_FIRST_PUT_OFF = f"""
SELECT i.id FROM (SELECT item_id, put_off_at FROM {_MY_CLAIMS} AND put_off_at IS NOT NULL) later
JOIN queue_items i ON {_IN_QUEUE} AND i.id = later.item_id
WHERE {_HAS_A_PLACE} ORDER BY later.put_off_at LIMIT 1 FOR NO KEY UPDATE OF i
"""
# First without waiting, so that reviewers do not queue up behind one item. An item that was passed over
# because someone had it locked may still have a place, so the second search waits.
_SEARCHES = (f"{_LOCK_FIRST_OPEN} SKIP LOCKED", _LOCK_FIRST_OPEN, _LOCK_FIRST_PUT_OFF)
# The search saw the claims as they were before it had the lock, so the place is checked again.
_TAKE = f"""
WITH lapsed AS (
    UPDATE queue_claims SET claimed_until = NULL
    WHERE {OF_ITEM} AND reviewer <> %(reviewer)s AND claimed_until <= now()
)
INSERT INTO queue_claims (project_id, queue_id, item_id, reviewer, claimed_until)
SELECT i.project_id, i.queue_id, i.id, %(reviewer)s, {_UNTIL} FROM queue_items i
WHERE {_IN_QUEUE} AND i.id = %(item)s AND {_HAS_A_PLACE}
ON CONFLICT (project_id, queue_id, item_id, reviewer)
DO UPDATE SET claimed_at = now(), claimed_until = excluded.claimed_until, put_off_at = NULL
"""
_END_SURPLUS = f"""
UPDATE queue_claims SET claimed_until = NULL
WHERE {OF_ITEM} AND claimed_until IS NOT NULL AND reviewer NOT IN (
    SELECT reviewer FROM queue_claims WHERE {OF_ITEM} AND claimed_until > now() AND reviewer <> %(reviewer)s
    ORDER BY claimed_at LIMIT %(places)s)
"""
_END_ALL = f"UPDATE queue_claims SET claimed_until = NULL, put_off_at = NULL WHERE {OF_ITEM}"


async def claim_next(db: Db, actor: Actor, queue: QueueRow, reviewer: str) -> Next:
    item = await _claim(db, actor, queue, reviewer)
    return Next(item=item, pending=(await counts_of(db, queue.id)).pending)


async def _claim(db: Db, actor: Actor, queue: QueueRow, reviewer: str) -> Item | None:
    await db.take_turns(f"claim {queue.id} {reviewer}")  # two tabs of one reviewer get one item
    terms = {
        "queue": queue.id,
        "reviewer": reviewer,
        "needed": queue.reviewers_per_item,
        "minutes": queue.reservation_minutes,
    }
    held = await db.value(_LOCK_HELD, **terms)
    if held and await db.execute(_RENEW, item=held, **terms):
        return await get_item(db, actor, queue, held, reviewer)
    # The planner cannot tell that nearly every pending item has a place, and might check and sort them all.
    await db.execute("SET LOCAL enable_sort = off")
    for search in _SEARCHES:
        while found := await db.value(search, **terms):
            if await db.execute(_TAKE, item=found, **terms):
                item = await get_item(db, actor, queue, found, reviewer)
                await record_for_item(db, actor, Action.ITEM_CLAIMED, queue, item, reviewer)
                return item
    return None


async def release(db: Db, actor: Actor, queue: QueueRow, item: LockedItem, reviewer: str, *, later: bool) -> None:
    """One's own claim or, with none, everyone else's. `later` also offers the item to this reviewer last."""
    of_item = {"queue": queue.id, "item": item.id}
    holders = await db.column(f"SELECT reviewer FROM queue_claims WHERE {OF_ITEM} AND claimed_until > now()", **of_item)
    if reviewer in holders or later:
        holders = [holder for holder in holders if holder == reviewer]
    elif holders:
        actor.require(Permission.MANAGE_EVALUATIONS)
    await db.execute(
        "UPDATE queue_claims SET claimed_until = NULL, put_off_at = CASE WHEN %(later)s THEN now() ELSE put_off_at END"
        f" WHERE {OF_ITEM} AND reviewer = ANY(%(reviewers)s)",
        reviewers=[reviewer, *holders],
        later=later,
        **of_item,
    )
    if holders:
        await record_for_item(db, actor, Action.ITEM_RELEASED, queue, item, reviewer)


async def end_claims(db: Db, queue: QueueRow, item: LockedItem, reviewer: str) -> None:
    """After a review: the reviewer's own claim, and the newest of those for which no place is left."""
    if item.status == "pending":
        places = queue.reviewers_per_item - len(item.answered_by)
        await db.execute(_END_SURPLUS, queue=queue.id, item=item.id, reviewer=reviewer, places=places)
    else:
        await db.execute(_END_ALL, queue=queue.id, item=item.id)
