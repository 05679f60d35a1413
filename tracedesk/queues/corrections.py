"""Turning a reviewer's corrected output into a dataset's case, which links back to its trace."""

import hashlib
from typing import Any

from tracedesk.datasets.schemas import NewCase
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Corrected
from tracedesk.queues.items import ItemRow
from tracedesk.queues.subjects import Exchange, exchanges_of
from tracedesk.tenants.plans import require_feature


def correction_in(review: Corrected) -> Any:
    return None if review.correction == "" else review.correction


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
    [exchange] = await exchanges_of(db, [item])
    if exchange.input is None:
        raise Conflict(
            f"item {item.id} has no input to make a case of; its trace may not have arrived", code="NO_INPUT"
        )
    return case_from(queue, item, exchange, review.correction, author=reviewer)


def case_from(
    queue: QueueRow, item: ItemRow, exchange: Exchange, expected: Any, author: str = "", **metadata: Any
) -> NewCase:
    """Its id follows from the item and the author, so that a second look rewords the case instead of adding one."""
    return NewCase(
        id=hashlib.sha256(f"{item.id} {author}".encode()).hexdigest()[:32],
        input=exchange.input,
        expected_output=expected,
        metadata={"queue": queue.name, "queue_item": item.id, **metadata},
        source_trace_id=exchange.trace_id,
        source_observation_id=exchange.observation_id,
    )
