"""Reviews: one row each, holding its answers. They become scores when the review is published, which is
once its item is finished, disputed or removed; until then no score query can reveal them."""

from collections import defaultdict
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from tracedesk.datasets.cases import put_cases, retract_case
from tracedesk.datasets.declaring import as_json
from tracedesk.datasets.schemas import NewCase
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.models import now
from tracedesk.platform.paging import Where
from tracedesk.platform.schemas import new_id
from tracedesk.queues import reviewers
from tracedesk.queues.corrections import case_id
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Item, Review, ReviewAnswer
from tracedesk.queues.items import IN_QUEUE, OF_ITEM, ItemRow
from tracedesk.scores.schemas import ScoreRow
from tracedesk.scores.writing import insert_rows

Outcome = Literal["answered", "skipped", "late", "decision"]

CURRENT = "superseded_at IS NULL"


class ReviewRow(Struct, kw_only=True):
    id: str = field(default_factory=new_id)
    item_id: str = ""
    seq: int = 0
    reviewer: str
    outcome: Outcome
    answers: list[ScoreRow] = []
    note: str | None = None
    correction: Any = None
    dataset: str | None = None
    dataset_case: Any = None
    saw_other_scores: bool = False
    published: bool = False
    created_at: datetime = field(default_factory=now)
    superseded_at: datetime | None = None
    seconds: float | None = None


_FIELDS = ReviewRow.__struct_fields__
_INSERT = f"""
INSERT INTO reviews (project_id, queue_id, {", ".join(_FIELDS)})
SELECT %(project)s, %(queue)s, {", ".join(f"%({name})s" for name in _FIELDS[:-1])},
       (SELECT extract(epoch FROM now() - claimed_at) FROM queue_claims
        WHERE {OF_ITEM} AND reviewer = %(reviewer)s AND claimed_until IS NOT NULL)
"""
# For a reviewer who was never handed the item.
_NOTE_AS_TOUCHED = """
INSERT INTO queue_claims (project_id, queue_id, item_id, seq, reviewer, claimed_at)
VALUES (%(project)s, %(queue)s, %(item)s, %(seq)s, %(reviewer)s, 'infinity') ON CONFLICT DO NOTHING
"""
_SCORES_OF = """
project_id = %(project)s AND id IN (SELECT (json_array_elements(answers) ->> 'id')::uuid FROM reviews WHERE {})
"""
_answers_decoder = msgspec.json.Decoder(list[ScoreRow])


def of_item(queue: QueueRow, item_id: str, *conditions: str, **params: Any) -> Where:
    return Where(OF_ITEM, *conditions, queue=queue.id, item=item_id, **params)


def of_items(queue_id: str, item_ids: list[str], *conditions: str, **params: Any) -> Where:
    return Where(IN_QUEUE, "item_id = ANY(%(items)s::uuid[])", *conditions, queue=queue_id, items=item_ids, **params)


def by_reviewer(queue: QueueRow, item_id: str, reviewer: str) -> Where:
    return of_item(queue, item_id, CURRENT, "outcome <> 'decision'", "reviewer = %(reviewer)s", reviewer=reviewer)


async def load(db: Db, where: Where) -> list[ReviewRow]:
    """Oldest first."""
    rows = await db.all(ReviewRow, f"SELECT {', '.join(_FIELDS)} FROM reviews WHERE {where}", **where.params)
    for row in rows:
        row.answers = _answers_decoder.decode(row.answers)  # type: ignore[arg-type]
    return sorted(rows, key=lambda row: row.id)


async def by_item(db: Db, where: Where) -> dict[str, list[ReviewRow]]:
    grouped = defaultdict(list)
    for review in await load(db, where):
        grouped[review.item_id].append(review)
    return grouped


async def save(db: Db, actor: Actor, queue: QueueRow, item: ItemRow, review: ReviewRow) -> None:
    review.item_id, review.seq = item.id, item.seq
    fields = msgspec.structs.asdict(review)
    waiting_case = None if review.published else review.dataset_case
    fields.update(
        answers=as_json(review.answers), correction=as_json(review.correction), dataset_case=as_json(waiting_case)
    )
    await db.defer(_INSERT, queue=queue.id, item=item.id, **fields)
    await db.defer(_NOTE_AS_TOUCHED, queue=queue.id, item=item.id, seq=item.seq, reviewer=review.reviewer)
    if review.published:
        await _make_known(db, actor, [review])


async def publish(db: Db, actor: Actor, where: Where) -> None:
    waiting = Where(*where.conditions, "NOT published", CURRENT, **where.params)
    if rows := await load(db, waiting):
        for row in rows:
            row.dataset_case = row.dataset_case and msgspec.json.decode(row.dataset_case, type=NewCase)
        await _make_known(db, actor, rows)
        await db.execute(f"UPDATE reviews SET published = true, dataset_case = NULL WHERE {waiting}", **waiting.params)


async def _make_known(db: Db, actor: Actor, published: list[ReviewRow]) -> None:
    if answers := [answer for review in published for answer in review.answers]:
        await insert_rows(db, answers)
    for dataset in sorted({review.dataset for review in published if review.dataset}):
        await put_cases(db, actor, dataset, [review.dataset_case for review in published if review.dataset == dataset])


async def supersede(db: Db, actor: Actor, where: Where) -> None:
    """Their scores stay, marked, and stop counting as anyone's current verdict. Their cases leave their datasets."""
    current = Where(*where.conditions, CURRENT, **where.params)
    for review in await load(db, Where(*current.conditions, "published", "dataset IS NOT NULL", **current.params)):
        await retract_case(db, actor, review.dataset or "", case_id(review.item_id, review.reviewer))
    sql = f"UPDATE scores SET superseded = true, review_id = NULL WHERE {_SCORES_OF.format(current)}"
    await db.execute(sql, **current.params)
    await db.execute(f"UPDATE reviews SET superseded_at = now(), dataset_case = NULL WHERE {current}", **current.params)


async def leave_scores_behind(db: Db, actor: Actor, where: Where) -> None:
    """Before these reviews are deleted with their items: the answers are the work, and must outlive them."""
    await publish(db, actor, where)
    await db.execute(f"UPDATE scores SET review_id = NULL WHERE {_SCORES_OF.format(where)}", **where.params)


async def visible_reviews(
    db: Db, reader: Actor, queue: QueueRow, items: list[Item], own: str | None = None
) -> dict[str, list[Review]]:
    """By item. One that is unpublished shows only to its author; so does any, while a blind item awaits answers."""
    own = own or reviewers.by_account(reader.account_id or "")
    blind = {item.id for item in items if item.status == "pending" and not (item.disputed or queue.shows_other_scores)}
    rows = await load(db, of_items(queue.id, [item.id for item in items]))
    rows = [row for row in rows if row.reviewer == own or (row.published and row.item_id not in blind)]
    names = await reviewers.Names.of(db, reader, (row.reviewer for row in rows))
    shown: dict[str, list[Review]] = {item.id: [] for item in items}
    for row in rows:
        same = ("id", "outcome", "note", "correction", "dataset", "saw_other_scores", "created_at", "superseded_at")
        shown[row.item_id].append(
            Review(
                answers=list(map(shown_answer, row.answers)),
                seconds=row.seconds and round(row.seconds, 1),
                **{name: getattr(row, name) for name in same},
                **names.fields("reviewer", row.reviewer),
            )
        )
    return shown


def shown_answer(score: ScoreRow) -> ReviewAnswer:
    answer = msgspec.convert(score, ReviewAnswer, from_attributes=True)
    answer.label = score.metadata.get("label") if isinstance(score.metadata, dict) else None
    if score.data_type == "boolean":
        answer.value = int(score.value or 0)
    return answer
