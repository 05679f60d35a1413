"""Filling a queue with what a filter, or a selection of scores, matches at this moment."""

from typing import Any

import msgspec
from psycopg.types.json import Jsonb

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import new_id
from tracedesk.queues import filling
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.schemas import MAX_TARGETS_PER_ADD, Filled, FillQuery, ScoreSelection
from tracedesk.queues.targets import KINDS, POINTER_TYPES, Pointer
from tracedesk.scores.configs import name_of
from tracedesk.scores.reading import require_known_name
from tracedesk.traces.filtering import TraceFilter, matching_for_a_page, read_stored

POPULATE_AT_ONCE = 500

_NEWEST = "m.at DESC, m.trace_id DESC"
_REMEMBER = """
INSERT INTO queue_fills (project_id, queue_id, id, filter, sampling, matched)
VALUES (%(project)s, %(queue)s, %(id)s, %(filter)s, %(sampling)s, %(matched)s)
"""
_SCORED = "scores s LEFT JOIN traces t ON t.project_id = s.project_id AND t.id = s.trace_id"

# Each person's latest counts, and the latest of all programs.
_IS_LATEST = """
NOT EXISTS (SELECT FROM scores n WHERE n.project_id = %(project)s AND n.{0} = s.{0} AND n.name = s.name
            AND (n.observation_id, n.author_account, n.human_annotated, n.source)
                IS NOT DISTINCT FROM (s.observation_id, s.author_account, s.human_annotated, s.source)
            AND NOT n.superseded AND s.source <> 'annotation' AND n.timestamp > s.timestamp)
"""


class _Match(Pointer, kw_only=True):
    matched: int
    held: int


def targets_of_traces(queue: QueueRow, where: Where) -> str:
    """A query for the target of each matching trace, once each, with the time `at` of its newest."""
    kind = KINDS[queue.target_type]
    rows = f"SELECT {kind.of_trace}, t.timestamp AS at FROM traces t WHERE {where} AND {kind.trace_has_one}"
    return rows if queue.target_type == "trace" else _once_each(queue, rows)


async def add_matching(db: Db, actor: Actor, queue_name: str, filters: TraceFilter, query: FillQuery) -> Filled:
    queue = await filling.queue_to_fill(db, actor, queue_name)
    where = await matching_for_a_page(db, filters)
    chosen = await _choose(db, queue, targets_of_traces(queue, where), where, query.order, query.limit)
    return await _fill(db, actor, queue, chosen, msgspec.to_builtins(filters), query.order)


async def populate(db: Db, actor: Actor, queue_name: str) -> Filled:
    """The newest matches of the stored filter that the queue does not hold, so that repeating it reaches them all."""
    queue = await filling.queue_to_fill(db, actor, queue_name)
    where = await matching_for_a_page(db, read_stored(queue.filter or {}))
    chosen = await _choose(db, queue, targets_of_traces(queue, where), where, "newest", POPULATE_AT_ONCE, only_new=True)
    return await _fill(db, actor, queue, chosen, queue.filter or {}, "newest", Action.QUEUE_POPULATED)


async def add_scored(db: Db, actor: Actor, queue_name: str, wanted: ScoreSelection) -> Filled:
    """The newest targets not yet held whose latest score matches."""
    await require_known_name(db, name := await name_of(db, wanted.name))
    where = Where("s.project_id = %(project)s", on_request("s.timestamp"), "NOT s.superseded")
    where.conditions += [_IS_LATEST.format(target) for target in ("trace_id", "session_id")]
    where.add("s.name = {}", name)
    for column in ("config_version", "verdict", "human_annotated"):
        where.add(f"s.{column} = {{}}", getattr(wanted, column))
    where.add("s.value >= {}", wanted.min)
    where.add("s.value <= {}", wanted.max)
    where.add("s.timestamp >= {}", wanted.from_)
    where.add("s.timestamp < {}", wanted.to)
    where.add("t.run_id = lower({})", wanted.run_id)
    return await _add_scored(db, actor, queue_name, where, wanted.limit, msgspec.to_builtins(wanted))


async def add_targets_of_scores(db: Db, actor: Actor, queue_name: str, ids: list[str], why: dict[str, Any]) -> Filled:
    where = Where("s.project_id = %(project)s", "s.id = ANY(%(scores)s::uuid[])", scores=ids)
    return await _add_scored(db, actor, queue_name, where, MAX_TARGETS_PER_ADD, why)


async def _add_scored(db: Db, actor: Actor, queue_name: str, where: Where, limit: int, why: dict[str, Any]) -> Filled:
    """A thread queue takes the thread of a scored turn."""
    queue = await filling.queue_to_fill(db, actor, queue_name)
    kind = KINDS[queue.target_type]
    rows = f"SELECT {kind.of_score}, s.timestamp AS at FROM {_SCORED} WHERE {where} AND {kind.score_has_one}"
    chosen = await _choose(db, queue, _once_each(queue, rows), where, "newest", limit, only_new=True)
    filled = await _fill(db, actor, queue, chosen, why, "scores")
    others = f"{REPLAN}SELECT count(*) FROM {_SCORED} WHERE {where} AND ({kind.score_has_one}) IS NOT TRUE"
    filled.skipped = await db.value(others, **where.params)
    return filled


async def remember_fill(db: Db, queue: QueueRow, id: str, filter: dict[str, Any], sampling: str, matched: int) -> None:
    await db.execute(_REMEMBER, queue=queue.id, id=id, filter=Jsonb(filter), sampling=sampling, matched=matched)


def _once_each(queue: QueueRow, rows: str) -> str:
    identity = KINDS[queue.target_type].identity
    return f"SELECT DISTINCT ON ({identity}) * FROM ({rows}) found ORDER BY {identity}, at DESC"


async def _choose(
    db: Db, queue: QueueRow, targets: str, where: Where, order: str, limit: int, *, only_new: bool = False
) -> list[_Match]:
    """One statement, so that the counts and the choice see the same traces. With no choice, one empty pointer."""
    is_held = f"EXISTS (SELECT FROM {KINDS[queue.target_type].item_of_m})" if only_new else "false"
    sql = f"""{REPLAN}
    SELECT matched, held, {", ".join(POINTER_TYPES)}
    FROM (SELECT count(*) AS matched, count(*) FILTER (WHERE {is_held}) AS held FROM ({targets}) m) counts
    LEFT JOIN (SELECT m.*, {"random()" if order == "random" else "0"} AS luck FROM ({targets}) m WHERE NOT {is_held}
               ORDER BY {"luck" if order == "random" else _NEWEST} LIMIT {limit}) m ON true
    ORDER BY luck, {_NEWEST}
    """
    return await db.all(_Match, sql, queue=queue.id, **where.params)


async def _fill(
    db: Db,
    actor: Actor,
    queue: QueueRow,
    chosen: list[_Match],
    filter: dict[str, Any],
    sampling: str,
    action: Action = Action.ITEMS_ADDED,
) -> Filled:
    matched, held, fill_id = chosen[0].matched, chosen[0].held, new_id()
    pointers = [msgspec.convert(match, Pointer, from_attributes=True) for match in chosen if any(match.identity)]
    audited = {"matched": matched} | ({"existing": held} if held else {})
    result = await filling.add(db, actor, queue, pointers, fill_id, action, **audited)
    if result.added:
        await remember_fill(db, queue, fill_id, filter, sampling, matched)
    return Filled(matched, result.added, existing=result.existing + held, capped=matched > held + len(pointers))
