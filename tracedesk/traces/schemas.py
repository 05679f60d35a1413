from datetime import datetime
from typing import Any, Literal

from tracedesk.platform.paging import Page
from tracedesk.platform.schemas import Input, Output


class TraceRow(Output, kw_only=True):
    id: str
    name: str
    timestamp: datetime
    user_id: str | None = None
    session_id: str | None = None
    environment: str | None = None
    release: str | None = None
    tags: list[str] | None = None
    latency_ms: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    total_cost: float | None = None
    observation_count: int
    error_count: int
    run_id: str | None = None
    item_id: str | None = None
    preview: str | None = None


class Observation(Output, kw_only=True):
    id: str
    parent_observation_id: str | None = None
    depth: int
    type: str
    name: str
    start_time: datetime
    end_time: datetime
    level: str
    status_message: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    cost: float | None = None
    rollup_tokens: tuple[int | None, int | None] | None = None
    input: Any = None
    output: Any = None
    documents: Any = None
    metadata: Any = None


class Trace(TraceRow, kw_only=True):
    metadata: Any = None
    input: Any = None
    output: Any = None
    observations: list[Observation]


class TracePage(Page):
    traces: list[TraceRow]


class TraceQuery(Input):
    expand: Literal["io"] | None = None
