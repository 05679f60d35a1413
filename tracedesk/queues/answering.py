"""A queue's questions, and checking a review against them."""

from collections import Counter
from typing import Any

from msgspec.structs import asdict

from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.models import now
from tracedesk.platform.schemas import new_id
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import LockedItem, get_item
from tracedesk.queues.reviewers import annotator_of
from tracedesk.queues.reviews import ReviewRow
from tracedesk.queues.schemas import Item, ItemContent, Question, Submission
from tracedesk.scores import reading as scores
from tracedesk.scores.configs import current_configs
from tracedesk.scores.schemas import Answer, NewScore, ScoreRow
from tracedesk.scores.writing import checked_rows
from tracedesk.traces.reading import find_trace


async def item_content(db: Db, reader: Actor, queue: QueueRow, item_id: str) -> ItemContent:
    """All that a reviewer needs for one item. It is the only way in which the `reviewer` role reads a trace."""
    item = await get_item(db, reader, queue, item_id)
    configs = await current_configs(db, queue.score_configs)
    counted = await _scores_that_count(db, queue, item, queue.score_configs)
    prefills = {score.name: score for score in await scores.present(db, reader, list(counted.values()))}
    return ItemContent(
        item=item,
        trace=await find_trace(db, item.trace_id, with_content=True) if item.trace_id else None,
        questions=[Question(name=n, config=configs.get(n), prefill=prefills.get(n)) for n in queue.score_configs],
    )


async def checked_review(
    db: Db, actor: Actor, queue: QueueRow, item: LockedItem, reviewer: str, submission: Submission
) -> ReviewRow:
    for name, times in Counter(answer.name for answer in submission.scores).items():
        if name not in queue.score_configs:
            message = f"the queue {queue.name} does not ask for {name}; it asks for {', '.join(queue.score_configs)}"
            raise Invalid(message, code="NOT_ASKED")
        if times > 1:
            raise Invalid(f"`scores` answers {name} more than once")
    annotator = annotator_of(reviewer)
    stamp = {"source": "annotation", "queue": queue.name} | ({"annotator": annotator} if annotator else {})
    answers = [
        NewScore(**asdict(answer), **_target(item), metadata=stamp, human_annotated=submission.human_annotated)
        for answer in submission.scores
    ]
    review = ReviewRow(
        id=new_id(),
        reviewer=reviewer,
        outcome="answered",
        answers=await checked_rows(db, actor, answers) if answers else [],
        note=submission.note or None,
        correction=submission.correction or None,
        saw_other_scores=queue.mode == "shared",
        created_at=now(),
    )
    for score in review.answers:
        score.source, score.review_id, score.author_name = "annotation", review.id, annotator
        score.queue, score.queue_id = queue.name, queue.id
    return review


async def require_every_score(db: Db, queue: QueueRow, item: LockedItem, review: ReviewRow) -> None:
    answered = {answer.name for answer in review.answers}
    unanswered = [name for name in queue.score_configs if name not in answered]
    stored = await _scores_that_count(db, queue, item, unanswered)
    if missing := [name for name in unanswered if name not in stored]:
        message = f"item {item.id} is missing a score for {', '.join(missing)}"
        raise Conflict(message, code="MISSING_SCORES", missing=missing)


def says_the_same(review: ReviewRow, submission: Submission) -> bool:
    def said(answer: Answer | ScoreRow) -> tuple[object, ...]:
        return answer.name, answer.value, answer.string_value, answer.comment or None

    return (
        review.outcome != "skipped"
        and Counter(map(said, review.answers)) == Counter(map(said, submission.scores))
        and (review.note, review.correction) == (submission.note or None, submission.correction or None)
    )


async def _scores_that_count(db: Db, queue: QueueRow, item: Item | LockedItem, names: list[str]) -> dict[str, ScoreRow]:
    """The same scores prefill the form and stand in for a missing answer."""
    return await scores.latest_by_name(db, names, **_target(item)) if names and queue.mode == "shared" else {}


def _target(item: Item | LockedItem) -> dict[str, Any]:
    return {"trace_id": item.trace_id, "observation_id": item.observation_id, "session_id": item.session_id}
