"""Reading and locking items."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import REPLAN, Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Listing, Seq, Where
from tracedesk.queues import reviewers
from tracedesk.queues.finding import QueueRow, is_confined
from tracedesk.queues.schemas import Fill, Item, ItemPage, ItemQuery, Status

# The rows of a table that belong to one item.
OF_ITEM = "project_id = %(project)s AND queue_id = %(queue)s AND item_id = %(item)s"
CLAIMS_ON_I = "queue_claims c WHERE c.project_id = %(project)s AND c.queue_id = i.queue_id AND c.item_id = i.id"


class _ItemColumns(Struct, kw_only=True):
    id: str
    seq: int
    trace_id: str | None
    observation_id: str | None
    session_id: str | None
    status: Status
    completed_by: str | None
    skip_reason: str | None


class LockedItem(_ItemColumns, kw_only=True):
    answered_by: list[str]
    skipped_by: list[str]


class _ShownItem(_ItemColumns, kw_only=True):
    added_at: datetime
    completed_at: datetime | None
    claimed_by: str | None
    claimed_until: datetime | None
    fill: dict[str, Any] | None


_SHOWN = f"""
{", ".join(f"i.{column}" for column in _ItemColumns.__struct_fields__)}, i.added_at, i.completed_at,
claim.reviewer AS claimed_by, claim.claimed_until,
(SELECT jsonb_build_object('filter', f.filter, 'order', f.sampling) FROM queue_fills f
 WHERE f.project_id = %(project)s AND f.queue_id = i.queue_id AND f.id = i.fill_id) AS fill
"""
# Of several live claims, the reader's own is the one shown.
_WITH_CLAIM = f"""
queue_items i LEFT JOIN LATERAL (SELECT c.reviewer, c.claimed_until FROM {CLAIMS_ON_I} AND c.claimed_until > now()
                                 ORDER BY c.reviewer = %(reader)s DESC, c.claimed_at LIMIT 1) claim ON true
"""
_ITEMS = Listing("items", _ShownItem, _SHOWN, _WITH_CLAIM, {"i.seq": Seq})
_WORK_OF = """
(i.completed_by = {0} OR i.id = (SELECT item_id FROM queue_claims WHERE project_id = %(project)s
                                 AND queue_id = %(queue)s AND reviewer = {0} AND claimed_until > now()))
"""


def _visible_to(actor: Actor, queue: QueueRow, reviewer: str | None = None) -> Where:
    reader = reviewer or reviewers.by_account(actor.account_id or "")
    where = Where("i.project_id = %(project)s", "i.queue_id = %(queue)s", queue=queue.id, reader=reader)
    if is_confined(actor):
        where.add(f"EXISTS (SELECT FROM {CLAIMS_ON_I} AND c.reviewer = %(reader)s)")
    return where


def _no_item(queue: QueueRow, item_id: str) -> NotFound:
    return NotFound(f"there is no item {item_id} in the queue {queue.name}")


async def lock_item(db: Db, actor: Actor, queue: QueueRow, item_id: str) -> LockedItem:
    """Every change to an item, its claims or its reviews is made under this lock."""
    where = _visible_to(actor, queue)
    where.add("i.id = {}", item_id)
    sql = f"SELECT {', '.join(LockedItem.__struct_fields__)} FROM queue_items i WHERE {where} FOR NO KEY UPDATE OF i"
    item = await db.first(LockedItem, sql, **where.params)
    if item is None:
        raise _no_item(queue, item_id)
    return item


async def get_item(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str | None = None) -> Item:
    where = _visible_to(actor, queue, reviewer)
    where.add("i.id = {}", item_id)
    rows = await db.all(_ShownItem, f"SELECT {_SHOWN} FROM {_WITH_CLAIM} WHERE {where}", **where.params)
    if not rows:
        raise _no_item(queue, item_id)
    return (await _present(db, actor, rows))[0]


async def list_items(db: Db, actor: Actor, queue: QueueRow, query: ItemQuery) -> ItemPage:
    where = _visible_to(actor, queue)
    where.add("i.status = {}", query.status)
    if query.status is None:
        where.add(on_request("i.added_at"))
    where.add(_WORK_OF, query.annotator and reviewers.by_name(query.annotator))
    where.add(_WORK_OF, query.account and reviewers.by_account(actor.resolve_account(query.account, "account")))
    rows, paging = await _ITEMS.page(db, where, query, prefix=REPLAN)
    return ItemPage(items=await _present(db, actor, rows), **paging)


async def record_for_item(
    db: Db, actor: Actor, action: Action, queue: QueueRow, item: Item | LockedItem, reviewer: str | None, **details: Any
) -> None:
    if annotator := reviewers.annotator_of(reviewer):
        details["annotator"] = annotator
    await record(db, actor, action, item.id, f"{queue.name} #{item.seq}", queue=queue.public_id, **details)


async def _present(db: Db, reader: Actor, rows: list[_ShownItem]) -> list[Item]:
    names = await reviewers.Names.of(db, reader, (who for row in rows for who in (row.claimed_by, row.completed_by)))
    return [
        Item(
            id=row.id,
            trace_id=row.trace_id,
            observation_id=row.observation_id,
            session_id=row.session_id,
            status=row.status,
            seq=row.seq,
            added_at=row.added_at,
            fill=Fill(at=row.added_at, **row.fill) if row.fill and not is_confined(reader) else None,
            claimed_until=row.claimed_until,
            completed_at=row.completed_at,
            skip_reason=row.skip_reason,
            **names.fields("claimed_by", row.claimed_by),
            **names.fields("completed_by", row.completed_by),
        )
        for row in rows
    ]
