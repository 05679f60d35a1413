"""Reading and locking items."""

from datetime import datetime
from typing import Any, Literal

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Listing, Seq, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues import reviewers
from tracedesk.queues.counting import Tally, counts_of
from tracedesk.queues.finding import QueueRow, is_confined
from tracedesk.queues.item_schemas import Fill, Item, ItemPage, ItemQuery
from tracedesk.queues.models import IS_OPEN
from tracedesk.queues.schemas import Counts
from tracedesk.queues.targets import Pointer, newest_answer

State = Literal["pending", "disputed", "completed", "skipped"]

IN_QUEUE = "project_id = %(project)s AND queue_id = %(queue)s"
# The rows of a table that belong to one item.
OF_ITEM = f"{IN_QUEUE} AND item_id = %(item)s"
CLAIMS_ON_I = "queue_claims c WHERE c.project_id = %(project)s AND c.queue_id = i.queue_id AND c.item_id = i.id"


class ItemRow(Pointer, kw_only=True):
    id: str
    seq: int
    status: State
    answered_by: list[str]
    skipped_by: list[str]
    completed_by: str | None
    skip_reason: str | None


class _ShownItem(ItemRow, kw_only=True):
    added_at: datetime
    completed_at: datetime | None
    claimed_by: str | None
    claimed_until: datetime | None
    fill: dict[str, Any] | None


ROW_COLUMNS = ", ".join(f"i.{column}" for column in ItemRow.__struct_fields__)
_SHOWN = f"""
{ROW_COLUMNS}, i.added_at, i.completed_at, claim.reviewer AS claimed_by, claim.claimed_until,
(SELECT jsonb_build_object('filter', f.filter, 'order', f.sampling) FROM queue_fills f
 WHERE f.project_id = %(project)s AND f.queue_id = i.queue_id AND f.id = i.fill_id) AS fill
"""
# Of several live claims, the reader's own is the one shown.
_WITH_CLAIM = f"""
queue_items i LEFT JOIN LATERAL (SELECT c.reviewer, c.claimed_until FROM {CLAIMS_ON_I} AND c.claimed_until > now()
                                 ORDER BY c.reviewer = %(reader)s DESC, c.claimed_at LIMIT 1) claim ON true
"""
_ITEMS = Listing("items", _ShownItem, _SHOWN, _WITH_CLAIM, {"i.seq": Seq})
_HELD = f"SELECT item_id FROM queue_claims WHERE {IN_QUEUE} AND claimed_until > now()"
_HELD_BY = f"i.id = ({_HELD} AND reviewer = {{0}})"
# Only finished items, so that this filter tells nothing of a review that is still blind.
_FINISHED_BY = f"""
i.completed_by IS NOT NULL AND EXISTS (
    SELECT FROM reviews WHERE {IN_QUEUE} AND item_id = i.id AND reviewer = {{0}} AND published
    AND superseded_at IS NULL AND outcome <> 'late' AND (outcome = 'skipped') = (i.status = 'skipped') OFFSET 0)
"""
# It adds nothing to the other conditions, but lets the planner follow the reviewer's work instead of the whole queue.
_TOUCHED_BY = f"""
i.seq IN (SELECT seq FROM queue_claims WHERE {IN_QUEUE} AND reviewer = {{0}} AND {on_request("claimed_at")})
"""
_BIND = f"""
UPDATE queue_items i SET trace_id = {newest_answer("i")} WHERE {IN_QUEUE} AND id = %(item)s AND trace_id IS NULL
RETURNING trace_id
"""


def _visible_to(actor: Actor, queue: QueueRow, reviewer: str | None = None) -> Where:
    reader = reviewer or reviewers.by_account(actor.account_id or "")
    where = Where("i.project_id = %(project)s", "i.queue_id = %(queue)s", queue=queue.id, reader=reader)
    if is_confined(actor):
        where.add(f"EXISTS (SELECT FROM {CLAIMS_ON_I} AND c.reviewer = %(reader)s OFFSET 0)")
    return where


def _no_item(queue: QueueRow, item_id: str) -> NotFound:
    return NotFound(f"there is no item {item_id} in the queue {queue.name}")


async def lock_item(db: Db, actor: Actor, queue: QueueRow, item_id: str) -> ItemRow:
    """Every change to an item, its claims or its reviews is made under this lock."""
    where = _visible_to(actor, queue)
    where.add("i.id = {}", item_id)
    sql = f"SELECT {ROW_COLUMNS} FROM queue_items i WHERE {where} FOR NO KEY UPDATE OF i"
    item = await db.first(ItemRow, sql, **where.params)
    if item is None:
        raise _no_item(queue, item_id)
    item.trace_id = item.trace_id or await bind_answer(db, queue, item.id)
    return item


async def bind_answer(db: Db, queue: QueueRow, item_id: str) -> str | None:
    """An experiment item that was queued before its answer takes the newest one, and keeps it from then on."""
    return await db.value(_BIND, queue=queue.id, item=item_id) if queue.target_type == "experiment_item" else None


async def get_item(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str | None = None) -> Item:
    where = _visible_to(actor, queue, reviewer)
    where.add("i.id = {}", item_id)
    rows = await db.all(_ShownItem, f"SELECT {_SHOWN} FROM {_WITH_CLAIM} WHERE {where}", **where.params)
    if not rows:
        raise _no_item(queue, item_id)
    return (await _present(db, actor, queue, rows))[0]


async def list_items(db: Db, actor: Actor, queue: QueueRow, query: ItemQuery, after_seq: int | None = None) -> ItemPage:
    where = _visible_to(actor, queue)
    if query.status == "pending" or query.reserved or query.disputed:
        where.add(f"i.{IS_OPEN}")
    elif query.status is None:
        where.add(on_request("i.added_at"))
    where.add("i.status = {}", None if query.status == "pending" else query.status)
    if query.disputed is not None:
        where.add(f"i.status {'=' if query.disputed else '<>'} 'disputed'")
    if query.reserved is not None:
        where.add(f"i.id = ANY(ARRAY({_HELD}))" if query.reserved else "claim.reviewer IS NULL")
    where.add("i.seq > {}", after_seq)
    where.add(_TOUCHED_BY, reviewers.acting_reviewer(actor) if is_confined(actor) else None)
    work_of = _HELD_BY if query.status == "pending" else f"{_TOUCHED_BY} AND ({_FINISHED_BY} OR {_HELD_BY})"
    where.add(work_of, query.annotator and reviewers.by_name(query.annotator))
    where.add(work_of, query.account and reviewers.by_account(actor.resolve_account(query.account, "account")))
    rows, paging = await _ITEMS.page(db, where, query, prefix=REPLAN)
    return ItemPage(items=await _present(db, actor, queue, rows), **paging)


async def counts_as_listed(db: Db, actor: Actor, queue: QueueRow) -> Counts:
    """The queue's counts or, for someone who sees only the items handed to them, the counts of those."""
    if not is_confined(actor):
        return await counts_of(db, queue.id)
    sql = f"""
    SELECT (SELECT status FROM queue_items WHERE {IN_QUEUE} AND id = c.item_id) FROM queue_claims c
    WHERE {IN_QUEUE} AND reviewer = %(reviewer)s AND {on_request("claimed_at")}
    """
    sql = f"SELECT jsonb_object_agg(status, n) FROM (SELECT status, count(*) AS n FROM ({sql}) mine GROUP BY 1) tally"
    found = await db.value(sql, queue=queue.id, reviewer=reviewers.acting_reviewer(actor)) or {}
    return Tally(*(found.get(state, 0) for state in Tally._fields)).counts


async def record_for_item(
    db: Db, actor: Actor, action: Action, queue: QueueRow, item: Item | ItemRow, reviewer: str | None, **details: Any
) -> None:
    if annotator := reviewers.annotator_of(reviewer):
        details["annotator"] = annotator
    await record(db, actor, action, item.id, f"{queue.name} #{item.seq}", queue=queue.public_id, **details)


def _may_see_fill(reader: Actor, queue: QueueRow, row: _ShownItem) -> bool:
    """A filter can name an end user, or give away the judge's verdict on an item that is to be answered blind."""
    fill = row.fill or {}
    tells_a_score = fill["order"] == "scores" or not fill["filter"].keys().isdisjoint(("verdict", "score"))
    return not is_confined(reader) and not (tells_a_score and row.status == "pending" and not queue.shows_other_scores)


async def _present(db: Db, reader: Actor, queue: QueueRow, rows: list[_ShownItem]) -> list[Item]:
    names = await reviewers.Names.of(db, reader, (who for row in rows for who in (row.claimed_by, row.completed_by)))
    return [
        Item(
            id=row.id,
            **row.scored,
            run_id=row.run_id,
            item_id=row.case_id,
            status="pending" if row.status == "disputed" else row.status,
            disputed=row.status == "disputed",
            answers=len(row.answered_by) if max(queue.reviewers_per_item, len(row.answered_by)) > 1 else None,
            seq=row.seq,
            added_at=row.added_at,
            fill=Fill(at=row.added_at, **row.fill) if row.fill and _may_see_fill(reader, queue, row) else None,
            claimed_until=row.claimed_until,
            completed_at=row.completed_at,
            skip_reason=row.skip_reason,
            **names.fields("claimed_by", row.claimed_by),
            **names.fields("completed_by", row.completed_by),
        )
        for row in rows
    ]
