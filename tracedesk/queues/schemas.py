from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from tracedesk.platform.http.parsing import AtMost
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, IdOrMe, Input, Label, Name, ObservationId, Output, Prose, text_up_to
from tracedesk.scores.schemas import Answer, Config, Score
from tracedesk.traces.schemas import Trace

MAX_TARGETS_PER_ADD = 1000
MAX_SCORES_PER_QUEUE = 50
MAX_ASSIGNEES = 1000

Status = Literal["pending", "completed", "skipped"]
Rubric = Annotated[
    list[Label],
    Meta(
        min_length=1,
        max_length=MAX_SCORES_PER_QUEUE,
        description=f"a list of 1 to {MAX_SCORES_PER_QUEUE} score config names",
    ),
]
Minutes = Annotated[int, Meta(ge=1, le=1440, description="a whole number from 1 to 1440")]
Description = Annotated[str, text_up_to(5000)]


class _QueueOptions(Input, kw_only=True):
    """Left out, each keeps its value, so that rerunning a script never undoes a setting made elsewhere."""

    instructions: Prose | UnsetType | None = UNSET
    reservation_minutes: Minutes | UnsetType = UNSET
    assignees: Annotated[list[Id], Meta(max_length=MAX_ASSIGNEES)] | UnsetType = UNSET


class QueueDeclaration(_QueueOptions, kw_only=True):
    description: Description | None = None
    score_configs: Rubric


class QueueChange(_QueueOptions, kw_only=True):
    name: Name | UnsetType = UNSET
    description: Description | UnsetType | None = UNSET
    score_configs: Rubric | UnsetType = UNSET


class Counts(Output):
    pending: int
    completed: int
    skipped: int


class Queue(Output, kw_only=True):
    id: str
    name: str
    description: str | None = None
    instructions: str | None = None
    score_configs: list[str]
    counts: Counts
    target_type: str
    form: str
    mode: str
    reservation_minutes: int
    reviewers_per_item: int
    assignees: list[str]
    created_at: datetime
    updated_at: datetime


class QueuePage(Page):
    queues: list[Queue]


class Target(Input):
    trace_id: Id
    observation_id: ObservationId | None = None

    def __post_init__(self) -> None:
        self.trace_id = self.trace_id.lower()
        self.observation_id = self.observation_id and self.observation_id.lower()


Targets = Annotated[
    Target | list[Target],
    AtMost(
        MAX_TARGETS_PER_ADD,
        f"an add takes at most {MAX_TARGETS_PER_ADD} targets; use items/from-traces for a filter",
    ),
]


class Added(Output):
    ids: list[str]
    added: int
    existing: int


class FillQuery(Input):
    limit: Annotated[
        int, Meta(ge=1, le=MAX_TARGETS_PER_ADD, description=f"a whole number from 1 to {MAX_TARGETS_PER_ADD}")
    ] = 100
    order: Literal["newest", "random"] = "newest"


class Filled(Output):
    matched: int
    added: int
    existing: int
    capped: bool


class Fill(Output):
    filter: dict[str, Any]
    order: str
    at: datetime


class Item(Output, kw_only=True):
    id: str
    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    status: Status
    seq: int
    added_at: datetime
    fill: Fill | None = None
    claimed_by: str | None = None
    claimed_by_account: str | None = None
    claimed_by_standing: str | None = None
    claimed_until: datetime | None = None
    completed_by: str | None = None
    completed_by_account: str | None = None
    completed_by_standing: str | None = None
    completed_at: datetime | None = None
    skip_reason: str | None = None


class ItemQuery(PageQuery, kw_only=True):
    status: Status | None = None
    annotator: Label | None = None
    account: IdOrMe | None = None


class ItemPage(Page):
    items: list[Item]


class Signed(Input, kw_only=True):
    """A key names its reviewer; a signed-in person does not."""

    annotator: Label | None = None


class Next(Output):
    item: Item | None
    pending: int


class Skip(Signed, kw_only=True):
    reason: Description | None = None


class Release(Signed, kw_only=True):
    later: bool = False


class Submission(Signed, kw_only=True):
    scores: Annotated[list[Answer], Meta(max_length=MAX_SCORES_PER_QUEUE)] = []
    note: Prose | None = None
    correction: Prose | None = None
    human_annotated: bool = False


class ReviewAnswer(Output, kw_only=True):
    name: str
    value: float | None = None
    string_value: str | None = None
    comment: str | None = None
    config_version: int | None = None


class Review(Output, kw_only=True):
    id: str
    reviewer: str
    reviewer_account: str | None = None
    reviewer_standing: str | None = None
    outcome: str
    answers: list[ReviewAnswer]
    note: str | None = None
    correction: str | None = None
    saw_other_scores: bool
    created_at: datetime
    superseded_at: datetime | None = None


class Reviews(Output):
    reviews: list[Review]


class Question(Output, kw_only=True):
    """One score that the queue asks for. Its config is left out if that has been deleted."""

    name: str
    config: Config | None = None
    prefill: Score | None = None


class ItemContent(Output, kw_only=True):
    """`trace` is left out until it has arrived."""

    item: Item
    trace: Trace | None = None
    questions: list[Question]
