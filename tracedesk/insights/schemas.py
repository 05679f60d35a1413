from datetime import datetime
from typing import Literal

from msgspec import field

from tracedesk.platform.schemas import Input, Label, Output, Time
from tracedesk.scores.schemas import ScoreName

Interval = Literal["hour", "day", "week", "month"]
Measure = Literal["mean", "pass_rate", "share"]


class QualityQuery(Input, kw_only=True):
    """`against` takes people's labels from another name. `share` is that of `category`."""

    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    against: ScoreName | None = None
    measure: Measure | None = None
    category: Label | None = None


class TrendQuery(QualityQuery, kw_only=True):
    interval: Interval | None = None
    timezone: Label = "UTC"


class CostQuery(QualityQuery, kw_only=True):
    by: Literal["model", "release"] = "model"


class Quality(Output, kw_only=True):
    """Over `count` targets. `value` repeats the report's measure."""

    count: int
    value: float | None = None
    mean: float | None = None
    pass_rate: float | None = None
    categories: dict[str, int] | None = None


class Source(Output, kw_only=True):
    """People's labels, or the judge's latest scores, under one version of one name."""

    source: Literal["human", "judge"]
    name: str
    version: int | None = None
    sampled: bool = False


class QualityReport(Output, kw_only=True):
    name: str
    measure: Measure
    category: str | None = None
    lower_is_better: bool = False


class TrendPoint(Quality, kw_only=True):
    at: datetime


class TrendSeries(Source, kw_only=True):
    points: list[TrendPoint]


class Trend(QualityReport, kw_only=True):
    interval: Interval
    series: list[TrendSeries]


class CostPoint(Quality, kw_only=True):
    """`mean_cost` is over the `costed` targets whose whole cost is known, and left out if there is none."""

    group: str | None = None
    costed: int
    mean_cost: float | None = None
    frontier: bool


class CostSeries(Source, kw_only=True):
    points: list[CostPoint]


class CostQuality(QualityReport, kw_only=True):
    by: str
    series: list[CostSeries]
