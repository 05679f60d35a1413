"""Creating and changing queues."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict, replace

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import difference, record, settings_only
from tracedesk.auth.naming import GONE, name_accounts
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.models import now
from tracedesk.platform.schemas import new_id
from tracedesk.queues.counting import start_counts
from tracedesk.queues.finding import QueueRow, find_queue, queue_named
from tracedesk.queues.schemas import QueueChange, QueueDeclaration
from tracedesk.scores.configs import current_configs
from tracedesk.scores.schemas import QUEUE_ID
from tracedesk.scores.writing import follow_renamed_queue

_FREE_TEXT = ("description", "instructions")
_FIELDS = QueueRow.__struct_fields__
_SAVE = f"""
INSERT INTO queues (project_id, {", ".join(_FIELDS)}) VALUES (%(project)s, {", ".join(f"%({f})s" for f in _FIELDS)})
ON CONFLICT (project_id, id) DO UPDATE SET {", ".join(f"{f} = excluded.{f}" for f in _FIELDS if f != "id")}
"""


async def declare(db: Db, actor: Actor, name_or_id: str, declared: QueueDeclaration) -> tuple[QueueRow, bool]:
    """Returns the queue and whether it is new."""
    await _reserve_names(db)
    if QUEUE_ID.fullmatch(name_or_id) or await find_queue(db, actor, name_or_id):
        return await change(db, actor, name_or_id, declared), False
    created_at = now()
    blank = QueueRow(id=new_id(), name=name_or_id, created_at=created_at, updated_at=created_at)
    queue = await _checked(db, actor, blank, declared)
    await db.execute(_SAVE, **asdict(queue))
    await start_counts(db, queue.id)
    after = settings_only(_settings(queue), _FREE_TEXT)
    await record(db, actor, Action.QUEUE_CREATED, queue.public_id, queue.name, after=after)
    return queue, True


async def change(db: Db, actor: Actor, name_or_id: str, wanted: QueueDeclaration | QueueChange) -> QueueRow:
    await _reserve_names(db)
    queue = await queue_named(db, actor, name_or_id, "FOR NO KEY UPDATE")
    return await _save_change(db, actor, queue, await _checked(db, actor, queue, wanted))


async def assign(db: Db, actor: Actor, queue_ids: list[str], account_id: str) -> None:
    """Queues that have since been deleted are passed over."""
    for queue_id in sorted(queue_ids):
        queue = await find_queue(db, replace(actor, type="system"), f"aq_{queue_id}", "FOR NO KEY UPDATE")
        if queue and account_id not in queue.assignees:
            await _save_change(db, actor, queue, replace(queue, assignees=[*queue.assignees, account_id]))


async def _reserve_names(db: Db) -> None:
    await db.take_turns(f"queue names {db.project_id}")


async def _save_change(db: Db, actor: Actor, before: QueueRow, after: QueueRow) -> QueueRow:
    if after != before:
        after.updated_at = now()
        await db.execute(_SAVE, **asdict(after))
        if after.name != before.name:
            await follow_renamed_queue(db, after.id, after.name)
        details = difference(_settings(before), _settings(after), _FREE_TEXT)
        await record(db, actor, Action.QUEUE_UPDATED, after.public_id, after.name, **details)
    return after


async def _checked(db: Db, actor: Actor, before: QueueRow, wanted: QueueDeclaration | QueueChange) -> QueueRow:
    given = {field: value for field, value in asdict(wanted).items() if value is not UNSET}
    queue = replace(before, **given)
    queue.description, queue.instructions = queue.description or None, queue.instructions or None
    queue.assignees = list(dict.fromkeys(id.lower() for id in queue.assignees))
    if queue.name != before.name:
        if QUEUE_ID.fullmatch(queue.name):
            raise Invalid("a queue's name must not look like a queue's id")
        if await find_queue(db, actor, queue.name):
            raise Conflict(f"there is already a queue {queue.name}")
    if "score_configs" in given:
        # A change may keep a name whose config has been deleted; a declaration answers for the whole list.
        await _check_rubric(db, queue.score_configs, before.score_configs if isinstance(wanted, QueueChange) else [])
    newcomers = await name_accounts(db, actor, set(queue.assignees) - set(before.assignees))
    for account_id, person in newcomers.items():
        if person.standing in GONE:
            raise Invalid(f"`assignees` names {account_id}, who is not a member of this project")
    return queue


async def _check_rubric(db: Db, names: list[str], kept: list[str]) -> None:
    if len(set(names)) < len(names):
        raise Invalid("`score_configs` must not name a config twice")
    configs = await current_configs(db, names)
    if missing := [name for name in names if name not in configs and name not in kept]:
        raise Invalid(f"there is no score config {', '.join(missing)}; declare it first", missing=missing)


def _settings(queue: QueueRow) -> dict[str, Any]:
    return {field: value for field, value in asdict(queue).items() if field not in ("id", "created_at", "updated_at")}
