"""Queues, and filling them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from tracedesk.platform.http.parsing import AtMost
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, Input, Label, Name, ObservationId, Output, Prose, Time, text_up_to
from tracedesk.scores.schemas import ScoreName, ThreadId, Verdict, Version

MAX_TARGETS_PER_ADD = 1000
MAX_SCORES_PER_QUEUE = 50
MAX_ASSIGNEES = 1000
MAX_REVIEWERS = 10
MAX_AUTO_PENDING = 100_000

TargetType = Literal["trace", "thread", "experiment_item"]
Rubric = Annotated[
    list[Annotated[str, text_up_to(220)]],
    Meta(max_length=MAX_SCORES_PER_QUEUE, description=f"a list of 1 to {MAX_SCORES_PER_QUEUE} score config names"),
]
Description = Annotated[str, text_up_to(5000)]


def _from_one_to(most: int) -> Meta:
    return Meta(ge=1, le=most, description=f"a whole number from 1 to {most}")


Minutes = Annotated[int, _from_one_to(1440)]
FillSize = Annotated[int, _from_one_to(MAX_TARGETS_PER_ADD)]


class AutoFill(Input, kw_only=True):
    sample_rate: Annotated[float, Meta(gt=0, le=1, description="a share above 0, up to 1")] = 1
    max_pending: Annotated[int, _from_one_to(MAX_AUTO_PENDING)] = 500


class _QueueOptions(Input, kw_only=True):
    """Left out, each keeps its value, so that rerunning a script never undoes a setting made elsewhere."""

    instructions: Prose | UnsetType | None = UNSET
    optional: Rubric | UnsetType = UNSET
    target_type: TargetType | UnsetType = UNSET
    form: Literal["scores", "pass_fail"] | UnsetType = UNSET
    mode: Literal["shared", "independent"] | UnsetType = UNSET
    reservation_minutes: Minutes | UnsetType = UNSET
    reviewers_per_item: Annotated[int, _from_one_to(MAX_REVIEWERS)] | UnsetType = UNSET
    adjudicate: bool | UnsetType = UNSET
    tolerance: Annotated[float, Meta(ge=0, le=1e15, description="a number, 0 or more")] | UnsetType = UNSET
    assignees: Annotated[list[Id], Meta(max_length=MAX_ASSIGNEES)] | UnsetType = UNSET
    filter: dict[str, Any] | UnsetType | None = UNSET
    auto_fill: AutoFill | UnsetType | None = UNSET
    dataset: Name | UnsetType | None = UNSET


class QueueDeclaration(_QueueOptions, kw_only=True):
    description: Description | None = None
    score_configs: Rubric = []


class QueueChange(_QueueOptions, kw_only=True):
    name: Label | UnsetType = UNSET
    description: Description | UnsetType | None = UNSET
    score_configs: Rubric | UnsetType = UNSET


class Counts(Output):
    pending: int
    completed: int
    skipped: int

    @property
    def total(self) -> int:
        return self.pending + self.completed + self.skipped


class Queue(Output, kw_only=True):
    """`reserved` and `disputed` count pending items: those that someone holds, and those that await a decision."""

    id: str
    name: str
    description: str | None = None
    instructions: str | None = None
    score_configs: list[str]
    optional: list[str] = []
    counts: Counts
    reserved: int
    disputed: int
    target_type: str
    form: str
    mode: str
    reservation_minutes: int
    reviewers_per_item: int
    adjudicate: bool
    tolerance: float
    assignees: list[str]
    filter: dict[str, Any] | None = None
    auto_fill: dict[str, Any] | None = None
    dataset: str | None = None
    created_by: str | None = None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None = None


class QueueQuery(PageQuery, kw_only=True):
    archived: bool | None = None


class QueuePage(Page):
    queues: list[Queue]


class Target(Input, omit_defaults=True):
    """A trace or one of its steps, a thread, or one case of a run."""

    trace_id: Id | None = None
    observation_id: ObservationId | None = None
    session_id: ThreadId | None = None
    run_id: Id | None = None
    item_id: Id | None = None

    def __post_init__(self) -> None:
        if self.observation_id and not self.trace_id:
            raise ValueError("`observation_id` needs a `trace_id` beside it")
        if [self.trace_id, self.session_id, self.run_id].count(None) != 2 or bool(self.run_id) != bool(self.item_id):
            raise ValueError("a target needs a `trace_id`, or a `session_id`, or a `run_id` and an `item_id`")
        for name in ("trace_id", "observation_id", "run_id", "item_id"):
            if id := getattr(self, name):
                setattr(self, name, id.lower())

    @property
    def type(self) -> TargetType:
        return "trace" if self.trace_id else "thread" if self.session_id else "experiment_item"


AT_MOST_TARGETS = AtMost(
    MAX_TARGETS_PER_ADD, f"an add takes at most {MAX_TARGETS_PER_ADD} targets; use items/from-traces for a filter"
)
Targets = Annotated[Target | list[Target], AT_MOST_TARGETS]


class Added(Output):
    ids: list[str]
    added: int
    existing: int


class FillQuery(Input):
    limit: FillSize = 100
    order: Literal["newest", "random"] = "newest"


class ScoreSelection(Input, kw_only=True, omit_defaults=True):
    """The scores whose targets are to be queued. `min` and `max` are inclusive."""

    name: ScoreName
    config_version: Version | None = None
    verdict: Verdict | None = None
    min: float | None = None
    max: float | None = None
    human_annotated: bool | None = None
    run_id: Id | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    limit: FillSize = 100


class Filled(Output):
    """`skipped` counts the matching scores that are on nothing that this queue reviews."""

    matched: int
    added: int
    existing: int
    capped: bool
    skipped: int | None = None
