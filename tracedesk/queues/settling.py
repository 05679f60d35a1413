"""What an item's reviews add up to: enough to finish it, a dispute, or not yet either."""

from collections import Counter, defaultdict
from decimal import Decimal

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.models import now
from tracedesk.queues import claiming, counting, reviews
from tracedesk.queues.finding import QueueRow, with_rules_held
from tracedesk.queues.items import IN_QUEUE, ROW_COLUMNS, ItemRow, State, record_for_item
from tracedesk.queues.models import IS_OPEN
from tracedesk.queues.reviews import CURRENT, ReviewRow
from tracedesk.scores.schemas import ScoreRow

_AT_ONCE = 2000
_ACTIONS = {
    "pending": Action.ITEM_REVIEWED,
    "disputed": Action.ITEM_DISPUTED,
    "completed": Action.ITEM_COMPLETED,
    "skipped": Action.ITEM_SKIPPED,
}
_SAVE = f"""
UPDATE queue_items
SET status = %(status)s, answered_by = %(answered_by)s, skipped_by = %(skipped_by)s, completed_by = %(completed_by)s,
    completed_at = %(completed_at)s, skip_reason = %(skip_reason)s
WHERE {IN_QUEUE} AND id = %(item)s
"""
_SETTLED = Batch(id="uuid", status="text", completed_by="text", skip_reason="text")
_SAVE_SETTLED = f"""
UPDATE queue_items i SET status = batch.status, completed_by = batch.completed_by, skip_reason = batch.skip_reason,
                         completed_at = CASE WHEN batch.completed_by IS NOT NULL THEN %(now)s END
FROM {_SETTLED.rows} WHERE {IN_QUEUE} AND i.id = batch.id
"""
_LOCK_WITH_ENOUGH = f"""
SELECT {ROW_COLUMNS} FROM queue_items i WHERE {IN_QUEUE} AND {IS_OPEN}
AND (status = 'disputed' OR greatest(cardinality(answered_by), cardinality(skipped_by)) >= %(needed)s)
ORDER BY seq FOR NO KEY UPDATE
"""


def within(tolerance: float, a: float, b: float) -> bool:
    """Numbers are compared as written, so 0.8 is within 0.1 of 0.7."""
    return abs(Decimal(str(a)) - Decimal(str(b))) <= Decimal(str(tolerance))


def answers_differ(answers: list[ScoreRow], tolerance: float) -> bool:
    """Of one question. Free text never differs."""
    numbers = [answer.value or 0 for answer in answers if answer.data_type == "numeric"]
    if numbers and not within(tolerance, min(numbers), max(numbers)):
        return True
    if answers and answers[0].config_version is None and all(answer.verdict for answer in answers):
        return len({answer.verdict for answer in answers}) > 1  # the pass/fail form, whose labels are free text
    choices = {
        (a.value, a.string_value, *(a.string_values or ()))
        for a in answers
        if a.data_type in ("boolean", "categorical")
    }
    return len(choices) + bool(numbers) > 1


def names_in_dispute(queue: QueueRow, standing: list[ReviewRow]) -> list[str]:
    by_name = defaultdict(list)
    for answer in (answer for review in standing if review.outcome == "answered" for answer in review.answers):
        by_name[answer.name].append(answer)
    return [name for name, answers in by_name.items() if answers_differ(answers, queue.tolerance)]


def _state_of(queue: QueueRow, item: ItemRow, standing: list[ReviewRow]) -> State:
    if len(item.answered_by) >= queue.reviewers_per_item or item.status == "disputed":
        return "disputed" if queue.adjudicate and names_in_dispute(queue, standing) else "completed"
    return "skipped" if len(item.skipped_by) >= queue.reviewers_per_item or item.status == "skipped" else "pending"


async def enter(db: Db, actor: Actor, queue: QueueRow, item: ItemRow, review: ReviewRow) -> None:
    """Enter a review, in place of any earlier one by its author, and finish the item if it now has enough."""
    await take_back(db, actor, queue, item, review.reviewer)
    standing = []
    if item.answered_by or item.skipped_by:
        standing = await reviews.load(db, reviews.of_item(queue, item.id, CURRENT))
        if queue.reviewers_per_item == 1 and item.status == "pending":  # only a number since raised explains this
            queue = await with_rules_held(db, actor, queue)
    (item.answered_by if review.outcome == "answered" else item.skipped_by).append(review.reviewer)
    state = _state_of(queue, item, [*standing, review])
    review.published = state != "pending"
    await reviews.save(db, actor, queue, item, review)
    if review.published and standing:
        await reviews.publish(db, actor, reviews.of_item(queue, item.id))
    await save_item(db, queue, item, state, [*standing, review])
    await claiming.end_claims(db, queue, item, review.reviewer)
    if state == "pending" or (state, review.outcome) == ("skipped", "answered"):
        await record_for_item(db, actor, Action.ITEM_REVIEWED, queue, item, review.reviewer, outcome=review.outcome)
    else:
        await record_for_item(db, actor, _ACTIONS[state], queue, item, review.reviewer)


async def take_back(db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str) -> bool:
    """Supersede this reviewer's own review, if they have one. The item is still to be saved."""
    if reviewer not in item.answered_by + item.skipped_by:
        return False
    await reviews.supersede(db, actor, reviews.by_reviewer(queue, item.id, reviewer))
    item.answered_by = [who for who in item.answered_by if who != reviewer]
    item.skipped_by = [who for who in item.skipped_by if who != reviewer]
    return True


async def save_item(db: Db, queue: QueueRow, item: ItemRow, state: State, standing: list[ReviewRow]) -> None:
    before = item.status
    _move(item, state, standing)
    kept = {
        name: getattr(item, name) for name in ("status", "answered_by", "skipped_by", "completed_by", "skip_reason")
    }
    await db.defer(_SAVE, queue=queue.id, item=item.id, completed_at=now() if item.completed_by else None, **kept)
    if state != before:
        await counting.adjust(db, queue.id, {before: -1, state: 1}, seq=item.seq)


async def apply_new_rules(db: Db, actor: Actor, queue: QueueRow) -> int:
    """Settle the open items that now have enough reviews, or are no longer disputed. Finished ones stay finished."""
    ready = await db.all(ItemRow, _LOCK_WITH_ENOUGH, queue=queue.id, needed=queue.reviewers_per_item)
    change: Counter[str] = Counter()
    settled = 0
    for start in range(0, len(ready), _AT_ONCE):
        part, moved = ready[start : start + _AT_ONCE], []
        standing = await reviews.by_item(db, reviews.of_items(queue.id, [item.id for item in part], CURRENT))
        for item in part:
            if (state := _state_of(queue, item, standing[item.id])) != item.status:
                change.update({item.status: -1, state: 1})
                _move(item, state, standing[item.id])
                moved.append(item)
        of_moved = reviews.of_items(queue.id, [item.id for item in moved])
        await reviews.publish(db, actor, of_moved)
        await db.execute(_SAVE_SETTLED, queue=queue.id, now=now(), **_SETTLED.of(moved))
        await db.execute(f"{claiming.END_CLAIMS} WHERE {of_moved}", **of_moved.params)
        settled += len(moved)
    await counting.adjust(db, queue.id, change)
    return settled


def _move(item: ItemRow, state: State, standing: list[ReviewRow]) -> None:
    """A finished item is signed by the last of those whose reviews made it so."""
    signers = {"completed": ("answered", "decision"), "skipped": ("skipped",)}.get(state, ())
    last = next((review for review in reversed(standing) if review.outcome in signers), None)
    item.status = state
    if last or state != "skipped":
        item.completed_by = last.reviewer if last else None
        item.skip_reason = last.note if last and state == "skipped" else None
