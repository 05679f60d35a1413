"""Handing out items. An item has as many places as it still needs reviews, and a live claim fills one.

A claim gates `next` and nothing else: whoever has an item open can always finish it.
"""

from contextlib import suppress
from typing import Any

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.queues.counting import counts_of
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Item, Next
from tracedesk.queues.items import (
    CLAIMS_ON_I,
    IN_QUEUE,
    OF_ITEM,
    ItemRow,
    bind_answer,
    get_item,
    lock_item,
    record_for_item,
)

_IN_QUEUE = "i.project_id = %(project)s AND i.queue_id = %(queue)s"
_MY_CLAIMS = f"queue_claims WHERE {IN_QUEUE} AND reviewer = %(reviewer)s"
_UNTIL = "now() + make_interval(mins => %(minutes)s)"
_HAS_A_PLACE = f"""
i.completed_by IS NULL AND i.status <> 'disputed' AND %(reviewer)s <> ALL(i.answered_by || i.skipped_by)
AND cardinality(i.answered_by) + (SELECT count(*) FROM {CLAIMS_ON_I} AND c.claimed_until > now()) < %(needed)s
"""

_LOCK_HELD = f"""
SELECT i.id FROM queue_items i
WHERE {_IN_QUEUE} AND i.id = (SELECT item_id FROM {_MY_CLAIMS} AND claimed_until IS NOT NULL) FOR NO KEY UPDATE
"""
# A lapsed claim is renewed too, unless the queue is archived: had anyone taken its place, they would have cleared it.
_RENEW = f"""
UPDATE queue_claims SET claimed_until = {_UNTIL}
WHERE {OF_ITEM} AND reviewer = %(reviewer)s AND claimed_until IS NOT NULL AND (%(active)s OR claimed_until > now())
"""
_IS_ON_OFFER = f"{_HAS_A_PLACE} AND (SELECT c.put_off_at FROM {CLAIMS_ON_I} AND c.reviewer = %(reviewer)s) IS NULL"
_LOCK_FIRST_OPEN = f"""
SELECT i.id FROM queue_items i WHERE {_IN_QUEUE} AND i.status = 'pending' AND {_IS_ON_OFFER} {{}}
ORDER BY i.seq LIMIT 1 FOR NO KEY UPDATE OF i
"""
_NEXT_GROUP = f"""
SELECT i.waiting_group AS key, i.answered_by || i.skipped_by AS done_by FROM queue_items i
WHERE {_IN_QUEUE} AND i.waiting_group {{}} ORDER BY i.waiting_group LIMIT 1
"""
# What a reviewer has done stays pending until others have too. It is passed over a whole group at a time.
_PAST_OWN_WORK = f"""
AND i.seq >= (
    WITH RECURSIVE groups AS (
        ({_NEXT_GROUP.format("IS NOT NULL")})
        UNION ALL SELECT next.* FROM groups, LATERAL ({_NEXT_GROUP.format("> groups.key")}) next)
    SELECT min((SELECT i.seq FROM queue_items i WHERE {_IN_QUEUE} AND i.waiting_group = groups.key AND {_IS_ON_OFFER}
                ORDER BY i.seq LIMIT 1))
    FROM groups WHERE %(reviewer)s <> ALL(done_by))
"""
_LOCK_FIRST_PUT_OFF = f"""
SELECT i.id FROM (SELECT item_id, put_off_at FROM {_MY_CLAIMS} AND put_off_at IS NOT NULL) later
JOIN queue_items i ON {_IN_QUEUE} AND i.id = later.item_id
WHERE {_HAS_A_PLACE} ORDER BY later.put_off_at LIMIT 1 FOR NO KEY UPDATE OF i
"""
_END_LAPSED = f"""
UPDATE queue_claims SET claimed_until = NULL WHERE {OF_ITEM} AND reviewer <> %(reviewer)s AND claimed_until <= now()
"""
# The search saw the claims as they were before it had the lock, so the place is checked again.
_TAKE = f"""
INSERT INTO queue_claims (project_id, queue_id, item_id, seq, reviewer, claimed_until)
SELECT i.project_id, i.queue_id, i.id, i.seq, %(reviewer)s, {_UNTIL} FROM queue_items i
WHERE {_IN_QUEUE} AND i.id = %(item)s AND {_HAS_A_PLACE}
ON CONFLICT (project_id, queue_id, item_id, reviewer)
DO UPDATE SET claimed_at = excluded.claimed_at, claimed_until = excluded.claimed_until, put_off_at = NULL
"""
_END_SURPLUS = f"""
UPDATE queue_claims SET claimed_until = NULL
WHERE {OF_ITEM} AND claimed_until IS NOT NULL AND reviewer NOT IN (
    SELECT reviewer FROM queue_claims WHERE {OF_ITEM} AND claimed_until > now() AND reviewer <> %(reviewer)s
    ORDER BY claimed_at LIMIT %(places)s)
"""
END_CLAIMS = "UPDATE queue_claims SET claimed_until = NULL, put_off_at = NULL"
_OTHERS_HOLD_MY_WORK = f"""
SELECT true FROM queue_items i WHERE {_IN_QUEUE} AND %(reviewer)s <> ALL(i.answered_by || i.skipped_by)
AND i.id = ANY(ARRAY(SELECT item_id FROM queue_claims WHERE {IN_QUEUE} AND claimed_until > now())) LIMIT 1
"""


async def claim_next(db: Db, actor: Actor, queue: QueueRow, reviewer: str) -> Next:
    item = await _claim(db, actor, queue, reviewer)
    return Next(item=item, pending=(await counts_of(db, queue.id)).pending)


async def claim_item(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str) -> Item:
    """This item rather than the next, in place of the one that the reviewer holds. Asking again renews it."""
    terms = await _begin(db, queue, reviewer)
    held = await db.value(f"SELECT item_id FROM {_MY_CLAIMS} AND claimed_until IS NOT NULL", **terms)
    # In order, so that two reviewers who swap items do not deadlock.
    sql = f"SELECT id FROM queue_items WHERE {IN_QUEUE} AND id = ANY(%(ids)s::uuid[]) ORDER BY id FOR NO KEY UPDATE"
    await db.execute(sql, queue=queue.id, ids=[item_id, held or item_id])
    item = await lock_item(db, actor, queue, item_id)
    if await db.execute(_RENEW, item=item.id, **terms):
        return await get_item(db, actor, queue, item.id, reviewer)
    queue.refuse_if_archived("claims")
    if held and held != item.id:
        with suppress(NotFound):  # removed while its lock was awaited
            await release(db, actor, queue, await lock_item(db, actor, queue, held), reviewer, only_own=True)
    if taken := await _take(db, actor, queue, item.id, terms):
        return taken
    shown = await get_item(db, actor, queue, item.id, reviewer)
    if shown.claimed_by and reviewer not in item.answered_by + item.skipped_by:
        raise Conflict(f"item {item.id} is held by {shown.claimed_by}", code="HELD", claimed_by=shown.claimed_by)
    raise Conflict(f"item {item.id} needs no further review from you", code="NOT_CLAIMABLE")


async def others_hold_work_for(db: Db, queue: QueueRow, reviewer: str) -> bool:
    """Whether a claim that lapses or is released could give this reviewer something to do."""
    return bool(await db.value(_OTHERS_HOLD_MY_WORK, queue=queue.id, reviewer=reviewer))


async def _begin(db: Db, queue: QueueRow, reviewer: str) -> dict[str, Any]:
    await db.take_turns(f"claim {queue.id} {reviewer}")  # two tabs of one reviewer get one item
    return {
        "queue": queue.id,
        "reviewer": reviewer,
        "needed": queue.reviewers_per_item,
        "minutes": queue.reservation_minutes,
        "active": queue.archived_at is None,
    }


async def _claim(db: Db, actor: Actor, queue: QueueRow, reviewer: str) -> Item | None:
    terms = await _begin(db, queue, reviewer)
    held = await db.value(_LOCK_HELD, **terms)
    if held and await db.execute(_RENEW, item=held, **terms):
        await bind_answer(db, queue, held)
        return await get_item(db, actor, queue, held, reviewer)
    queue.refuse_if_archived("claims")
    first_open = _LOCK_FIRST_OPEN.format(_PAST_OWN_WORK if queue.reviewers_per_item > 1 else "")
    # First without waiting, so that reviewers do not queue up behind one item. An item that was passed over
    # because someone had it locked may still have a place, so the second search waits.
    for search in (f"{first_open} SKIP LOCKED", first_open, _LOCK_FIRST_PUT_OFF):
        while found := await _found_by(db, search, terms):
            if item := await _take(db, actor, queue, found, terms):
                return item
    return None


async def _found_by(db: Db, search: str, terms: dict[str, Any]) -> str | None:
    # The planner cannot tell that nearly every pending item has a place, and might check and sort them all.
    await db.defer("SET LOCAL enable_sort = off")
    found: str | None = await db.value(search, **terms)
    await db.defer("SET LOCAL enable_sort = on")
    return found


async def _take(db: Db, actor: Actor, queue: QueueRow, item_id: str, terms: dict[str, Any]) -> Item | None:
    await db.defer(_END_LAPSED, item=item_id, **terms)
    if not await db.execute(_TAKE, item=item_id, **terms):
        return None
    await bind_answer(db, queue, item_id)
    item = await get_item(db, actor, queue, item_id, terms["reviewer"])
    await record_for_item(db, actor, Action.ITEM_CLAIMED, queue, item, terms["reviewer"])
    return item


async def release(
    db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str, *, later: bool = False, only_own: bool = False
) -> None:
    """One's own claim or, with none, everyone else's. `later` also offers the item to this reviewer last."""
    of_item = {"queue": queue.id, "item": item.id}
    holders = await db.column(f"SELECT reviewer FROM queue_claims WHERE {OF_ITEM} AND claimed_until > now()", **of_item)
    if reviewer in holders or later or only_own:
        holders = [holder for holder in holders if holder == reviewer]
    elif holders:
        actor.require(Permission.MANAGE_EVALUATIONS)
    await db.execute(
        f"UPDATE queue_claims SET claimed_until = NULL{', put_off_at = now()' if later else ''}"
        f" WHERE {OF_ITEM} AND reviewer = ANY(%(reviewers)s)",
        reviewers=[reviewer, *holders],
        **of_item,
    )
    if holders:
        await record_for_item(db, actor, Action.ITEM_RELEASED, queue, item, reviewer)


async def end_claims(db: Db, queue: QueueRow, item: ItemRow, reviewer: str) -> None:
    """After a review: the reviewer's own claim, and the newest of those for which no place is left."""
    if item.status == "pending":
        places = queue.reviewers_per_item - len(item.answered_by)
        await db.defer(_END_SURPLUS, queue=queue.id, item=item.id, reviewer=reviewer, places=places)
    else:
        await db.defer(f"{END_CLAIMS} WHERE {OF_ITEM}", queue=queue.id, item=item.id)
