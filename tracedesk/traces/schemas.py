from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from tracedesk.platform.paging import MAX_PAGE, Page, PageQuery, PageSize
from tracedesk.platform.schemas import Input, Output, Time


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
    cost_incomplete: bool = False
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


class Turn(TraceRow, kw_only=True):
    input: Any = None
    output: Any = None
    arrived_at: datetime | None = None
    after_queued: bool = False


class Trace(TraceRow, kw_only=True):
    input: Any = None
    output: Any = None
    metadata: Any = None
    observations: list[Observation]


class TracePage(Page):
    traces: list[TraceRow]


class TraceQuery(Input):
    expand: Literal["io"] | None = None


class ThreadRow(Output, kw_only=True):
    id: str
    first_seen: datetime
    last_seen: datetime
    user_id: str | None = None
    trace_count: int
    error_count: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    total_cost: float | None = None
    cost_incomplete: bool = False
    preview: str | None = None


class Thread(ThreadRow, kw_only=True):
    traces: list[Turn]
    next_cursor: str | None = None
    prev_cursor: str | None = None


class ThreadPage(Page):
    sessions: list[ThreadRow]


class ThreadQuery(PageQuery, kw_only=True):
    """These apply to a thread's latest trace."""

    user_id: str | None = None
    environment: str | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class TurnsQuery(PageQuery, kw_only=True):
    limit: PageSize = MAX_PAGE


Dollars = Annotated[float, Meta(ge=0, le=1e6, description="a price in dollars for a million tokens, 0 or more")]


class Rates(Input, kw_only=True, omit_defaults=True):
    """In dollars for a million tokens. Without `cached_input`, cached tokens cost the same as the rest."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None


class Price(Rates, kw_only=True):
    model: str


class Prices(Output):
    """`unpriced` are the models of recent calls that have neither a reported cost nor a price."""

    prices: list[Price]
    unpriced: list[str]
