"""Reading queues. Every use of a queue starts here, so this is where a reviewer is confined to theirs."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.queues.counting import COUNTS_OF_Q, counts_of
from tracedesk.queues.schemas import Counts, Queue, QueuePage
from tracedesk.scores.schemas import QUEUE_ID

Lock = Literal["", "FOR NO KEY UPDATE", "FOR UPDATE"]


class QueueRow(Struct, kw_only=True):
    id: str
    name: str
    description: str | None = None
    instructions: str | None = None
    score_configs: list[str] = []
    target_type: str = "trace"
    form: str = "scores"
    mode: str = "shared"
    reservation_minutes: int = 10
    reviewers_per_item: int = 1
    assignees: list[str] = []
    created_at: datetime
    updated_at: datetime

    @property
    def public_id(self) -> str:
        return f"aq_{self.id}"


class _CountedRow(QueueRow, kw_only=True):
    counts: list[int]


_COLUMNS = ", ".join(QueueRow.__struct_fields__)
_QUEUES = Listing("queues", _CountedRow, f"{_COLUMNS}, {COUNTS_OF_Q} AS counts", "queues q", {"name": str})


def is_confined(actor: Actor) -> bool:
    """A person who may not read the project sees only their queues, and only the items handed to them."""
    return actor.type == "account" and not actor.may(Permission.READ)


def _visible_to(actor: Actor) -> Where:
    where = Where("project_id = %(project)s")
    where.add("{}::uuid = ANY(assignees)", actor.id if is_confined(actor) else None)
    return where


async def find_queue(db: Db, actor: Actor, name_or_id: str, lock: Lock = "") -> QueueRow | None:
    where = _visible_to(actor)
    by_id = QUEUE_ID.fullmatch(name_or_id)
    where.add("id = {}" if by_id else "name = {}", by_id[1] if by_id else name_or_id)
    return await db.first(QueueRow, f"SELECT {_COLUMNS} FROM queues WHERE {where} {lock}", **where.params)


async def queue_named(db: Db, actor: Actor, name_or_id: str, lock: Lock = "") -> QueueRow:
    queue = await find_queue(db, actor, name_or_id, lock)
    if queue is None:
        raise NotFound(f"there is no queue {name_or_id[:200]}")
    return queue


async def describe(db: Db, queue: QueueRow) -> Queue:
    return _present(queue, await counts_of(db, queue.id))


async def list_queues(db: Db, actor: Actor, query: PageQuery) -> QueuePage:
    rows, paging = await _QUEUES.page(db, _visible_to(actor), query)
    return QueuePage(queues=[_present(row, Counts(*row.counts)) for row in rows], **paging)


def _present(queue: QueueRow, counts: Counts) -> Queue:
    fields = msgspec.structs.asdict(queue)
    fields.update(id=queue.public_id, counts=counts)
    return Queue(**fields)
