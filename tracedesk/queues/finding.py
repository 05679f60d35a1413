"""Reading queues. Every use of a queue starts here, so this is where a reviewer is confined to theirs."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.paging import Listing, Where, every_row
from tracedesk.queues.counting import RESERVED_IN_Q, TALLY_OF_Q, Tally
from tracedesk.queues.reviewers import Names
from tracedesk.queues.schemas import Queue, QueuePage, QueueQuery, TargetType
from tracedesk.scores.schemas import QUEUE_ID

Lock = Literal["", "FOR NO KEY UPDATE", "FOR UPDATE"]


class QueueRow(Struct, kw_only=True):
    id: str
    name: str
    description: str | None = None
    instructions: str | None = None
    score_configs: list[str] = []
    optional: list[str] = []
    target_type: TargetType = "trace"
    form: str = "scores"
    mode: str = "shared"
    reservation_minutes: int = 10
    reviewers_per_item: int = 1
    adjudicate: bool = False
    tolerance: float = 0
    assignees: list[str] = []
    filter: dict[str, Any] | None = None
    auto_fill: dict[str, Any] | None = None
    dataset: str | None = None
    created_by: str | None = None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None = None

    @property
    def public_id(self) -> str:
        return f"aq_{self.id}"

    @property
    def shows_other_scores(self) -> bool:
        return self.mode == "shared" and self.form == "scores"

    def refuse_if_archived(self, refused: str) -> None:
        if self.archived_at:
            raise Conflict(f"the queue {self.name} is archived, so it takes no new {refused}", code="QUEUE_ARCHIVED")


class _CountedRow(QueueRow, kw_only=True):
    tally: list[int]
    reserved: int


_COLUMNS = ", ".join(QueueRow.__struct_fields__)
_COUNTED = f"{_COLUMNS}, {TALLY_OF_Q} AS tally, {RESERVED_IN_Q} AS reserved"
_QUEUES = Listing("queues", _CountedRow, _COUNTED, "queues q", {"name": str})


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


async def queue_to_review(db: Db, actor: Actor, name_or_id: str) -> QueueRow:
    """For entering a review. What finishes an item cannot change until this transaction ends.

    With one reviewer an item, any change can only ask for more, and may as well come just after.
    """
    queue = await queue_named(db, actor, name_or_id)
    return await with_rules_held(db, actor, queue) if queue.reviewers_per_item > 1 else queue


async def with_rules_held(db: Db, actor: Actor, queue: QueueRow, *, to_change: bool = False) -> QueueRow:
    await db.take_turns(f"rules of {queue.id}", shared=not to_change)
    return await queue_named(db, actor, queue.public_id, "FOR NO KEY UPDATE" if to_change else "")


async def describe(db: Db, reader: Actor, queue: QueueRow) -> Queue:
    sql = f"SELECT {_COUNTED} FROM queues q WHERE project_id = %(project)s AND id = %(id)s"
    for described in await _present(db, reader, await db.all(_CountedRow, sql, id=queue.id)):
        return described
    raise NotFound(f"there is no queue {queue.name}")


async def list_queues(db: Db, reader: Actor, query: QueueQuery) -> QueuePage:
    where = _visible_to(reader)
    where.add("(archived_at IS NOT NULL) = {}", query.archived)
    rows, paging = await _QUEUES.page(db, where, query)
    return QueuePage(queues=await _present(db, reader, rows), **paging)


async def every_queue(db: Db, reader: Actor, *, archived: bool | None = None) -> list[Queue]:
    return await every_row(
        lambda page: list_queues(db, reader, QueueQuery(archived=archived, **asdict(page))), "queues"
    )


async def _present(db: Db, reader: Actor, rows: list[_CountedRow]) -> list[Queue]:
    names = await Names.of(db, reader, (row.created_by for row in rows))
    queues = []
    for row in rows:
        fields = asdict(row)
        tally = Tally(*fields.pop("tally"))
        fields.update(id=row.public_id, counts=tally.counts, disputed=tally.disputed, created_by=names[row.created_by])
        if is_confined(reader):  # a filter can name an end user, or give away a judge's verdict
            del fields["filter"]
        queues.append(Queue(**fields))
    return queues
