"""Deleting items and queues. The scores written while reviewing stay."""

from collections import Counter, defaultdict

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues import counting, reviews
from tracedesk.queues.finding import QueueRow, queue_named
from tracedesk.queues.items import IN_QUEUE, lock_item, record_for_item

_COUNT_AS_REMOVED = f"""
UPDATE queue_fills SET removed = removed + 1
WHERE {IN_QUEUE} AND id = (SELECT fill_id FROM queue_items WHERE {IN_QUEUE} AND id = %(id)s)
"""


class _Doomed(Struct):
    queue_id: str
    id: str


class _Gone(Struct):
    queue_id: str
    status: str


async def remove_item(db: Db, actor: Actor, queue: QueueRow, item_id: str) -> None:
    item = await lock_item(db, actor, queue, item_id)
    await reviews.leave_scores_behind(db, actor, reviews.of_item(queue, item.id))
    if item.answered_by:
        await db.execute(_COUNT_AS_REMOVED, queue=queue.id, id=item.id)
    await _delete_items(
        db, "project_id = %(project)s AND queue_id = %(queue)s AND id = %(id)s", queue=queue.id, id=item.id
    )
    await record_for_item(db, actor, Action.ITEM_REMOVED, queue, item, None, before={"status": item.status})


async def delete_queue(db: Db, actor: Actor, name: str, confirm: str | None) -> confirming.Deletion:
    queue = await queue_named(db, actor, name, "FOR UPDATE" if confirm else "")
    if not confirming.is_confirmed(confirm, queue.name):
        items = (await counting.counts_of(db, queue.id)).total
        return confirming.dry_run(queue.name, annotation_queues=1, annotation_items=items)
    in_queue = Where("project_id = %(project)s", "queue_id = %(queue)s", queue=queue.id)
    # Items before anything else, as in every other change, so that a review in flight finishes first.
    items = await db.value(
        f"SELECT count(*) FROM (SELECT FROM queue_items WHERE {in_queue} FOR UPDATE) i", queue=queue.id
    )
    await reviews.leave_scores_behind(db, actor, in_queue)
    await db.execute("DELETE FROM queues WHERE project_id = %(project)s AND id = %(queue)s", queue=queue.id)
    deletion = confirming.deleted(annotation_queues=1, annotation_items=items)
    await record(db, actor, Action.QUEUE_DELETED, queue.public_id, queue.name, deleted=deletion.deleted)
    return deletion


async def delete_items(db: Db, actor: Actor, where: Where, *, keep_scores: bool) -> int:
    """Those whose targets are going. Lock them first: a review in flight holds its item."""
    sql = f"{REPLAN}SELECT queue_id, id FROM queue_items WHERE {where} ORDER BY queue_id, seq FOR UPDATE"
    by_queue = defaultdict(list)
    for item in await db.all(_Doomed, sql, **where.params):
        by_queue[item.queue_id].append(item.id)
    for queue_id, ids in by_queue.items():
        if keep_scores:
            await reviews.leave_scores_behind(db, actor, reviews.of_items(queue_id, ids))
        await _delete_items(db, f"{IN_QUEUE} AND id = ANY(%(ids)s::uuid[])", queue=queue_id, ids=ids)
    return sum(map(len, by_queue.values()))


async def _delete_items(db: Db, condition: str, **params: object) -> int:
    gone = await db.all(_Gone, f"DELETE FROM queue_items WHERE {condition} RETURNING queue_id, status", **params)
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for item in gone:
        changes[item.queue_id][item.status] -= 1
    for queue_id in sorted(changes):
        await counting.adjust(db, queue_id, changes[queue_id])
    return len(gone)
