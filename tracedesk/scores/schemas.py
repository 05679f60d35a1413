import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from tracedesk.platform.http.parsing import AtMost
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, IdOrMe, Input, Label, ObservationId, Output, Prose, Time, matching

MAX_SCORES_PER_CALL = 1000
MAX_CATEGORIES = 200
MAX_THREAD_ID = 500
MAX_VALUE = 1e100  # so that sums of squares stay finite

DataType = Literal["numeric", "boolean", "categorical", "text"]
Verdict = Literal["pass", "fail", "warning"]
Version = Annotated[int, Meta(ge=1, le=2**31 - 1, description="a version number, from 1")]
ThreadId = Annotated[str, Meta(min_length=1, max_length=MAX_THREAD_ID, description=f"1 to {MAX_THREAD_ID} characters")]
# "accuracy " would pass for "accuracy" on every page, and escape its config.
ScoreName = Annotated[
    str, matching(r"(?!\s)[^\x00-\x1f\x7f]{1,200}(?<!\s)", "1 to 200 characters, with no space at either end")
]
QUEUE_ID = re.compile("aq_([0-9a-fA-F]{32})")
CONFIG_ID = re.compile("ev_([0-9a-fA-F]{32})")
# The one score of the pass/fail form. It has no config.
HUMAN_REVIEW = "human_review"
Categories = Annotated[list[Label], Meta(max_length=MAX_CATEGORIES)]

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class Definition(Input, kw_only=True, omit_defaults=True):
    """What a score's name means, and which values it takes."""

    data_type: DataType
    direction: Literal["higher", "lower", "none"] | None = None
    min: float | None = None
    max: float | None = None
    categories: Categories | None = None
    multiple: bool = False
    description: Prose | None = None
    instructions: Prose | None = None
    method: Literal["human", "llm_judge", "code"] = "human"
    scope: Literal["single_turn", "thread"] = "single_turn"
    pass_threshold: float | None = None
    pass_categories: Categories | None = None


class Config(Definition, kw_only=True):
    id: str
    name: str
    version: int
    method: Literal["human", "llm_judge", "code"]
    scope: Literal["single_turn", "thread"]
    deleted: bool = False
    created_at: datetime
    updated_at: datetime


class ConfigQuery(Input):
    version: Version | None = None


class ConfigPage(Page):
    score_configs: list[Config]


class VersionPage(Page):
    versions: list[Config]


class Answer(Input, kw_only=True):
    name: ScoreName
    value: Annotated[float | bool | None, Meta(description="a number, true or false")] = None
    string_value: Prose | None = None
    string_values: Annotated[list[Label], Meta(min_length=1, max_length=MAX_CATEGORIES)] | None = None
    comment: Prose | None = None
    data_type: DataType | None = None
    config_version: Version | None = None

    def __post_init__(self) -> None:
        if [self.value, self.string_value, self.string_values].count(None) != 2:
            raise ValueError("a score needs exactly one of `value` and `string_value` (or `string_values`)")
        if abs(self.value or 0) > MAX_VALUE:
            raise ValueError(f"`value` must lie between -{MAX_VALUE} and {MAX_VALUE}")
        if self.string_value is not None and not self.string_value.strip():
            raise ValueError("`string_value` must not be blank")


class NewScore(Answer, kw_only=True):
    id: Id | None = None
    trace_id: Id | None = None
    observation_id: ObservationId | None = None
    session_id: ThreadId | None = None
    metadata: dict[str, Any] | None = None
    timestamp: Time | None = None
    verdict: Verdict | None = None
    judge_version: Label | None = None
    human_annotated: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.trace_id is None) == (self.session_id is None):
            raise ValueError("a score needs exactly one of `trace_id` and `session_id`")
        if self.observation_id and not self.trace_id:
            raise ValueError("`observation_id` needs a `trace_id` beside it")
        if self.timestamp and not _EARLIEST <= self.timestamp < _LATEST:
            raise ValueError(f"`timestamp` must lie between the years {_EARLIEST.year} and {_LATEST.year}")
        self.id = self.id and self.id.lower()
        self.trace_id = self.trace_id and self.trace_id.lower()
        self.observation_id = self.observation_id and self.observation_id.lower()


AT_MOST_SCORES = AtMost(MAX_SCORES_PER_CALL, f"a call takes at most {MAX_SCORES_PER_CALL} scores")
NewScores = Annotated[NewScore | list[NewScore], AT_MOST_SCORES]


class ScoreIds(Output):
    ids: list[str]


class ScoreRow(Struct, kw_only=True):
    """A score as it is stored."""

    id: str
    trace_id: str | None
    observation_id: str | None
    session_id: str | None
    name: str
    data_type: str
    value: float | None
    string_value: str | None
    verdict: str | None
    comment: str | None
    metadata: Any
    timestamp: datetime
    config_version: int | None
    judge_version: str | None
    human_annotated: bool
    source: str
    author_account: str | None
    author_name: str | None
    queue: str | None = None
    queue_id: str | None = None
    review_id: str | None = None
    superseded: bool = False
    string_values: list[str] | None = None
    blind: bool = False
    decision: bool = False


class Author(Output, kw_only=True):
    type: Literal["account", "key"]
    id: str | None = None
    name: str
    standing: str | None = None


class Score(Output, kw_only=True):
    id: str
    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    name: str
    data_type: str
    value: float | None = None
    string_value: str | None = None
    string_values: list[str] | None = None
    verdict: str | None = None
    comment: str | None = None
    metadata: Any = None
    timestamp: datetime
    config_version: int | None = None
    judge_version: str | None = None
    human_annotated: bool
    source: str
    author: Author
    queue: str | None = None
    superseded: bool = False
    blind: bool = False
    decision: bool = False


class ScoreQuery(PageQuery, kw_only=True):
    trace_id: Id | None = None
    observation_id: ObservationId | None = None
    session_id: str | None = None
    name: str | None = None
    author: IdOrMe | None = None
    queue: str | None = None
    human_annotated: bool | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class ScorePage(Page):
    scores: list[Score]
