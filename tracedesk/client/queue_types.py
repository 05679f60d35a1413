"""The shapes of queues and their items."""

from datetime import datetime
from typing import Any, Literal, NotRequired, Required, TypedDict

from tracedesk.client.types import Verdict

Status = Literal["pending", "completed", "skipped"]


class Counts(TypedDict):
    pending: int
    completed: int
    skipped: int


class AutoFill(TypedDict, total=False):
    sample_rate: float
    max_pending: int


class QueueOptions(TypedDict, total=False):
    description: str | None
    instructions: str | None
    optional: list[str]
    target_type: Literal["trace", "thread", "experiment_item"]
    form: Literal["scores", "pass_fail"]
    mode: Literal["shared", "independent"]
    reservation_minutes: int
    reviewers_per_item: int
    adjudicate: bool
    tolerance: float
    assignees: list[str]
    filter: dict[str, Any] | None
    auto_fill: AutoFill | None
    dataset: str | None


class QueueChange(QueueOptions, total=False):
    name: str
    score_configs: list[str]


class Queue(TypedDict, total=False):
    id: Required[str]
    name: Required[str]
    score_configs: Required[list[str]]
    counts: Required[Counts]
    target_type: Required[str]
    form: Required[str]
    mode: Required[str]
    reservation_minutes: Required[int]
    reviewers_per_item: Required[int]
    assignees: Required[list[str]]
    created_at: Required[str]
    updated_at: Required[str]
    reserved: Required[int]
    disputed: Required[int]
    adjudicate: Required[bool]
    tolerance: Required[float]
    description: str
    instructions: str
    optional: list[str]
    filter: dict[str, Any]
    auto_fill: AutoFill
    dataset: str
    created_by: str
    archived_at: str


class Target(TypedDict, total=False):
    trace_id: str
    observation_id: str
    session_id: str
    run_id: str
    item_id: str


class ScoreCriteria(TypedDict, total=False):
    config_version: int
    verdict: Verdict
    min: float
    max: float
    human_annotated: bool
    run_id: str
    from_: datetime | str
    to: datetime | str
    limit: int


class Correction(TypedDict, total=False):
    correction: Any
    append_to_dataset: str


class Added(TypedDict):
    ids: list[str]
    added: int
    existing: int


class Filled(TypedDict):
    matched: int
    added: int
    existing: int
    capped: bool
    skipped: NotRequired[int]


class Item(TypedDict, total=False):
    id: Required[str]
    status: Required[Status]
    seq: Required[int]
    added_at: Required[str]
    trace_id: str
    observation_id: str
    session_id: str
    run_id: str
    item_id: str
    disputed: bool
    answers: int
    fill: dict[str, Any]
    claimed_by: str
    claimed_by_account: str
    claimed_by_standing: str
    claimed_until: str
    completed_by: str
    completed_by_account: str
    completed_by_standing: str
    completed_at: str
    skip_reason: str


class Next(TypedDict):
    item: Item | None
    pending: int
