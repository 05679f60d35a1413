"""Reviews: one row each, holding its answers. They become scores when the review is published, which is
once its item is finished or removed; until then no score query can reveal them."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct
from psycopg.types.json import Json

from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.paging import Where
from tracedesk.queues import reviewers
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import OF_ITEM, get_item
from tracedesk.queues.schemas import Review, ReviewAnswer, Reviews
from tracedesk.scores.schemas import ScoreRow
from tracedesk.scores.writing import insert_rows

Outcome = Literal["answered", "skipped", "late"]


class ReviewRow(Struct, kw_only=True):
    id: str
    reviewer: str
    outcome: Outcome
    answers: list[ScoreRow] = []
    note: str | None = None
    correction: str | None = None
    saw_other_scores: bool = False
    published: bool = False
    created_at: datetime
    superseded_at: datetime | None = None


_FIELDS = ReviewRow.__struct_fields__
_INSERT = f"""
INSERT INTO reviews (project_id, queue_id, item_id, {", ".join(_FIELDS)})
VALUES (%(project)s, %(queue)s, %(item)s, {", ".join(f"%({field})s" for field in _FIELDS)})
"""
_SCORES_OF = """
project_id = %(project)s AND id IN (SELECT (json_array_elements(answers) ->> 'id')::uuid FROM reviews WHERE {})
"""


def of_item(queue: QueueRow, item_id: str, *conditions: str, **params: Any) -> Where:
    return Where(OF_ITEM, *conditions, queue=queue.id, item=item_id, **params)


async def _load(db: Db, where: Where) -> list[ReviewRow]:
    sql = f"SELECT {', '.join(_FIELDS)} FROM reviews WHERE {where} ORDER BY id"
    rows = await db.all(ReviewRow, sql, **where.params)
    for row in rows:
        row.answers = msgspec.json.decode(row.answers, type=list[ScoreRow])  # type: ignore[call-overload]
    return rows


async def current_review(db: Db, queue: QueueRow, item_id: str, reviewer: str) -> ReviewRow | None:
    where = of_item(queue, item_id, "superseded_at IS NULL", "reviewer = %(reviewer)s", reviewer=reviewer)
    return next(iter(await _load(db, where)), None)


async def save(db: Db, queue: QueueRow, item_id: str, review: ReviewRow) -> None:
    fields = msgspec.structs.asdict(review) | {"answers": Json(review.answers)}
    await db.execute(_INSERT, queue=queue.id, item=item_id, **fields)
    if review.published and review.answers:
        await insert_rows(db, review.answers)


async def publish(db: Db, where: Where) -> None:
    waiting = Where(*where.conditions, "NOT published", "superseded_at IS NULL", **where.params)
    if answers := [answer for review in await _load(db, waiting) for answer in review.answers]:
        await insert_rows(db, answers)
    await db.execute(f"UPDATE reviews SET published = true WHERE {waiting}", **waiting.params)


async def supersede(db: Db, where: Where) -> None:
    """Their scores stay, marked, and stop counting as anyone's current verdict."""
    current = Where(*where.conditions, "superseded_at IS NULL", **where.params)
    sql = f"UPDATE scores SET superseded = true, review_id = NULL WHERE {_SCORES_OF.format(current)}"
    await db.execute(sql, **current.params)
    await db.execute(f"UPDATE reviews SET superseded_at = now() WHERE {current}", **current.params)


async def leave_scores_behind(db: Db, where: Where) -> None:
    """Before these reviews are deleted with their items: the answers are the work, and must outlive them."""
    await publish(db, where)
    await db.execute(f"UPDATE scores SET review_id = NULL WHERE {_SCORES_OF.format(where)}", **where.params)


async def list_reviews(db: Db, reader: Actor, queue: QueueRow, item_id: str) -> Reviews:
    """An unpublished review shows only to its author."""
    await get_item(db, reader, queue, item_id)
    me = reviewers.by_account(reader.account_id or "")
    rows = await _load(db, of_item(queue, item_id, "(published OR reviewer = %(me)s)", me=me))
    names = await reviewers.Names.of(db, reader, (row.reviewer for row in rows))
    shown = [
        Review(
            id=row.id,
            outcome=row.outcome,
            answers=msgspec.convert(row.answers, list[ReviewAnswer], from_attributes=True),
            note=row.note,
            correction=row.correction,
            saw_other_scores=row.saw_other_scores,
            created_at=row.created_at,
            superseded_at=row.superseded_at,
            **names.fields("reviewer", row.reviewer),
        )
        for row in rows
    ]
    return Reviews(reviews=shown)


class Remark(Struct):
    item_id: str
    note: str | None
    correction: str | None


async def remarks_on(db: Db, queue: QueueRow, item_ids: list[str]) -> list[Remark]:
    """The notes and corrections of the reviews that stand."""
    sql = """
    SELECT item_id, note, correction FROM reviews
    WHERE project_id = %(project)s AND queue_id = %(queue)s AND item_id = ANY(%(items)s::uuid[]) AND published
      AND superseded_at IS NULL AND outcome <> 'skipped' AND num_nonnulls(note, correction) > 0 ORDER BY id
    """
    return await db.all(Remark, sql, queue=queue.id, items=item_ids)
