"""A queue's reviews as a file, a row each. Only published ones, so that it gives away nothing that is still blind."""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from litestar import Response

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.http import downloads
from tracedesk.platform.models import on_request
from tracedesk.queues import reviews, rubric
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import IN_QUEUE, ROW_COLUMNS, ItemRow
from tracedesk.queues.reviewers import Names
from tracedesk.queues.reviews import CURRENT, ReviewRow
from tracedesk.queues.subjects import Exchange, exchanges_of
from tracedesk.scores import reading as scores
from tracedesk.scores.schemas import HUMAN_REVIEW

ITEMS_AT_ONCE = 250

_PART = f"""
SELECT {ROW_COLUMNS} FROM queue_items i WHERE {IN_QUEUE} AND {on_request("added_at")} AND seq > %(after)s
AND status <> 'pending' ORDER BY seq LIMIT {ITEMS_AT_ONCE}
"""
_LEADING = ("seq", "item_id", "status", "reviewer", "outcome", "reviewed_at")
_TRAILING = (
    "note", "skip_reason", "correction", "input", "output", "expected_output", "trace_id", "observation_id",
    "session_id", "run_id", "case_id", "review_id", "reviewer_account", "saw_other_scores", "seconds",
)  # fmt: skip


@dataclass
class Reviewed:
    item: ItemRow
    exchange: Exchange
    reviews: list[ReviewRow]
    names: Names


async def names_ever_asked(db: Db, queue: QueueRow) -> list[str]:
    earlier = await db.value(
        "SELECT once_asked FROM queues WHERE project_id = %(project)s AND id = %(id)s", id=queue.id
    )
    return list(dict.fromkeys([*rubric.pins(queue), *(earlier or ())]))


async def export(db: Db, actor: Actor, queue: QueueRow, format: downloads.Format) -> Response[Any]:
    await record(db, actor, Action.QUEUE_EXPORTED, queue.public_id, queue.name, format=format)
    columns = _score_columns(queue, await names_ever_asked(db, queue))

    async def parts() -> AsyncIterator[bytes]:
        if format == "csv":
            yield downloads.csv_heading([*_LEADING, *columns, *_TRAILING])
        async for part in reviewed_parts(db, actor, queue):
            rows = [_row(reviewed, review) for reviewed in part for review in reviewed.reviews]
            if format == "csv":
                yield downloads.csv_rows(_cells(row, columns) for row in rows)
            elif rows:
                yield downloads.json_lines(rows)

    return downloads.download(queue.name, format, parts())


async def reviewed_parts(db: Db, reader: Actor, queue: QueueRow) -> AsyncIterator[list[Reviewed]]:
    """In the queue's order. Each part is read in a transaction of its own."""
    after = 0
    while part := await db.apart(partial(_part, reader=reader, queue=queue, after=after)):
        yield part
        after = part[-1].item.seq


async def _part(db: Db, reader: Actor, queue: QueueRow, after: int) -> list[Reviewed]:
    items = await db.all(ItemRow, _PART, queue=queue.id, after=after)
    by_item = await reviews.by_item(db, reviews.of_items(queue.id, [item.id for item in items], "published", CURRENT))
    await _add_stand_ins(db, queue, items, by_item)
    names = await Names.of(db, reader, {review.reviewer for own in by_item.values() for review in own})
    exchanges = await exchanges_of(db, items)
    return [Reviewed(item, exchange, by_item[item.id], names) for item, exchange in zip(items, exchanges, strict=True)]


async def _add_stand_ins(db: Db, queue: QueueRow, items: list[ItemRow], by_item: dict[str, list[ReviewRow]]) -> None:
    """In a shared queue, a review that left a question to a stored score is shown with that score."""
    asked = rubric.pins(queue).keys() - set(queue.optional)
    short = [
        (item, review)
        for item in items
        for review in by_item[item.id]
        if review.outcome == "answered" and review.saw_other_scores and asked - {one.name for one in review.answers}
    ]
    stored = defaultdict(list)
    for score in await scores.on_any_of(db, list(asked), [item for item, _ in short]) if short else ():
        stored[score.trace_id, score.observation_id, score.session_id].append(score)
    for item, review in short:
        earlier = {one.name: one for one in stored[tuple(item.scored.values())] if one.timestamp <= review.created_at}
        review.answers = list((earlier | {one.name: one for one in review.answers}).values())


def _row(reviewed: Reviewed, review: ReviewRow) -> dict[str, Any]:
    item, exchange, is_skip = reviewed.item, reviewed.exchange, review.outcome == "skipped"
    return {
        "seq": item.seq,
        "item_id": item.id,
        "status": item.status,
        **reviewed.names.fields("reviewer", review.reviewer),
        "outcome": review.outcome,
        "reviewed_at": review.created_at,
        "scores": [reviews.shown_answer(answer) for answer in review.answers],
        "skip_reason" if is_skip else "note": review.note,
        "correction": review.correction,
        "input": exchange.input,
        "output": exchange.output,
        "expected_output": exchange.expected_output,
        **item.scored,
        "run_id": item.run_id,
        "case_id": item.case_id,
        "review_id": review.id,
        "saw_other_scores": review.saw_other_scores,
        "seconds": review.seconds and round(review.seconds, 1),
    }


def _score_columns(queue: QueueRow, names: list[str]) -> dict[str, tuple[str, str]]:
    """Each heading, with the score and the field of it that goes below."""
    if queue.form == "pass_fail":
        return {
            HUMAN_REVIEW: (HUMAN_REVIEW, "value"),
            "verdict": (HUMAN_REVIEW, "verdict"),
            "label": (HUMAN_REVIEW, "label"),
        }
    columns: dict[str, tuple[str, str]] = {}
    for name in names:
        heading = f"score:{name}" if name in _LEADING + _TRAILING else name
        columns |= {
            heading: (name, "value"),
            f"{name}:version": (name, "config_version"),
            f"{name}:comment": (name, "comment"),
        }
    return columns


def _cells(row: dict[str, Any], columns: dict[str, tuple[str, str]]) -> list[Any]:
    answers = {answer.name: answer for answer in row["scores"]}

    def cell(name: str, field: str) -> Any:
        if (answer := answers.get(name)) is None or field != "value":
            return getattr(answer, field, None)
        return bool(answer.value) if answer.data_type == "boolean" else answer.string_value or answer.value

    return [*map(row.get, _LEADING), *(cell(*column) for column in columns.values()), *map(row.get, _TRAILING)]
