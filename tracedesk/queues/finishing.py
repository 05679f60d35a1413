"""What reviewers and editors do to an item: completing, submitting, skipping, resolving and reopening."""

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.queues import answering, claiming, pass_fail, reviews, settling
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Annotation, Item, Resolution, Submission
from tracedesk.queues.items import ItemRow, get_item, lock_item, record_for_item
from tracedesk.queues.reviewers import Names
from tracedesk.queues.reviews import CURRENT, ReviewRow

_HAS_ENOUGH = ("completed", "disputed")


async def complete(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str) -> Item:
    """With the scores that are already on the target, whoever wrote them."""
    item = await lock_item(db, actor, queue, item_id)
    answering.require_form(queue, "complete")
    if item.status in _HAS_ENOUGH:
        raise await _too_late(db, actor, item)
    review = ReviewRow(reviewer=reviewer, outcome="answered", saw_other_scores=True)
    await answering.require_every_score(db, queue, item, review)
    await settling.enter(db, actor, queue, item, review)
    return await get_item(db, actor, queue, item.id, reviewer)


async def submit(
    db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str, form: Submission | Annotation
) -> Item:
    """The reviewer's own scores and the completion, together or not at all. Whoever loses a race keeps theirs."""
    item = await lock_item(db, actor, queue, item_id)
    answering.require_form(queue, "annotate" if isinstance(form, Annotation) else "submit")
    submission = pass_fail.as_submission(form) if isinstance(form, Annotation) else form
    has_enough, has_answered = item.status in _HAS_ENOUGH, reviewer in item.answered_by
    earlier = (
        await reviews.load(db, reviews.by_reviewer(queue, item.id, reviewer)) if has_enough or has_answered else []
    )
    is_repeat = any(answering.says_the_same(queue, review, submission) for review in earlier)

    if has_enough and not has_answered:
        if not submission.scores:
            raise await _too_late(db, actor, item)
        if not is_repeat:
            await _keep_late_review(db, actor, queue, item, reviewer, submission)
        refusal = await _too_late(db, actor, item, "your scores were kept")
        refusal.extra["scores_kept"] = True
        await db.commit()
        raise refusal
    if not is_repeat:
        if has_enough:
            raise await _too_late(db, actor, item, "reopen it to change your answers")
        review = await answering.checked_review(db, actor, queue, item, reviewer, submission)
        await answering.require_every_score(db, queue, item, review)
        if item.status == "skipped" and item.answered_by:
            _unblind(review)
        await settling.enter(db, actor, queue, item, review)
    return await get_item(db, actor, queue, item.id, reviewer)


async def skip(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str, reason: str | None) -> Item:
    """An item that is already skipped keeps its skipper, who alone can reword the reason."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status in _HAS_ENOUGH:
        raise await _too_late(db, actor, item, "reopen it before skipping it")
    if reviewer in item.answered_by:
        raise Conflict(f"you have already answered item {item.id}")
    reason = reason or None
    rewords = item.completed_by == reviewer and reason not in (None, item.skip_reason)
    if rewords or (item.status == "pending" and reviewer not in item.skipped_by):
        await settling.enter(db, actor, queue, item, ReviewRow(reviewer=reviewer, outcome="skipped", note=reason))
    return await get_item(db, actor, queue, item.id, reviewer)


async def resolve(db: Db, actor: Actor, queue: QueueRow, item_id: str, decider: str, resolution: Resolution) -> Item:
    """Finish an open item with the reviews that it has, and with a decision that stands above them."""
    item = await lock_item(db, actor, queue, item_id)
    if resolution.verdict and queue.form != "pass_fail":
        raise Invalid(f"`verdict` is for the pass_fail form; the queue {queue.name} is decided by `scores`")
    answers = pass_fail.decided_in(resolution) if queue.form == "pass_fail" else resolution.scores
    if answers:
        actor.require(Permission.ANSWER)
    standing = await reviews.load(db, reviews.of_item(queue, item.id, CURRENT))
    # A decision between people's answers is a person's too, whoever relays it.
    is_human = resolution.human_annotated or queue.form == "pass_fail"
    is_human |= any(answer.human_annotated for review in standing for answer in review.answers)
    submission = Submission(scores=answers, note=resolution.note, human_annotated=is_human)
    if item.status in ("completed", "skipped"):
        own = (review for review in standing if (review.outcome, review.reviewer) == ("decision", decider))
        if not any(answering.says_the_same(queue, review, submission) for review in own):
            raise await _too_late(db, actor, item, "reopen it first")
        return await get_item(db, actor, queue, item.id, decider)

    decision = await answering.checked_review(db, actor, queue, item, decider, submission)
    if not item.answered_by:
        await answering.require_every_score(db, queue, item, decision)
    decision.outcome, decision.published, decision.saw_other_scores = "decision", True, True
    for score in decision.answers:
        score.decision = True
    await reviews.publish(db, actor, reviews.of_item(queue, item.id))
    await reviews.save(db, actor, queue, item, decision)
    await settling.save_item(db, queue, item, "completed", [decision])
    await claiming.end_claims(db, queue, item, decider)
    await record_for_item(db, actor, Action.ITEM_RESOLVED, queue, item, decider)
    return await get_item(db, actor, queue, item.id, decider)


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
        await claiming.release(db, actor, queue, item, reviewer)
    else:
        await _start_over(db, actor, queue, item, reviewer)
    return await get_item(db, actor, queue, item.id, reviewer)


async def undo(db: Db, actor: Actor, queue: QueueRow, item_id: str, reviewer: str) -> Item:
    """Take back one's own answer or skip, and nobody else's."""
    item = await lock_item(db, actor, queue, item_id)
    if item.status == "pending":
        if await settling.take_back(db, actor, queue, item, reviewer):
            await settling.save_item(db, queue, item, "pending", [])
            await record_for_item(db, actor, Action.REVIEW_WITHDRAWN, queue, item, reviewer)
    elif _is_own_work(item, reviewer):
        await _start_over(db, actor, queue, item, reviewer)
    else:
        raise Conflict(f"others have reviewed item {item.id} too, so only reopening it can undo that", code="NOT_YOURS")
    return await get_item(db, actor, queue, item.id, reviewer)


def _is_own_work(item: ItemRow, reviewer: str) -> bool:
    return {*item.answered_by, *item.skipped_by, item.completed_by} == {reviewer}


async def _start_over(db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str) -> None:
    if not _is_own_work(item, reviewer):
        actor.require(Permission.MANAGE_EVALUATIONS)
    await reviews.supersede(db, actor, reviews.of_item(queue, item.id))
    await record_for_item(db, actor, Action.ITEM_REOPENED, queue, item, reviewer, before={"status": item.status})
    item.answered_by, item.skipped_by = [], []
    await settling.save_item(db, queue, item, "pending", [])


async def _keep_late_review(
    db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str, submission: Submission
) -> None:
    review = await answering.checked_review(db, actor, queue, item, reviewer, submission)
    review.outcome, review.published = "late", True
    _unblind(review)
    await reviews.supersede(db, actor, reviews.by_reviewer(queue, item.id, reviewer))
    await reviews.save(db, actor, queue, item, review)
    await record_for_item(db, actor, Action.ITEM_REVIEWED, queue, item, reviewer, outcome=review.outcome)


def _unblind(review: ReviewRow) -> None:
    """The reviews that came before it could be read by then."""
    review.saw_other_scores = True
    for score in review.answers:
        score.blind = False


async def _too_late(db: Db, reader: Actor, item: ItemRow, advice: str = "") -> Conflict:
    last = item.completed_by or item.answered_by[-1]
    winner = (await Names.of(db, reader, [last])).fields("completed_by", last)
    done = {"disputed": "given its last review", "skipped": "skipped"}.get(item.status, "completed")
    message = f"item {item.id} was already {done} by {winner['completed_by']}"
    return Conflict(f"{message}; {advice}" if advice else message, code="ALREADY_COMPLETED", **winner)
