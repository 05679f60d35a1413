from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta

from tracedesk.platform.http.parsing import AtMost
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, Input, Label, ObservationId, Output, Prose
from tracedesk.scores.schemas import Score
from tracedesk.traces.schemas import Turn

MAX_CASES_PER_CALL = 10_000

DatasetVersion = Annotated[int, Meta(ge=0, le=2**31 - 1, description="a version number")]


class DatasetDeclaration(Input):
    description: Prose | None = None
    metadata: Any = None


class Dataset(Output, kw_only=True):
    id: str
    name: str
    description: str | None = None
    metadata: Any = None
    version: int
    item_count: int
    created_at: datetime
    updated_at: datetime


class DatasetPage(Page):
    datasets: list[Dataset]


class NewCase(Input, kw_only=True):
    id: Id | None = None
    input: Any
    expected_output: Any = None
    metadata: Any = None
    source_trace_id: Id | None = None
    source_observation_id: ObservationId | None = None

    def __post_init__(self) -> None:
        if self.input is None:
            raise ValueError("`input` must not be null")


NewCases = Annotated[
    NewCase | list[NewCase], AtMost(MAX_CASES_PER_CALL, f"a call takes at most {MAX_CASES_PER_CALL} items")
]


class CasesChanged(Output):
    version: int
    changed: int


class Case(Output, kw_only=True):
    id: str
    seq: int
    version: int
    input: Any
    expected_output: Any = None
    metadata: Any = None
    source_trace_id: str | None = None
    source_observation_id: str | None = None


class CaseQuery(PageQuery, kw_only=True):
    version: DatasetVersion | None = None


class CasePage(Page):
    items: list[Case]
    version: int


class NewRun(Input):
    name: Label
    id: Id | None = None
    metadata: Any = None
    dataset_version: DatasetVersion | None = None


class RunEnding(Input):
    status: Literal["finished", "failed"] = "finished"
    error: Prose | None = None


class ScoreSummary(Output, kw_only=True):
    """Over the newest score of this name on each trace. People's scores and programs' are summed up apart."""

    name: str
    human_annotated: bool
    count: int
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    pass_rate: float | None = None
    categories: dict[str, int] | None = None


class RunSummary(Output, kw_only=True):
    items: int
    answered: int
    traces: int
    unknown_traces: int
    failed_traces: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    total_cost: float | None = None
    cost_incomplete: bool = False
    scores: list[ScoreSummary] | None = None


class Run(Output, kw_only=True):
    id: str
    name: str
    dataset: str
    dataset_id: str
    dataset_version: int
    status: str
    error: str | None = None
    metadata: Any = None
    created_at: datetime
    finished_at: datetime | None = None
    summary: RunSummary | None = None


class RunPage(Page):
    runs: list[Run]


class Attempt(Turn, kw_only=True):
    scores: list[Score] | None = None


class RunItem(Output, kw_only=True):
    """A case with the traces that answered it. With `unknown=true`, only the traces are there."""

    id: str | None = None
    seq: int | None = None
    input: Any = None
    expected_output: Any = None
    metadata: Any = None
    traces: list[Attempt]


class RunItemQuery(PageQuery, kw_only=True):
    """`unknown=true` lists instead the run's traces that answer no case of its version."""

    unknown: bool = False


class RunItemPage(Page):
    items: list[RunItem]
