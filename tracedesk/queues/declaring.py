"""Creating, changing and archiving queues."""

import re
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import asdict, replace
from psycopg.types.json import Jsonb

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import difference, record, settings_only
from tracedesk.auth.naming import GONE, name_accounts
from tracedesk.platform.access import Actor, Feature
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.models import now
from tracedesk.platform.schemas import NAME_PATTERN, NAME_RULE, new_id
from tracedesk.queues import auto_filling, rubric, settling
from tracedesk.queues.counting import counts_of, start_counts
from tracedesk.queues.finding import QueueRow, find_queue, queue_named, with_rules_held
from tracedesk.queues.reviewers import acting_reviewer
from tracedesk.queues.schemas import QueueChange, QueueDeclaration
from tracedesk.scores.schemas import QUEUE_ID
from tracedesk.scores.writing import follow_renamed_queue
from tracedesk.tenants.plans import require_feature
from tracedesk.traces.filtering import read_stored

Wanted = QueueDeclaration | QueueChange

_FREE_TEXT = ("description", "instructions", "filter")
_UNAUDITED = ("id", "created_by", "created_at", "updated_at", "archived_at")
_FINISHING_RULES = ("reviewers_per_item", "adjudicate", "tolerance")
_FIELDS = QueueRow.__struct_fields__
_SAVE = f"""
INSERT INTO queues (project_id, {", ".join(_FIELDS)}) VALUES (%(project)s, {", ".join(f"%({f})s" for f in _FIELDS)})
ON CONFLICT (project_id, id) DO UPDATE SET {", ".join(f"{f} = excluded.{f}" for f in _FIELDS if f != "id")}
"""
_REMEMBER_ASKED = """
UPDATE queues SET once_asked = ARRAY(SELECT DISTINCT unnest(once_asked || %(names)s::text[]) ORDER BY 1)
WHERE project_id = %(project)s AND id = %(id)s
"""


def require_plain_name(name: str) -> None:
    """The grammar of /api/v1. A queue that another route family named keeps its name there."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"`name` must be {NAME_RULE}")


async def declare(db: Db, actor: Actor, name_or_id: str, declared: QueueDeclaration) -> tuple[QueueRow, bool]:
    """Returns the queue and whether it is new."""
    await _reserve_names(db)
    if QUEUE_ID.fullmatch(name_or_id) or await find_queue(db, actor, name_or_id):
        return await change(db, actor, name_or_id, declared), False
    require_plain_name(name_or_id)
    return await create(db, actor, name_or_id, declared), True


async def create(db: Db, actor: Actor, name: str, declared: QueueDeclaration) -> QueueRow:
    await _reserve_names(db)
    await _require_free_name(db, actor, name)
    created_at = now()
    blank = QueueRow(
        id=new_id(), name=name, created_by=acting_reviewer(actor), created_at=created_at, updated_at=created_at
    )
    queue = await _checked(db, actor, blank, declared)
    await _save(db, queue)
    await start_counts(db, queue.id)
    await auto_filling.follow_change(db, blank, queue)
    after = settings_only(_settings(queue), _FREE_TEXT)
    await record(db, actor, Action.QUEUE_CREATED, queue.public_id, queue.name, after=after)
    return queue


async def change(db: Db, actor: Actor, name_or_id: str, wanted: Wanted) -> QueueRow:
    await _reserve_names(db)
    queue = await with_rules_held(db, actor, await queue_named(db, actor, name_or_id), to_change=True)
    return await _save_change(db, actor, queue, await _checked(db, actor, queue, wanted))


async def set_archived(db: Db, actor: Actor, name_or_id: str, archived: bool) -> QueueRow:
    queue = await queue_named(db, actor, name_or_id, "FOR NO KEY UPDATE")
    if archived != bool(queue.archived_at):
        queue.updated_at = now()
        queue.archived_at = queue.updated_at if archived else None
        await _save(db, queue)
        action = Action.QUEUE_ARCHIVED if archived else Action.QUEUE_UNARCHIVED
        await record(db, actor, action, queue.public_id, queue.name)
    return queue


async def assign(db: Db, actor: Actor, queue_ids: list[str], account_id: str) -> None:
    """Queues that have since been deleted are passed over."""
    for queue_id in sorted(queue_ids):
        queue = await find_queue(db, replace(actor, type="system"), f"aq_{queue_id}", "FOR NO KEY UPDATE")
        if queue and account_id not in queue.assignees:
            await _save_change(db, actor, queue, replace(queue, assignees=[*queue.assignees, account_id]))


async def _reserve_names(db: Db) -> None:
    await db.take_turns(f"queue names {db.project_id}")


async def _require_free_name(db: Db, actor: Actor, name: str) -> None:
    if QUEUE_ID.fullmatch(name):
        raise Invalid("a queue's name must not look like a queue's id")
    if await find_queue(db, actor, name):
        raise Conflict(f"there is already a queue {name}", code="NAME_TAKEN")


async def _save(db: Db, queue: QueueRow) -> None:
    fields = {name: Jsonb(value) if isinstance(value, dict) else value for name, value in asdict(queue).items()}
    await db.execute(_SAVE, **fields)


async def _save_change(db: Db, actor: Actor, before: QueueRow, after: QueueRow) -> QueueRow:
    if after != before:
        after.updated_at = now()
        await _save(db, after)
        if after.name != before.name:
            await follow_renamed_queue(db, after.id, after.name)
        if dropped := [name for name in rubric.pins(before) if name not in rubric.pins(after)]:
            await db.execute(_REMEMBER_ASKED, id=after.id, names=dropped)
        await auto_filling.follow_change(db, before, after)
        details = difference(_settings(before), _settings(after), _FREE_TEXT)
        if not set(_FINISHING_RULES).isdisjoint(details["changed"]):
            details["settled"] = await settling.apply_new_rules(db, actor, after) or None
        await record(db, actor, Action.QUEUE_UPDATED, after.public_id, after.name, **details)
    return after


async def _checked(db: Db, actor: Actor, before: QueueRow, wanted: Wanted) -> QueueRow:
    given = {field: msgspec.to_builtins(value) for field, value in asdict(wanted).items() if value is not UNSET}
    queue = replace(before, **given)
    queue.description, queue.instructions = queue.description or None, queue.instructions or None
    if queue.name != before.name:
        await _require_free_name(db, actor, queue.name)
    for fixed in ("target_type", "form"):
        if getattr(queue, fixed) != getattr(before, fixed) and (await counts_of(db, queue.id)).total:
            raise Conflict(f"`{fixed}` cannot change once a queue has an item")
    if queue.reviewers_per_item > 1:
        if given.get("mode") == "shared":
            raise Invalid("`mode` must be independent while `reviewers_per_item` is above 1")
        queue.mode = "independent"
    if "filter" in given:
        read_stored(queue.filter or {})
    if queue.dataset and queue.dataset != before.dataset:
        require_feature(actor.plan, Feature.DATASETS)
    await _check_questions(db, before, queue, given, is_whole=isinstance(wanted, QueueDeclaration))
    await _check_assignees(db, actor, before, queue)
    return queue


async def _check_questions(db: Db, before: QueueRow, queue: QueueRow, given: dict[str, Any], *, is_whole: bool) -> None:
    if queue.form == "pass_fail" and "score_configs" not in given:
        queue.score_configs = []
    if is_whole or any(
        getattr(queue, name) != getattr(before, name) for name in ("score_configs", "form", "target_type")
    ):
        # A declaration answers for the whole list, but a pin needs no config to follow.
        kept = [entry for entry in before.score_configs if "@" in entry or not is_whole]
        queue.score_configs = await rubric.checked(db, queue, kept)
    asked = rubric.pins(queue) if queue.form == "scores" else {}
    optional = {rubric.read_entry(entry)[0] for entry in queue.optional}
    if "optional" in given and (unasked := optional - asked.keys()):
        raise Invalid(f"`optional` names {min(unasked)}, which is not among `score_configs`")
    queue.optional = [name for name in asked if name in optional]


async def _check_assignees(db: Db, actor: Actor, before: QueueRow, queue: QueueRow) -> None:
    queue.assignees = list(dict.fromkeys(id.lower() for id in queue.assignees))
    newcomers = await name_accounts(db, actor, set(queue.assignees) - set(before.assignees))
    for account_id, person in newcomers.items():
        if person.standing in GONE:
            raise Invalid(f"`assignees` names {account_id}, who is not a member of this project")


def _settings(queue: QueueRow) -> dict[str, Any]:
    return {field: value for field, value in asdict(queue).items() if field not in _UNAUDITED}
