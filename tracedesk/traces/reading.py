"""The listing, and one trace. Stored JSON goes into replies unparsed."""

from datetime import datetime

import msgspec
from msgspec import Raw, Struct

from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Listing, PageQuery
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Id, Time
from tracedesk.traces.costs import COST_OF_T, COST_OF_U, LACKS_A_COST
from tracedesk.traces.filtering import TraceFilter, matching_for_a_page
from tracedesk.traces.schemas import Observation, Trace, TracePage, TraceRow
from tracedesk.traces.steps import MODEL_CALLS
from tracedesk.traces.summarising import reports_usage
from tracedesk.traces.tree import Tree

_WORKED_OUT = {"total_cost": COST_OF_T, "cost_incomplete": f"{LACKS_A_COST} AND {COST_OF_T} IS NOT NULL"}
ROW_COLUMNS = ", ".join(f"{_WORKED_OUT.get(name, f't.{name}')} AS {name}" for name in TraceRow.__struct_fields__)
_TRACES = Listing("traces", TraceRow, ROW_COLUMNS, "traces t", {"t.timestamp": Time, "t.id": Id}, newest_first=True)


# Each trace `t` as a `Turn`.
TURN_COLUMNS = f"{ROW_COLUMNS}, t.arrived_at" + "".join(
    f", (SELECT content -> '{side}' FROM observations o"
    f" WHERE o.project_id = %(project)s AND o.trace_id = t.id AND o.id = t.{side}_from) AS {side}"
    for side in ("input", "output")
)


class _StoredTrace(TraceRow, kw_only=True):
    metadata: Raw | None
    input_from: str | None
    output_from: str | None
    has_uncosted: bool


class _StoredStep(Struct):
    id: str
    parent_id: str | None
    type: str
    name: str
    start_time: datetime
    end_time: datetime
    level: str
    status_message: str | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_input_tokens: int | None
    cost: float | None
    at_price: float | None
    content: Raw | None


class _Content(Struct):
    input: Raw = Raw()
    output: Raw = Raw()
    documents: Raw = Raw()
    metadata: Raw = Raw()


_TRACE = f"""
SELECT {ROW_COLUMNS}, metadata, input_from, output_from, uncosted IS NOT NULL AS has_uncosted
FROM traces t WHERE project_id = %(project)s AND id = %(id)s
"""
_STEPS = f"""
SELECT {", ".join(_StoredStep.__struct_fields__[:-2])},
       CASE WHEN %(has_uncosted)s AND input_tokens IS NOT NULL THEN {COST_OF_U} END AS at_price,
       CASE WHEN %(all)s OR id IN (%(input_from)s, %(output_from)s, %(also)s) THEN content END AS content
FROM observations u WHERE project_id = %(project)s AND trace_id = %(id)s
"""
_content_decoder = msgspec.json.Decoder(_Content)


async def list_traces(db: Db, filters: TraceFilter, query: PageQuery) -> TracePage:
    where = await matching_for_a_page(db, filters)
    rows, paging = await _TRACES.page(db, where, query, prefix=REPLAN if where.params else "")
    return TracePage(traces=rows, **paging)


async def rows_by_id(db: Db, trace_ids: list[str]) -> dict[str, TraceRow]:
    sql = f"SELECT {ROW_COLUMNS} FROM traces t WHERE project_id = %(project)s AND id = ANY(%(ids)s::uuid[])"
    return {row.id: row for row in await db.all(TraceRow, sql, ids=trace_ids)}


async def get_trace(db: Db, trace_id: str, *, with_content: bool) -> Trace:
    trace = await find_trace(db, trace_id, with_content=with_content)
    if trace is None:
        raise NotFound(f"there is no trace {trace_id}")
    return trace


async def get_observation(db: Db, trace_id: str, observation_id: str) -> Observation:
    trace = await find_trace(db, trace_id, with_content=False, but_of=observation_id)
    for observation in trace.observations if trace else ():
        if observation.id == observation_id:
            return observation
    raise NotFound(f"there is no observation {observation_id} in the trace {trace_id}")


async def find_trace(db: Db, trace_id: str, *, with_content: bool, but_of: str | None = None) -> Trace | None:
    stored = await db.first(_StoredTrace, _TRACE, id=trace_id)
    if stored is None:
        return None
    fields = msgspec.structs.asdict(stored)
    sources = {name: fields.pop(name) for name in ("input_from", "output_from", "has_uncosted")}
    tree = Tree(await db.all(_StoredStep, _STEPS, id=trace_id, all=with_content, also=but_of, **sources))
    counted = {step.id for step in tree.deepest(reports_usage)}
    trace = Trace(observations=[], **fields)
    for step in tree.nodes:
        observation = _observation(step, tree.depth[step.id], is_counted=step.id in counted)
        trace.observations.append(observation)
        if step.content is None:
            continue
        content = _content_decoder.decode(step.content)
        if step.id == stored.input_from:
            trace.input = content.input or None
        if step.id == stored.output_from:
            trace.output = content.output or None
        for name in _Content.__struct_fields__ if with_content or step.id == but_of else ():
            setattr(observation, name, getattr(content, name) or None)
    return trace


def _observation(step: _StoredStep, depth: int, *, is_counted: bool) -> Observation:
    fields = msgspec.structs.asdict(step)
    del fields["content"], fields["at_price"]
    if is_counted and step.cost is None:
        fields["cost"] = step.at_price
    if reports_usage(step) and not is_counted and step.type not in MODEL_CALLS:
        fields["rollup_tokens"] = fields.pop("input_tokens"), fields.pop("output_tokens")
        del fields["cached_input_tokens"]
    return Observation(parent_observation_id=fields.pop("parent_id"), depth=depth, **fields)
