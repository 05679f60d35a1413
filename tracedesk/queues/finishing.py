"""Completing, submitting, skipping and reopening: every change of an item's status."""

from typing import Any

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict
from tracedesk.platform.models import now
from tracedesk.platform.schemas import new_id
from tracedesk.queues import answering, claiming, counting, reviews
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import LockedItem, get_item, lock_item, record_for_item
from tracedesk.queues.reviewers import Names
from tracedesk.queues.reviews import ReviewRow
from tracedesk.queues.schemas import Item, Status, Submission

_SAVE = """
UPDATE queue_items
SET status = %(status)s, answered_by = %(answered_by)s, skipped_by = %(skipped_by)s, completed_by = %(completed_by)s,
    completed_at = CASE WHEN %(status)s <> 'pending' THEN now() END, skip_reason = %(skip_reason)s
WHERE project_id = %(project)s AND queue_id = %(queue)s AND id = %(item)s
"""
_ACTIONS = {"pending": Action.ITEM_REVIEWED, "completed": Action.ITEM_COMPLETED, "skipped": Action.ITEM_SKIPPED}


async def complete(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str) -> Item:
    """With the scores that are already on the target, whoever wrote them."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status == "completed":
        raise await _already_completed(db, actor, item)
    review = ReviewRow(id=new_id(), reviewer=reviewer, outcome="answered", saw_other_scores=True, created_at=now())
    await answering.require_every_score(db, queue, item, review)
    await _conclude(db, actor, queue, item, review)
    return await get_item(db, actor, queue, item.id, reviewer)


async def submit(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str, submission: Submission) -> Item:
    """The reviewer's own scores and the completion, together or not at all. Whoever loses a race keeps theirs."""
    item = await lock_item(db, actor, queue, item_id)
    may_have_reviewed = reviewer in item.answered_by or item.status == "completed"
    earlier = await reviews.current_review(db, queue, item.id, reviewer) if may_have_reviewed else None
    is_repeat = earlier is not None and answering.says_the_same(earlier, submission)

    if item.status == "completed" and reviewer not in item.answered_by:
        if not submission.scores:
            raise await _already_completed(db, actor, item)
        if not is_repeat:
            await _keep_late_review(db, actor, queue, item, reviewer, submission)
        refusal = await _already_completed(db, actor, item, "your scores were kept")
        refusal.extra["scores_kept"] = True
        await db.commit()
        raise refusal
    if not is_repeat:
        if item.status == "completed":
            raise await _already_completed(db, actor, item, "reopen it to change your answers")
        review = await answering.checked_review(db, actor, queue, item, reviewer, submission)
        await answering.require_every_score(db, queue, item, review)
        await _conclude(db, actor, queue, item, review)
    return await get_item(db, actor, queue, item.id, reviewer)


async def skip(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str, reason: str | None) -> Item:
    """An item that is already skipped keeps its first skipper, who alone can reword the reason."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status == "completed":
        raise await _already_completed(db, actor, item, "reopen it before skipping it")
    if reviewer in item.answered_by:
        raise Conflict(f"you have already answered item {item.id}")
    reason = reason or None
    rewords = item.completed_by == reviewer and reason not in (None, item.skip_reason)
    if rewords or (item.status == "pending" and reviewer not in item.skipped_by):
        review = ReviewRow(id=new_id(), reviewer=reviewer, outcome="skipped", note=reason, created_at=now())
        await _conclude(db, actor, queue, item, review)
    return await get_item(db, actor, queue, item.id, reviewer)


async def release(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str, *, later: bool) -> Item:
    """Unlike `reopen`, it leaves alone an item that someone has finished in the meantime."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status == "pending":
        await claiming.release(db, actor, queue, item, reviewer, later=later)
    return await get_item(db, actor, queue, item.id, reviewer)


async def reopen(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str) -> Item:
    """Back to pending; for an item that is pending already, this releases the claim."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status == "pending":
        await claiming.release(db, actor, queue, item, reviewer, later=False)
    else:
        if item.answered_by + item.skipped_by != [reviewer]:
            actor.require(Permission.MANAGE_EVALUATIONS)
        await reviews.supersede(db, reviews.of_item(queue, item.id))
        await record_for_item(db, actor, Action.ITEM_REOPENED, queue, item, reviewer, before={"status": item.status})
        item.answered_by, item.skipped_by = [], []
        await _save(db, queue, item, "pending", None)
    return await get_item(db, actor, queue, item.id, reviewer)


async def _conclude(db: Db, actor: Actor, queue: QueueRow, item: LockedItem, review: ReviewRow) -> None:
    """Enter a review, in place of any earlier one by its author, and finish the item if it now has enough."""
    if review.reviewer in item.answered_by + item.skipped_by:
        await _supersede_own(db, queue, item, review.reviewer)
    item.answered_by = [who for who in item.answered_by if who != review.reviewer]
    item.skipped_by = [who for who in item.skipped_by if who != review.reviewer]
    others_have_reviewed = bool(item.answered_by or item.skipped_by)
    (item.answered_by if review.outcome == "answered" else item.skipped_by).append(review.reviewer)

    status: Status = "pending"
    if len(item.answered_by) >= queue.reviewers_per_item:
        status = "completed"
    elif len(item.skipped_by) >= queue.reviewers_per_item:
        status = "skipped"
    review.published = status != "pending"
    await reviews.save(db, queue, item.id, review)
    if review.published and others_have_reviewed:
        await reviews.publish(db, reviews.of_item(queue, item.id))
    await _save(db, queue, item, status, review)
    await claiming.end_claims(db, queue, item, review.reviewer)
    details: dict[str, Any] = {} if review.published else {"outcome": review.outcome}
    await record_for_item(db, actor, _ACTIONS[status], queue, item, review.reviewer, **details)


async def _save(db: Db, queue: QueueRow, item: LockedItem, status: Status, last: ReviewRow | None) -> None:
    await db.execute(
        _SAVE,
        queue=queue.id,
        item=item.id,
        status=status,
        answered_by=item.answered_by,
        skipped_by=item.skipped_by,
        completed_by=last.reviewer if last and status != "pending" else None,
        skip_reason=last.note if last and status == last.outcome == "skipped" else None,
    )
    if status != item.status:
        await counting.adjust(db, queue.id, {item.status: -1, status: 1}, seq=item.seq)
    item.status = status


async def _keep_late_review(
    db: Db, actor: Actor, queue: QueueRow, item: LockedItem, reviewer: str, submission: Submission
) -> None:
    review = await answering.checked_review(db, actor, queue, item, reviewer, submission)
    review.outcome, review.published = "late", True
    await _supersede_own(db, queue, item, reviewer)
    await reviews.save(db, queue, item.id, review)
    await record_for_item(db, actor, Action.ITEM_REVIEWED, queue, item, reviewer, outcome=review.outcome)


async def _supersede_own(db: Db, queue: QueueRow, item: LockedItem, reviewer: str) -> None:
    await reviews.supersede(db, reviews.of_item(queue, item.id, "reviewer = %(reviewer)s", reviewer=reviewer))


async def _already_completed(db: Db, reader: Actor, item: LockedItem, advice: str = "") -> Conflict:
    winner = (await Names.of(db, reader, [item.completed_by])).fields("completed_by", item.completed_by)
    message = f"item {item.id} was already completed by {winner['completed_by']}"
    return Conflict(f"{message}; {advice}" if advice else message, code="ALREADY_COMPLETED", **winner)
