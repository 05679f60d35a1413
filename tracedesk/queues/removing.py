"""Deleting items and queues. The scores written while reviewing stay."""

from collections import Counter, defaultdict

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.paging import Where
from tracedesk.queues import counting, reviews
from tracedesk.queues.finding import QueueRow, queue_named
from tracedesk.queues.items import lock_item, record_for_item

_OF_TRACES = "project_id = %(project)s AND trace_id = ANY(%(traces)s::uuid[])"


class _Gone(Struct):
    queue_id: str
    status: str


async def remove_item(db: Db, actor: Actor, queue: QueueRow, item_id: str) -> None:
    item = await lock_item(db, actor, queue, item_id)
    await reviews.leave_scores_behind(db, actor, reviews.of_item(queue, item.id))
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


async def delete_items_of_traces(db: Db, trace_ids: list[str]) -> int:
    return await _delete_items(db, _OF_TRACES, traces=trace_ids)


async def _delete_items(db: Db, condition: str, **params: object) -> int:
    gone = await db.all(_Gone, f"DELETE FROM queue_items WHERE {condition} RETURNING queue_id, status", **params)
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for item in gone:
        changes[item.queue_id][item.status] -= 1
    for queue_id in sorted(changes):
        await counting.adjust(db, queue_id, changes[queue_id])
    return len(gone)
