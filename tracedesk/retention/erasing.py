"""Erasing one end user: their traces and threads, and whatever was made from them."""

import re
from collections import Counter
from typing import Any

from msgspec import Struct
from psycopg.types.json import Jsonb

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.models import hashed, on_request
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues.filling import targets_of
from tracedesk.retention import deleting
from tracedesk.retention.reach import OWN, Reach
from tracedesk.traces.dialects.attributes import MAX_LABEL

# In place of the id, rather than nothing, so that a filter does not come to match everyone.
ERASED = "[erased]"

_TRACES = f"traces WHERE {OWN} AND {on_request('timestamp')}"
_GONE_EARLIER = f"tombstones WHERE {OWN} AND user_hash = {hashed('%(user)s::text')}"
_THREADS = f"""
SELECT session_id FROM {_TRACES} AND user_id = %(user)s AND session_id IS NOT NULL
UNION SELECT session_id FROM {_GONE_EARLIER} AND session_id IS NOT NULL
"""
# A turn of their thread that names no user is theirs. One that names another user is not.
_THEIR_TRACES = f"""
SELECT id FROM {_TRACES} AND user_id = %(user)s
UNION SELECT id FROM {_TRACES} AND session_id = ANY(%(threads)s::text[]) AND user_id IS NULL
UNION SELECT trace_id FROM {_GONE_EARLIER}
UNION SELECT trace_id FROM tombstones WHERE {OWN} AND session_id = ANY(%(threads)s::text[]) AND user_hash IS NULL
"""
_CASES = f"SELECT DISTINCT dataset_id, id FROM dataset_cases WHERE {OWN} AND source_trace_id = ANY(%(ids)s::uuid[])"
_THOSE_CASES = "unnest(%(datasets)s::uuid[], %(cases)s::uuid[]) AS cut(dataset_id, id)"
# A run's trace was given the case's words as its input.
_ANSWERS = f"""
SELECT t.id FROM {_THOSE_CASES} JOIN runs r ON r.project_id = %(project)s AND r.dataset_id = cut.dataset_id
JOIN traces t ON t.project_id = %(project)s AND t.run_id = replace(r.id::text, '-', '')
             AND t.item_id = replace(cut.id::text, '-', '')
"""
_DELETE_CASES = f"""
DELETE FROM dataset_cases c USING {_THOSE_CASES} WHERE {OWN} AND c.dataset_id = cut.dataset_id AND c.id = cut.id
RETURNING CASE WHEN c.ended_at_version IS NULL THEN c.dataset_id END
"""


class _Case(Struct):
    dataset_id: str
    id: str


class _Filter(Struct):
    id: str
    filter: dict[str, Any]


async def erase_user(db: Db, actor: Actor, user_id: str, confirm: str | None) -> confirming.Deletion:
    """Whatever needs the id happens in this transaction, so that no job has to hold it."""
    if is_confirmed := confirming.is_confirmed(confirm, user_id):
        await db.take_turns(targets_of(db))
    as_stored = user_id[:MAX_LABEL]
    threads = await db.column(REPLAN + _THREADS, user=as_stored)
    ids, cut = await _with_what_came_of(db, await db.column(REPLAN + _THEIR_TRACES, user=as_stored, threads=threads))
    if is_confirmed:  # so that no case is added or reworded meanwhile
        sql = f"SELECT id FROM datasets WHERE {OWN} AND id = ANY(%(ids)s::uuid[]) ORDER BY id FOR UPDATE"
        await db.execute(sql, ids=cut["datasets"])
    filters = await _filters_naming(db, user_id, threads, is_known=bool(ids))
    more = {"dataset_items": len(cut["cases"]), "stored_filters": len(filters)}
    own_threads = "SELECT unnest(%(threads)s::text[])"
    reach = Reach("SELECT unnest(%(chosen)s::uuid[])", {"chosen": ids, "threads": threads}, threads=own_threads)
    if not is_confirmed:
        return confirming.dry_run(user_id, **await reach.count(db), **more)

    of_threads = await Reach("SELECT NULL::uuid WHERE false", {"threads": threads}, threads=own_threads).delete(
        db, actor
    )
    more |= of_threads
    for dataset_id, count in Counter(filter(None, await db.column(REPLAN + _DELETE_CASES, **cut))).items():
        sql = f"UPDATE datasets SET item_count = item_count - %(count)s WHERE {OWN} AND id = %(id)s"
        await db.execute(sql, id=dataset_id, count=count)
    for table, stored in filters:
        sql = f"UPDATE {table} SET filter = %(filter)s WHERE {OWN} AND id = %(id)s"
        await db.execute(sql, id=stored.id, filter=Jsonb(stored.filter))
    begun = await deleting.begin(db, "erasure", reach)
    counts = Counter(begun.counts)
    counts.update(more)
    if counts.total():
        await record(db, actor, Action.USER_ERASED, begun.progress.id, "an end user", deleted=counts)
    return await deleting.finish(db, begun, **more)


async def _with_what_came_of(db: Db, ids: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The cases cut from these traces, the traces that answered those, the cases cut from the answers, and so on."""
    while True:
        cases = await db.all(_Case, REPLAN + _CASES, ids=ids)
        cut = {"datasets": [case.dataset_id for case in cases], "cases": [case.id for case in cases]}
        answers = set(await db.column(REPLAN + _ANSWERS, **cut)).difference(ids)
        if not answers:
            return ids, cut
        ids = [*ids, *answers]


async def _filters_naming(db: Db, user_id: str, threads: list[str], *, is_known: bool) -> list[tuple[str, _Filter]]:
    """Each with its table, and as it is to be from now on. The user 42 is not the release 42, nor in "error 429"."""
    as_a_word = re.compile(rf"(?<!\w){re.escape(user_id)}(?!\w)")

    def cleaned(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(key if name == "" else name, inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [cleaned(name, inner) for inner in value]
        is_theirs = isinstance(value, str) and (
            (name == "user_id" and value == user_id)
            or (name == "session_id" and value in (user_id, *threads))
            or (name in ("q", "tag", "metadata") and is_known and as_a_word.search(value))
        )
        return ERASED if is_theirs else value

    found = []
    for table in ("queues", "queue_fills"):
        for stored in await db.all(_Filter, f"SELECT id, filter FROM {table} WHERE {OWN} AND filter <> '{{}}'"):
            if (after := cleaned("", stored.filter)) != stored.filter:
                found.append((table, _Filter(stored.id, after)))
    return found
