"""Turning a reviewer's corrected output into a dataset's case, which links back to its trace."""

import hashlib
from typing import Any

from tracedesk.datasets.schemas import NewCase
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.models import on_request
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Corrected
from tracedesk.queues.items import OF_ITEM, ItemRow
from tracedesk.queues.subjects import Exchange, exchanges_of
from tracedesk.tenants.plans import require_feature

_LAST_TURN_SEEN = f"""
SELECT id FROM traces WHERE project_id = %(project)s AND session_id = %(thread)s AND {on_request("timestamp")}
AND arrived_at <= (SELECT claimed_at FROM queue_claims WHERE {OF_ITEM} AND reviewer = %(reviewer)s)
ORDER BY timestamp DESC, id DESC LIMIT 1
"""


def case_id(item_id: str, author: str) -> str:
    """The same each time, so that a second look rewords the case instead of adding one."""
    return hashlib.sha256(f"{item_id} {author}".encode()).hexdigest()[:32]


def correction_in(review: Corrected) -> Any:
    return None if isinstance(review.correction, str) and not review.correction.strip() else review.correction


async def case_to_append(
    db: Db, actor: Actor, queue: QueueRow, item: ItemRow, reviewer: str, review: Corrected
) -> NewCase | None:
    """Whoever may work a queue may add to its own dataset, on any plan."""
    if review.append_to_dataset is None:
        return None
    if review.append_to_dataset != queue.dataset:
        actor.require(Permission.MANAGE_EVALUATIONS)
        require_feature(actor.plan, Feature.DATASETS)
    if correction_in(review) is None:
        raise Invalid("`append_to_dataset` needs a `correction`, which becomes the case's expected output")
    terms = {"queue": queue.id, "item": item.id, "reviewer": reviewer, "thread": item.session_id}
    turn = item.session_id and (review.corrects or await db.value(_LAST_TURN_SEEN, **terms))
    [exchange] = await exchanges_of(db, [item], turn and turn.lower())
    if review.corrects and review.corrects.lower() != exchange.trace_id:
        raise Invalid(f"`corrects` must be a trace of item {item.id}")
    if exchange.input is None:
        raise Conflict(
            f"item {item.id} has no input to make a case of; its trace may not have arrived", code="NO_INPUT"
        )
    return case_from(queue, item, exchange, review.correction, author=reviewer)


def case_from(
    queue: QueueRow, item: ItemRow, exchange: Exchange, expected: Any, author: str = "", **metadata: Any
) -> NewCase:
    return NewCase(
        id=case_id(item.id, author),
        input=exchange.input,
        expected_output=expected,
        metadata={"queue": queue.name, "queue_item": item.id, **metadata},
        source_trace_id=exchange.trace_id,
        source_observation_id=exchange.observation_id,
    )
