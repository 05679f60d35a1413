"""Storing a request's spans, in a fixed number of statements however many there are."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from tracedesk.platform.access import Actor
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden
from tracedesk.tenants import metering
from tracedesk.traces import mapping, media
from tracedesk.traces.steps import Content, Span, Step, TraceContext
from tracedesk.traces.summarising import Summary, describe, summarise

_TRACES = Batch(
    id="uuid", name="text", timestamp="timestamptz", latency_ms="float8", user_id="text", session_id="text",
    environment="text", release="text", run_id="text", item_id="text", tags="jsonb", metadata="json",
    input_tokens="int8", output_tokens="int8", reported_cost="float8", uncosted="jsonb", models="text",
    observation_count="int", error_count="int", preview="text", input_from="text", output_from="text",
)  # fmt: skip
_STEPS = Batch(
    trace_id="uuid", id="text", parent_id="text", type="text", name="text", start_time="timestamptz",
    end_time="timestamptz", level="text", status_message="text", model="text", input_tokens="int8",
    output_tokens="int8", cached_input_tokens="int8", cost="float8", has_input="bool", has_output="bool",
    context="json", content="json",
)  # fmt: skip
_TERMS = Batch(id="uuid", terms="text")

# In a subquery, or each call with a few would be planned anew.
_IDS = "(SELECT %(ids)b::text[]::uuid[])::uuid[]"
# In the order of their ids, so that two requests that share traces cannot deadlock.
_UPSERT_TRACES = f"""
INSERT INTO traces (project_id, {_TRACES.columns}) SELECT %(project)s, * FROM {_TRACES.rows} ORDER BY id
ON CONFLICT (project_id, id) DO UPDATE SET {_TRACES.overwrite}, continued_at = excluded.arrived_at
"""
# `WHERE false` locks a trace that is already there, without changing or returning it.
_INSERT_OR_LOCK_TRACES = f"{_UPSERT_TRACES} WHERE false RETURNING id"
_UNDO_DELETED = f"""
DELETE FROM traces WHERE project_id = %(project)s AND id = ANY(ARRAY(
    SELECT trace_id FROM tombstones WHERE project_id = %(project)s AND trace_id = ANY({_IDS})))
RETURNING id
"""
_UPSERT_STEPS = f"""
INSERT INTO observations (project_id, {_STEPS.columns}) SELECT %(project)s, * FROM {_STEPS.rows}
ON CONFLICT (project_id, trace_id, id) DO UPDATE SET {_STEPS.overwrite}
"""
_UPSERT_TERMS = f"""
INSERT INTO trace_terms AS t (project_id, trace_id, terms)
SELECT %(project)s, id, string_to_array(terms, ' ') FROM {_TERMS.rows}
ON CONFLICT (project_id, trace_id) DO UPDATE SET terms = excluded.terms
WHERE t.terms <> excluded.terms
"""
_STORED_STEPS = f"""
SELECT {_STEPS.columns.removesuffix(", content")}, NULL AS content FROM observations
WHERE project_id = %(project)s AND trace_id = ANY({_IDS})
"""
_SOURCES = Batch(trace_id="uuid", id="text")
_STORED_CONTENT = f"""
SELECT (SELECT content FROM observations WHERE project_id = %(project)s AND trace_id = batch.trace_id AND id = batch.id)
FROM {_SOURCES.rows}
"""

Steps = dict[str, Step]


@dataclass
class Delivery:
    """A request's spans, ready to store. Preparing one is all computation, so it can run off the event loop."""

    traces: dict[str, Steps] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    step_columns: dict[str, Any] = field(default_factory=dict)
    files: dict[str, media.Found] = field(default_factory=dict)
    rejected: int = 0
    reason: str = ""


def prepare(spans: Iterable[Span]) -> Delivery:
    steps, faults = [], []
    for count, span in enumerate(spans, 1):
        if fault := mapping.fault_in(span):
            faults.append(f"span {count} of the request was rejected: {fault}")
        else:
            steps.append(mapping.to_step(span))
    delivery = gather(steps)
    delivery.rejected, delivery.reason = len(faults), faults[0] if faults else ""
    return delivery


def gather(arrived: Iterable[Step]) -> Delivery:
    delivery = Delivery()
    for step in arrived:
        if found := media.lift_out(step):
            delivery.files.setdefault(step.trace_id, {}).update(found)
        delivery.traces.setdefault(step.trace_id, {})[step.id] = step
    for trace_id, steps in delivery.traces.items():
        delivery.summaries[trace_id] = summary = summarise(steps.values())
        describe(summary, steps)
    delivery.step_columns = _columns_of(delivery.traces)
    return delivery


async def already_stored(db: Db, trace_ids: Iterable[str]) -> set[str]:
    sql = "SELECT id FROM traces WHERE project_id = %(project)s AND id = ANY(%(ids)s::uuid[])"
    return set(await db.column(sql, ids=list(trace_ids)))


def _columns_of(traces: dict[str, Steps]) -> dict[str, Any]:
    return _STEPS.of([step for steps in traces.values() for step in steps.values()])


async def within_ceiling(db: Db, actor: Actor, delivery: Delivery) -> Delivery:
    """Without the new traces for which the plan has no room. One that has begun may always be completed."""
    room = await metering.room_for_traces(db, actor.plan)
    if room is None or room >= len(delivery.traces):
        return delivery
    begun = await already_stored(db, delivery.traces)
    refused = set([id for id in delivery.traces if id not in begun][room:])
    if not refused:
        return delivery
    reason = f"this organisation has reached the {actor.plan} plan's ceiling on traces for this month"
    kept = _without(delivery, refused)
    if not kept.traces:
        raise Forbidden(reason, code="PLAN_LIMIT")
    kept.rejected, kept.reason = delivery.rejected + sum(len(delivery.traces[id]) for id in refused), reason
    return kept


def _without(delivery: Delivery, trace_ids: set[str]) -> Delivery:
    kept = {id: steps for id, steps in delivery.traces.items() if id not in trace_ids}
    files = {id: found for id, found in delivery.files.items() if id in kept}
    return Delivery(kept, {id: delivery.summaries[id] for id in kept}, _columns_of(kept), files)


async def allow_again(db: Db, trace_ids: list[str]) -> None:
    """For traces that someone sends anew on purpose, having deleted them."""
    sql = "DELETE FROM tombstones WHERE project_id = %(project)s AND trace_id = ANY(%(ids)s::uuid[])"
    await db.execute(f"{sql} AND deleted_at IS NOT NULL", ids=trace_ids)


async def store(db: Db, delivery: Delivery) -> None:
    """A span that is sent again replaces itself, so a retry changes nothing. One of a deleted trace is dropped."""
    if not delivery.traces:
        return
    summaries = dict(delivery.summaries)
    new = set(await db.column(_INSERT_OR_LOCK_TRACES, **_TRACES.of(list(summaries.values()))))
    # Only now: the statement above may have waited for the very deletion that this one must see.
    if new and (deleted := set(await db.column(_UNDO_DELETED, ids=list(new)))):
        new, delivery = new - deleted, _without(delivery, deleted)
        summaries = dict(delivery.summaries)
    await db.defer(_UPSERT_STEPS, **delivery.step_columns)
    if continued := {id: steps for id, steps in delivery.traces.items() if id not in new}:
        corrected = await _summarise_whole(db, continued)
        await db.defer(_UPSERT_TRACES, **_TRACES.of(corrected))
        summaries.update((summary.id, summary) for summary in corrected)
    await db.defer(_UPSERT_TERMS, **_TERMS.of(list(summaries.values())))
    await media.keep(db, delivery.files)
    await metering.count_new_traces(db, len(new))


async def _summarise_whole(db: Db, arrived: dict[str, Steps]) -> list[Summary]:
    """For traces that began in an earlier request."""
    whole = {trace_id: dict(steps) for trace_id, steps in arrived.items()}
    for step in await db.all(Step, _STORED_STEPS, ids=list(arrived)):
        step.context = msgspec.json.decode(step.context, type=TraceContext)  # type: ignore[call-overload]
        whole[step.trace_id].setdefault(step.id, step)
    summaries = [summarise(steps.values()) for steps in whole.values()]
    sources = (whole[s.id][id] for s in summaries for id in {s.input_from, s.output_from} if id)
    if unread := [step for step in sources if step.content is None]:
        for step, content in zip(unread, await db.column(_STORED_CONTENT, **_SOURCES.of(unread)), strict=True):
            step.content = msgspec.json.decode(content, type=Content)
    for summary in summaries:
        describe(summary, whole[summary.id])
    return summaries
