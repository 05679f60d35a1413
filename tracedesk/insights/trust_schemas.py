"""Reports on how far labels can be trusted. A statistic that is undefined is left out; intervals are 95% ones."""

from datetime import datetime
from typing import Any, Literal

from msgspec import field

from tracedesk.insights.statistics import Estimate, Interval
from tracedesk.platform.schemas import Input, Label, Name, Output, Time
from tracedesk.scores.schemas import ScoreName


def figures(**estimates: Estimate | None) -> dict[str, Any]:
    """Each as two fields: itself, and its `_interval`."""
    known = {name: estimate for name, estimate in estimates.items() if estimate}
    return {name: one.value for name, one in known.items()} | {
        f"{name}_interval": one.interval for name, one in known.items()
    }


class Pair(Output, kw_only=True):
    a: str
    b: str
    items: int
    percent_agreement: float
    cohen_kappa: float | None = None
    cohen_kappa_interval: Interval | None = None


class Disagreement(Output, kw_only=True):
    item_id: str
    seq: int
    answers: list[tuple[str, Any]]


class ScoreAgreement(Output, kw_only=True):
    """Over the `items` that at least two reviewers answered. `disagreements` holds the newest of `disagreeing`."""

    name: str
    version: int | None = None
    items: int
    percent_agreement: float | None = None
    krippendorff_alpha: float | None = None
    krippendorff_alpha_interval: Interval | None = None
    meaning: str
    pairs: list[Pair]
    disagreeing: int
    disagreements: list[Disagreement]


class ReviewerRecord(Output, kw_only=True):
    """`per_day` counts the days on which they reviewed. `agreement` is with the others on the same items."""

    reviewer: str
    reviewer_account: str | None = None
    reviewer_standing: str | None = None
    reviews: int
    skips: int
    per_day: float
    median_seconds: float | None = None
    agreement: float | None = None
    last_review_at: datetime


class Agreement(Output, kw_only=True):
    """If `capped`, it is over the newest reviews only."""

    scores: list[ScoreAgreement]
    reviewers: list[ReviewerRecord]
    capped: bool = False


class CalibrationQuery(Input, kw_only=True, omit_defaults=True):
    """`from` and `to` bound when people gave their labels."""

    against: ScoreName | None = None
    queue: Label | None = None
    judge_version: Label | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class DisagreementSelection(CalibrationQuery, kw_only=True):
    name: ScoreName


class Confusion(Output):
    """`counts[h][j]` is how often people said `labels[h]` and the judge `labels[j]`."""

    labels: list[str]
    counts: list[list[int]]


class Comparison(Output, kw_only=True):
    """Positive means pass. `bias` is the judge's number less people's, on average."""

    items: int
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    cohen_kappa: float | None = None
    cohen_kappa_interval: Interval | None = None
    true_positive_rate: float | None = None
    true_positive_rate_interval: Interval | None = None
    true_negative_rate: float | None = None
    true_negative_rate_interval: Interval | None = None
    confusion: Confusion | None = None
    mean_absolute_error: float | None = None
    root_mean_squared_error: float | None = None
    bias: float | None = None
    correlation: float | None = None
    correlation_interval: Interval | None = None


class OfJudgeVersion(Comparison, kw_only=True):
    judge_version: str | None = None
    config_version: int | None = None


class OfVisibility(Comparison, kw_only=True):
    could_see_judge: bool


class Calibration(Comparison, kw_only=True):
    """Beside `items`, labelled targets are left out as `unjudged`, `tied` or `incomparable`."""

    name: str
    against: str
    disagreeing: int
    unjudged: int
    tied: int
    incomparable: int
    by_judge_version: list[OfJudgeVersion]
    by_visibility: list[OfVisibility]
    sampled: bool = False


class JudgeDisagreement(Output, kw_only=True):
    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    judge: Any
    human: Any
    judge_version: str | None = None


class JudgeDisagreements(Output):
    disagreements: list[JudgeDisagreement]


class PassRateQuery(Input):
    """`judge` names the judge's score; by default the first that the queue asks for and a judge has given.

    People's labels are of the same name, or `against`; in a pass/fail queue, `human_review`.
    """

    judge: ScoreName | None = None
    against: ScoreName | None = None


class PassRate(Output, kw_only=True):
    """Either an `estimate`, for the `judged` traces, or the `reason` why there is none."""

    judge: str | None = None
    against: str | None = None
    reason: str | None = None
    summary: str | None = None
    matched: int | None = None
    judged: int | None = None
    judge_pass_rate: float | None = None
    labelled: int | None = None
    undecided: int | None = None
    skipped: int
    estimate: float | None = None
    margin: float | None = None
    interval: Interval | None = None
    reviews_to_halve: int | None = None


class DatasetExport(Input):
    dataset: Name
    verdict: Literal["pass", "fail"] | None = None


class ExportedCases(Output):
    """Of the completed `items` that were taken, `changed` were new to the dataset or reworded."""

    items: int
    changed: int
