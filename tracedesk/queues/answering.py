"""A queue's questions, and checking a review against them."""

from collections import Counter
from typing import Any

import msgspec
from msgspec.structs import asdict

from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.queues import corrections, rubric
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Item, ItemContent, Question, ReviewAnswer, Submission
from tracedesk.queues.items import ItemRow
from tracedesk.queues.pass_fail import Ruling
from tracedesk.queues.reviewers import annotator_of
from tracedesk.queues.reviews import ReviewRow, shown_answer
from tracedesk.queues.subjects import subject_of
from tracedesk.queues.targets import Pointer
from tracedesk.scores import reading as scores
from tracedesk.scores.rules import fits
from tracedesk.scores.schemas import Answer, NewScore, ScoreRow
from tracedesk.scores.writing import checked_rows, signed_row


async def item_content(db: Db, reader: Actor, queue: QueueRow, item: Item, cursor: str | None = None) -> ItemContent:
    """All that a reviewer needs for one item. It is the only way in which the `reviewer` role reads a trace."""
    names = list(rubric.pins(queue)) if queue.form == "scores" else []
    configs = await rubric.configs_of(db, queue.score_configs)
    counted = await _scores_that_count(db, queue, Pointer.to(item), names)
    prefills = {score.name: score for score in await scores.present(db, reader, list(counted.values()))}
    questions = [
        Question(name=name, config=configs.get(name), optional=name in queue.optional, prefill=prefills.get(name))
        for name in names
    ]
    subject = asdict(await subject_of(db, item, cursor))
    return ItemContent(item=item, instructions=queue.instructions, questions=questions, **subject)


def require_form(queue: QueueRow, call: str) -> None:
    """`call` is `complete`, `submit` or `annotate`."""
    if queue.form == "pass_fail":
        right, why = ["annotate"], "has the pass_fail form"
    else:
        right = ["submit", "complete"] if queue.mode == "shared" else ["submit"]
        why = "asks for scores" if call == "annotate" else "is independent, so each reviewer gives their own answers"
    if call not in right:
        raise Conflict(
            f"the queue {queue.name} {why}; use `{right[0]}`, under /api/v1, instead", code="WRONG_CALL", use=right[0]
        )


async def checked_review(
    db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str, submission: Submission
) -> ReviewRow:
    if submission.scores and not any(item.scored.values()):
        raise Conflict(f"no trace has answered item {item.id} yet, so there is nothing to score", code="NO_ANSWER")
    pins, annotator = rubric.pins(queue), annotator_of(reviewer)
    for name, times in Counter(answer.name for answer in submission.scores).items():
        if name not in pins:
            raise Invalid(
                f"the queue {queue.name} does not ask for {name}; it asks for {', '.join(pins)}", code="NOT_ASKED"
            )
        if times > 1:
            raise Invalid(f"`scores` answers {name} more than once")
    stamp = {"source": "annotation", "queue": queue.name} | ({"annotator": annotator} if annotator else {})
    answers = [_as_score(answer, pins[answer.name], item, stamp, submission) for answer in submission.scores]
    if queue.form == "pass_fail":  # a config that happens to have its name has no say
        rows = [signed_row(actor, answer, None) for answer in answers]
    else:
        rows = await checked_rows(db, actor, answers) if answers else []
    review = ReviewRow(
        reviewer=reviewer,
        outcome="answered",
        answers=rows,
        note=submission.note or None,
        correction=corrections.correction_in(submission),
        dataset=submission.append_to_dataset,
        dataset_case=await corrections.case_to_append(db, actor, queue, item, reviewer, submission),
        saw_other_scores=queue.shows_other_scores,
    )
    for score in rows:
        score.source, score.review_id, score.author_name = "annotation", review.id, annotator
        score.queue, score.queue_id, score.blind = queue.name, queue.id, not review.saw_other_scores
    return review


async def require_every_score(db: Db, queue: QueueRow, item: ItemRow, review: ReviewRow) -> None:
    settled = {answer.name for answer in review.answers}.union(queue.optional)
    unanswered = [name for name in rubric.pins(queue) if name not in settled]
    stored = await _scores_that_count(db, queue, item, unanswered)
    if missing := [name for name in unanswered if name not in stored]:
        message = f"item {item.id} is missing a score for {', '.join(missing)}"
        raise Conflict(message, code="MISSING_SCORES", missing=missing)


def says_the_same(queue: QueueRow, review: ReviewRow, submission: Submission) -> bool:
    def said(answer: Answer | ReviewAnswer) -> tuple[object, ...]:
        words = frozenset(answer.string_values or [answer.string_value or ""])
        ruling = (answer.verdict, answer.label) if queue.form == "pass_fail" else ()  # type: ignore[union-attr]
        return answer.name, answer.value, words, answer.comment or None, *ruling

    correction = None if review.correction is None else msgspec.json.decode(review.correction)
    return (
        review.outcome != "skipped"
        and Counter(said(shown_answer(answer)) for answer in review.answers) == Counter(map(said, submission.scores))
        and (review.note, review.dataset) == (submission.note or None, submission.append_to_dataset)
        and correction == corrections.correction_in(submission)
    )


def _as_score(
    answer: Answer, pin: int | None, item: ItemRow, stamp: dict[str, Any], submission: Submission
) -> NewScore:
    if pin and answer.config_version not in (None, pin):
        raise Invalid(
            f"this queue asks for {answer.name} at version {pin}, not {answer.config_version}", code="NOT_ASKED"
        )
    fields: dict[str, Any] = asdict(answer) | {"config_version": pin or answer.config_version}
    if isinstance(answer, Ruling) and (label := fields.pop("label")):
        stamp = stamp | {"label": label}
    return NewScore(**fields, **item.scored, metadata=stamp, human_annotated=submission.human_annotated)


async def _scores_that_count(db: Db, queue: QueueRow, target: Pointer, names: list[str]) -> dict[str, ScoreRow]:
    """They prefill the form and stand in for a missing answer: the newest of each name that its pin would take."""
    if not (names and queue.shows_other_scores and any(target.scored.values())):
        return {}
    stored = await scores.on_target(db, names, **target.scored)
    pins = [entry for entry in queue.score_configs if "@" in entry]
    pinned = await rubric.configs_of(db, pins) if pins and stored else {}
    return {score.name: score for score in stored if score.name not in pinned or fits(score, pinned[score.name])}
