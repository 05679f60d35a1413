"""Items, and reviewing them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta

from tracedesk.datasets.schemas import Case
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, IdOrMe, Input, Label, Name, Output, Prose, text_up_to
from tracedesk.queues.schemas import MAX_SCORES_PER_QUEUE, Description
from tracedesk.scores.schemas import Answer, Config, Score
from tracedesk.traces.schemas import Thread, Trace

Status = Literal["pending", "completed", "skipped"]
Answers = Annotated[list[Answer], Meta(max_length=MAX_SCORES_PER_QUEUE)]
PassOrFail = Literal["pass", "fail"]


class Fill(Output):
    filter: dict[str, Any]
    order: str
    at: datetime


class Item(Output, kw_only=True):
    """`answers` says how many reviewers have answered, where more than one is needed."""

    id: str
    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    run_id: str | None = None
    item_id: str | None = None
    status: Status
    disputed: bool = False
    answers: int | None = None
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
    disputed: bool | None = None
    reserved: bool | None = None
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


class Corrected(Signed, kw_only=True):
    """`correction` is what the output should have been: text, or any JSON.

    In a thread it `corrects` one turn: by default the last that had arrived when the item was claimed.
    """

    correction: Any = None
    corrects: Id | None = None
    append_to_dataset: Name | None = None


class Submission(Corrected, kw_only=True):
    scores: Answers = []
    note: Prose | None = None
    human_annotated: bool = False


class Annotation(Corrected, kw_only=True):
    """The pass/fail form. It needs a `verdict` or a `score`."""

    verdict: PassOrFail | None = None
    label: Annotated[str, text_up_to(200)] | None = None
    score: Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")] | None = None
    notes: Prose | None = None


class Resolution(Signed, kw_only=True):
    """A question with no answer here keeps its reviewers' majority or mean. `verdict` is for the pass/fail form."""

    scores: Answers = []
    verdict: PassOrFail | None = None
    note: Prose | None = None
    human_annotated: bool = False


class ReviewAnswer(Output, kw_only=True):
    name: str
    data_type: str
    value: float | None = None
    string_value: str | None = None
    string_values: list[str] | None = None
    label: str | None = None
    verdict: str | None = None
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
    correction: Any = None
    dataset: str | None = None
    saw_other_scores: bool
    seconds: float | None = None
    created_at: datetime
    superseded_at: datetime | None = None


class Reviews(Output):
    reviews: list[Review]


class Question(Output, kw_only=True):
    """One score that the queue asks for. Its config is left out if that is deleted, and was not pinned."""

    name: str
    config: Config | None = None
    optional: bool = False
    prefill: Score | None = None


class ContentQuery(Input):
    """`cursor` is a long thread's `next_cursor`."""

    cursor: str | None = None


class Subject(Output, kw_only=True):
    """What an item points at. Each part is left out until it has arrived."""

    trace: Trace | None = None
    thread: Thread | None = None
    case: Case | None = None


class ItemContent(Subject, kw_only=True):
    item: Item
    instructions: str | None = None
    questions: list[Question]
