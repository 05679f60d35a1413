"""Adding items. Fills of one queue take turns, on its row, so `seq` follows the order of their commits."""

from typing import Any

from msgspec.structs import asdict

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.schemas import new_id
from tracedesk.queues import counting
from tracedesk.queues.finding import QueueRow, queue_named
from tracedesk.queues.schemas import Added, Target, TargetType
from tracedesk.queues.targets import KINDS, POINTER_TYPES, POINTERS, Pointer, newest_answer

_NEW = Batch(id="uuid", position="int", **POINTER_TYPES)
_INSERT = f"""
INSERT INTO queue_items (project_id, queue_id, id, seq, fill_id, {POINTERS.columns})
SELECT %(project)s, %(queue)s, id, %(last_seq)s::bigint + position, %(fill)s,
       CASE WHEN trace_id IS NULL AND run_id IS NOT NULL THEN {newest_answer("batch")} ELSE trace_id END,
       observation_id, session_id, run_id, case_id
FROM {_NEW.rows}
"""
# OFFSET 0 keeps it one probe per target, whatever the planner believes about the queue's size.
_HELD = f"""
SELECT i.* FROM (SELECT * FROM {POINTERS.rows}) m, LATERAL (SELECT i.id, {POINTERS.columns} FROM {{}} OFFSET 0) i
"""
_TAKE_SEQS = """
UPDATE queues SET last_seq = last_seq + %(count)s WHERE project_id = %(project)s AND id = %(queue)s
RETURNING last_seq - %(count)s
"""


class _Entry(Pointer, kw_only=True):
    id: str
    position: int = 0


def targets_of(db: Db) -> str:
    """Fills share this lock and a deletion takes it alone, so that no item is left pointing at a trace that went."""
    return f"targets of {db.project_id}"


async def queue_to_fill(db: Db, actor: Actor, name_or_id: str) -> QueueRow:
    await db.take_turns(targets_of(db), shared=True)
    queue = await queue_named(db, actor, name_or_id, "FOR NO KEY UPDATE")
    queue.refuse_if_archived("items")
    return queue


def require_type(queue: QueueRow, target_type: TargetType, subject: str) -> None:
    if target_type != queue.target_type:
        raise Invalid(
            f"{subject} has {KINDS[target_type].shape}, so it is of the type {target_type}, but the queue {queue.name} "
            f"has the target_type {queue.target_type}: each of its targets needs {KINDS[queue.target_type].shape}",
            code="WRONG_TARGET_TYPE",
        )


async def add_targets(db: Db, actor: Actor, queue_name: str, targets: list[Target]) -> Added:
    queue = await queue_to_fill(db, actor, queue_name)
    for position, target in enumerate(targets, 1):
        if target.type != queue.target_type:
            require_type(queue, target.type, f"target {position}")
    return await add(db, actor, queue, list(map(Pointer.to, targets)))


async def add(
    db: Db,
    actor: Actor,
    queue: QueueRow,
    pointers: list[Pointer],
    fill_id: str | None = None,
    action: Action = Action.ITEMS_ADDED,
    **audited: Any,
) -> Added:
    """The caller holds the queue's row."""
    if not pointers:
        return Added(ids=[], added=0, existing=0)
    distinct = {pointer.identity: pointer for pointer in pointers}
    sql = _HELD.format(KINDS[queue.target_type].item_of_m)
    held = await db.all(_Entry, sql, queue=queue.id, **POINTERS.of(list(distinct.values())))
    item_ids = {entry.identity: entry.id for entry in held}
    absent = (pointer for identity, pointer in distinct.items() if identity not in item_ids)
    new = [_Entry(id=new_id(), position=position, **asdict(pointer)) for position, pointer in enumerate(absent, 1)]
    item_ids.update((entry.identity, entry.id) for entry in new)
    result = Added([item_ids[pointer.identity] for pointer in pointers], len(new), len(pointers) - len(new))
    if new:
        last_seq = await db.value(_TAKE_SEQS, queue=queue.id, count=len(new))
        await db.execute(_INSERT, queue=queue.id, last_seq=last_seq, fill=fill_id, **_NEW.of(new))
        await counting.adjust(db, queue.id, {"pending": len(new)})
        counts: dict[str, Any] = {"added": result.added, "existing": result.existing} | audited
        await record(db, actor, action, queue.public_id, queue.name, **counts)
    return result
