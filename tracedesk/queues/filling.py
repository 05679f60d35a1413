"""Adding items. Fills of one queue take turns, on its row, so `seq` follows the order of their commits."""

from typing import Any

import msgspec
from msgspec import Struct
from psycopg.types.json import Jsonb

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import REPLAN, Batch, Db
from tracedesk.platform.schemas import new_id
from tracedesk.queues import counting
from tracedesk.queues.finding import QueueRow, queue_named
from tracedesk.queues.schemas import Added, Filled, FillQuery, Target
from tracedesk.traces.filtering import TraceFilter, matching_traces

_NEW = Batch(id="uuid", trace_id="uuid", observation_id="text", position="int")
_INSERT = f"""
INSERT INTO queue_items (project_id, queue_id, id, trace_id, observation_id, seq, fill_id)
SELECT %(project)s, %(queue)s, id, trace_id, observation_id, %(last_seq)s::bigint + position, %(fill)s
FROM {_NEW.rows}
"""
_HELD = """
SELECT i.id, i.trace_id, i.observation_id FROM unnest(%(traces)b::text[]::uuid[]) AS wanted(trace_id),
LATERAL (SELECT * FROM queue_items WHERE project_id = %(project)s AND trace_id = wanted.trace_id
         AND queue_id = %(queue)s OFFSET 0) i
"""  # OFFSET 0 keeps it one probe per target, whatever the planner believes about the queue's size
_TAKE_SEQS = """
UPDATE queues SET last_seq = last_seq + %(count)s WHERE project_id = %(project)s AND id = %(queue)s
RETURNING last_seq - %(count)s
"""
_REMEMBER_FILL = """
INSERT INTO queue_fills (project_id, queue_id, id, filter, sampling)
VALUES (%(project)s, %(queue)s, %(id)s, %(filter)s, %(sampling)s)
"""
_ORDERS = {"newest": "t.timestamp DESC, t.id DESC", "random": "random()"}


class _Match(Struct):
    id: str
    of_total: int


class _Entry(Struct):
    id: str
    trace_id: str
    observation_id: str | None
    position: int = 0


async def add_targets(db: Db, actor: Actor, queue_name: str, targets: list[Target]) -> Added:
    queue = await queue_named(db, actor, queue_name, "FOR NO KEY UPDATE")
    return await _add(db, actor, queue, targets)


async def add_matching(db: Db, actor: Actor, queue_name: str, filters: TraceFilter, query: FillQuery) -> Filled:
    queue = await queue_named(db, actor, queue_name, "FOR NO KEY UPDATE")
    where = matching_traces(filters)
    # One statement, so that the count and the choice see the same traces.
    chosen = await db.all(
        _Match,
        f"{REPLAN}SELECT t.id, (SELECT count(*) FROM traces t WHERE {where}) AS of_total"
        f" FROM traces t WHERE {where} ORDER BY {_ORDERS[query.order]} LIMIT {query.limit}",
        **where.params,
    )
    matched, fill_id = chosen[0].of_total if chosen else 0, new_id()
    result = await _add(db, actor, queue, [Target(match.id) for match in chosen], fill_id, matched)
    if result.added:
        stored = Jsonb(msgspec.to_builtins(filters))
        await db.execute(_REMEMBER_FILL, queue=queue.id, id=fill_id, filter=stored, sampling=query.order)
    return Filled(matched=matched, added=result.added, existing=result.existing, capped=matched > len(chosen))


async def _add(
    db: Db, actor: Actor, queue: QueueRow, targets: list[Target], fill_id: str | None = None, matched: int | None = None
) -> Added:
    if not targets:
        return Added(ids=[], added=0, existing=0)
    held = await db.all(_Entry, _HELD, queue=queue.id, traces=list({target.trace_id for target in targets}))
    item_ids = {(entry.trace_id, entry.observation_id): entry.id for entry in held}
    keys = [(target.trace_id, target.observation_id) for target in targets]
    absent = [key for key in dict.fromkeys(keys) if key not in item_ids]
    new = [_Entry(new_id(), *key, position) for position, key in enumerate(absent, 1)]
    item_ids.update(zip(absent, (entry.id for entry in new), strict=True))
    result = Added(ids=[item_ids[key] for key in keys], added=len(new), existing=len(keys) - len(new))
    if new:
        last_seq = await db.value(_TAKE_SEQS, queue=queue.id, count=len(new))
        await db.execute(_INSERT, queue=queue.id, last_seq=last_seq, fill=fill_id, **_NEW.of(new))
        await counting.adjust(db, queue.id, {"pending": len(new)})
        counts: dict[str, Any] = {"added": result.added, "existing": result.existing, "matched": matched}
        await record(db, actor, Action.ITEMS_ADDED, queue.public_id, queue.name, **counts)
    return result
