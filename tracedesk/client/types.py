"""The shapes that the API takes and gives. Replies are plain dictionaries, and their times RFC 3339 strings."""

from datetime import datetime
from typing import Any, Literal, NotRequired, Required, TypedDict

DataType = Literal["numeric", "boolean", "categorical", "text"]
Verdict = Literal["pass", "fail", "warning"]


class TraceFilter(TypedDict, total=False):
    from_: datetime | str
    to: datetime | str
    environment: str
    name: str
    user_id: str
    session_id: str
    release: str
    run_id: str
    tag: list[str]
    status: Literal["error", "ok"]
    min_cost: float
    min_latency_ms: float
    type: str
    model: str
    operation: str
    verdict: Verdict
    score: list[str]
    unscored: list[str]
    metadata: dict[str, str]
    q: str


class TraceRow(TypedDict, total=False):
    id: Required[str]
    name: Required[str]
    timestamp: Required[str]
    latency_ms: Required[float]
    observation_count: Required[int]
    error_count: Required[int]
    user_id: str
    session_id: str
    environment: str
    release: str
    tags: list[str]
    input_tokens: int
    output_tokens: int
    total_cost: float
    cost_incomplete: bool
    run_id: str
    item_id: str
    preview: str


class Observation(TypedDict, total=False):
    id: Required[str]
    depth: Required[int]
    type: Required[str]
    name: Required[str]
    start_time: Required[str]
    end_time: Required[str]
    level: Required[str]
    parent_observation_id: str
    status_message: str
    model: str
    input_tokens: int
    output_tokens: int
    cached_input_tokens: int
    cost: float
    rollup_tokens: list[int | None]
    input: Any
    output: Any
    documents: list[dict[str, Any]]
    metadata: dict[str, Any]


class Trace(TraceRow, total=False):
    observations: Required[list[Observation]]
    metadata: dict[str, Any]
    input: Any
    output: Any


class Definition(TypedDict, total=False):
    data_type: Required[DataType]
    direction: Literal["higher", "lower", "none"]
    min: float
    max: float
    categories: list[str]
    multiple: bool
    description: str
    instructions: str
    method: Literal["human", "llm_judge", "code"]
    scope: Literal["single_turn", "thread"]
    pass_threshold: float
    pass_categories: list[str]


class Config(Definition):
    id: str
    name: str
    version: int
    deleted: NotRequired[bool]
    created_at: str
    updated_at: str


class Answer(TypedDict, total=False):
    name: Required[str]
    value: float | bool
    string_value: str
    string_values: list[str]
    comment: str
    data_type: DataType
    config_version: int


class NewScore(Answer, total=False):
    id: str
    trace_id: str
    observation_id: str
    session_id: str
    metadata: dict[str, Any]
    timestamp: datetime | str
    verdict: Verdict
    judge_version: str
    human_annotated: bool


class Author(TypedDict, total=False):
    type: Required[Literal["account", "key"]]
    name: Required[str]
    id: str
    standing: str


class Score(TypedDict, total=False):
    id: Required[str]
    name: Required[str]
    data_type: Required[DataType]
    timestamp: Required[str]
    human_annotated: Required[bool]
    source: Required[Literal["api", "web", "annotation"]]
    author: Required[Author]
    trace_id: str
    observation_id: str
    session_id: str
    value: float
    string_value: str
    string_values: list[str]
    verdict: Verdict
    comment: str
    metadata: dict[str, Any]
    config_version: int
    judge_version: str
    queue: str
    superseded: bool
    blind: bool
    decision: bool


class ScoreFilter(TypedDict, total=False):
    trace_id: str
    observation_id: str
    session_id: str
    name: str
    author: str
    queue: str
    human_annotated: bool
    from_: datetime | str
    to: datetime | str


class Deletion(TypedDict, total=False):
    dry_run: Required[bool]
    would_delete: dict[str, int]
    confirm: str
    deleted: dict[str, int]
    continuing: str
    restorable_until: str


class ImportOptions(TypedDict, total=False):
    column: dict[str, str]
    dates: Literal["day-first", "month-first"]
    timezone: str
    encoding: str
    sheet: str
    queue: str


class Imported(TypedDict, total=False):
    imported: Required[int]
    existing: Required[int]
    queued: int


class NewCase(TypedDict, total=False):
    input: Required[Any]
    id: str
    expected_output: Any
    metadata: Any
    source_trace_id: str
    source_observation_id: str


class Case(NewCase):
    seq: int
    version: int


class CasesChanged(TypedDict):
    version: int
    changed: int


Record = dict[str, Any]
