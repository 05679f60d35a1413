"""The shapes of /v1/annotation-queues."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from tracedesk.platform.paging import PageSize
from tracedesk.platform.schemas import Id, Input, Name, ObservationId, Output, Prose, Time, matching
from tracedesk.queues.item_schemas import Subject
from tracedesk.queues.schemas import (
    MAX_SCORES_PER_QUEUE,
    MAX_TARGETS_PER_ADD,
    Description,
    FillSize,
    Minutes,
    Rubric,
    TargetType,
)
from tracedesk.scores.schemas import ScoreName, ThreadId, Version

# A name of nothing but dots could not stand in a path.
Slug = Annotated[str, matching(r"(?!\.+$)[a-z0-9._-]{1,64}", "1 to 64 lowercase letters, digits, `.`, `_` or `-`")]
ItemStatus = Literal["pending", "reserved", "completed", "skipped"]


class NewPinnedQueue(Input, kw_only=True):
    name: Slug
    target_type: TargetType
    evaluators: Rubric
    description: Description | None = None
    instructions: Prose | None = None
    reservation_minutes: Minutes = 15

    def __post_init__(self) -> None:
        if not self.evaluators:
            raise ValueError("`evaluators` must name at least one evaluator")


class PinnedQueueChange(Input, kw_only=True):
    name: Slug | UnsetType = UNSET
    description: Description | UnsetType | None = UNSET
    instructions: Prose | UnsetType | None = UNSET
    reservation_minutes: Minutes | UnsetType = UNSET


class PinnedQueueQuery(Input):
    include_archived: bool = False


class Evaluator(Output, kw_only=True):
    evaluator_id: str
    version: int
    name: str
    method: str
    scope: str
    output_type: str


class EvaluatorSpec(Evaluator, kw_only=True):
    output_config: dict[str, Any]
    description: str | None = None
    instructions: str | None = None


class ReservedCounts(Output):
    """`pending` leaves out `reserved`."""

    pending: int
    reserved: int
    completed: int
    skipped: int


class PinnedQueue(Output, kw_only=True):
    object: str
    id: str
    name: str
    target_type: str
    evaluators: list[Evaluator]
    reservation_minutes: int
    counts: ReservedCounts
    created_at: datetime
    updated_at: datetime
    description: str | None = None
    instructions: str | None = None
    archived_at: datetime | None = None
    created_by: str | None = None
    evaluator_specs: list[EvaluatorSpec] | None = None


class PinnedQueues(Output):
    data: list[PinnedQueue]


class PinnedTarget(Input, kw_only=True, omit_defaults=True):
    """`deployment_id` and `target_revision` are accepted and unused."""

    request_id: Id | None = None
    observation_id: ObservationId | None = None
    thread_id: ThreadId | None = None
    experiment_id: Id | None = None
    item_id: Id | None = None
    deployment_id: Any = None
    target_revision: Any = None

    def __post_init__(self) -> None:
        named = [self.request_id, self.thread_id, self.experiment_id]
        if named.count(None) != 2 or bool(self.experiment_id) != bool(self.item_id):
            raise ValueError("a target needs a `request_id`, or a `thread_id`, or an `experiment_id` and an `item_id`")


class FromScores(Input, kw_only=True):
    evaluator: ScoreName
    evaluator_version: Version | None = None
    passed: bool | None = None
    min: float | None = None
    max: float | None = None
    experiment_id: Id | None = None
    deployment_id: Any = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    limit: FillSize = 100


class NewItems(Input, kw_only=True):
    targets: (
        Annotated[
            list[PinnedTarget],
            Meta(
                min_length=1,
                max_length=MAX_TARGETS_PER_ADD,
                description=f"a list of 1 to {MAX_TARGETS_PER_ADD} targets",
            ),
        ]
        | None
    ) = None
    from_scores: FromScores | None = None

    def __post_init__(self) -> None:
        if (self.targets is None) == (self.from_scores is None):
            raise ValueError("send exactly one of `targets` and `from_scores`")


class ItemsAdded(Output):
    added: int
    already_present: int
    skipped: int
    counts: ReservedCounts


class PinnedItem(Output, kw_only=True):
    object: str
    id: str
    queue_id: str
    target_type: str
    target: PinnedTarget
    status: ItemStatus
    created_at: datetime
    reserved_by: str | None = None
    reserved_until: datetime | None = None
    completed_by: str | None = None
    completed_at: datetime | None = None
    skip_reason: str | None = None


class PinnedItemQuery(Input):
    status: ItemStatus | None = None
    limit: PageSize = 50
    after: Id | None = None


class PinnedItems(Output):
    data: list[PinnedItem]
    has_more: bool


class Context(Subject, kw_only=True):
    """The target's content: in brief, and then whole."""

    input: Any = None
    output: Any = None
    expected_output: Any = None


class Reservation(Output):
    item: PinnedItem
    queue: PinnedQueue
    evaluators: list[EvaluatorSpec]
    context: Context


class GivenScore(Input, kw_only=True):
    evaluator_id: ScoreName
    value: bool | float | Prose | list[str]
    comment: Prose | None = None


class Completion(Input, kw_only=True):
    scores: Annotated[list[GivenScore], Meta(max_length=MAX_SCORES_PER_QUEUE)]
    correction: Any = None
    note: Prose | None = None
    append_to_dataset: Name | None = None


class SkipNote(Input):
    note: Description | None = None
