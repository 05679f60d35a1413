"""One span as it arrives, and the one model that every dialect maps it to."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct

Attributes = dict[str, Any]

TRACE_ID = re.compile("(?!0{32})[0-9a-f]{32}")
MODEL_CALLS = ("generation", "embedding")


class Span(Struct, kw_only=True, gc=False):
    """Ids are lower-case hex, as yet unchecked. Times are nanoseconds since 1970."""

    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int
    end: int
    failed: bool
    status_message: str
    attributes: Attributes
    dropped_attributes: int
    events: list[dict[str, Any]]
    links: list[dict[str, Any]]
    resource: Attributes
    scope: str


class TraceContext(Struct, omit_defaults=True, gc=False):
    """What a span says of its whole trace. Any one span may be the only one to say it."""

    name: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    environment: str | None = None
    release: str | None = None
    run_id: str | None = None
    item_id: str | None = None
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = None


class Content(Struct, omit_defaults=True, gc=False):
    input: Any = None
    output: Any = None
    documents: list[dict[str, Any]] | None = None
    metadata: dict[str, Any] | None = None


class Step(Struct, kw_only=True, gc=False):
    """An observation, as it is stored."""

    trace_id: str
    id: str
    parent_id: str | None
    name: str
    start_time: datetime
    end_time: datetime
    type: str = ""
    level: str = "DEFAULT"
    status_message: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    cost: float | None = None
    has_input: bool = False
    has_output: bool = False
    context: TraceContext
    content: Content
