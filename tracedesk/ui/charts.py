"""Where the marks of a chart go. parts/charts.html draws them as SVG, which needs no script."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from tracedesk.insights.schemas import CostQuality, QualityReport, Source, Trend
from tracedesk.ui import formats

WIDTH, HEIGHT = 880, 340
LEFT, RIGHT, TOP, BOTTOM = 64, 850, 20, 286

_PERIODS = {"hour": "%d %b %H:%M", "day": "%d %b", "week": "%d %b", "month": "%b %Y"}
_MOST_TICKS = 7


@dataclass
class Mark:
    x: float
    y: float
    title: str
    label: str = ""
    emphasised: bool = True
    label_y: float = 0


@dataclass
class Line:
    source: Source
    is_latest: bool
    marks: list[Mark]

    @property
    def path(self) -> str:
        return " ".join(f"{mark.x},{mark.y}" for mark in self.marks if mark.emphasised)


@dataclass
class Axis:
    title: str
    low: float
    high: float
    start: float
    end: float
    ticks: list[tuple[float, str]] = field(default_factory=list)

    def place(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)


@dataclass
class Chart:
    x: Axis
    y: Axis
    lines: list[Line]


def measure_title(report: QualityReport) -> str:
    titles = {"mean": f"Mean {report.name}", "pass_rate": "Pass rate", "share": f"Share of “{report.category}”"}
    return titles[report.measure]


def measured(value: float, report: QualityReport) -> str:
    return formats.figure(value) if report.measure == "mean" else formats.percent(value)


def of_trend(trend: Trend) -> Chart | None:
    points = [point for series in trend.series for point in series.points if point.value is not None]
    if not points:
        return None
    times = sorted({point.at.timestamp(): point.at for point in points}.items())
    x = Axis(f"When the trace happened, by {trend.interval}", times[0][0], times[-1][0], LEFT + 24, RIGHT - 24)
    for seconds, moment in times:
        if not x.ticks or x.place(seconds) - x.ticks[-1][0] >= (RIGHT - LEFT) / (_MOST_TICKS + 1):
            x.ticks.append((x.place(seconds), period(moment, trend)))
    y = _quality_axis(trend, [point.value or 0 for point in points])
    marks = [
        [
            Mark(
                x.place(p.at.timestamp()),
                y.place(p.value),
                f"{period(p.at, trend)}: {measured(p.value, trend)} of {p.count:,}",
            )
            for p in series.points
            if p.value is not None
        ]
        for series in trend.series
    ]
    return Chart(x, y, _lines(trend.series, marks))


def of_costs(report: CostQuality) -> Chart | None:
    known = [
        [(p, p.mean_cost, p.value) for p in series.points if p.mean_cost is not None and p.value is not None]
        for series in report.series
    ]
    if not any(known):
        return None
    dearest = max(cost for points in known for _, cost, _ in points)
    x = _rounded_axis("Mean cost of a trace", 0, dearest * 1.15 or 1, LEFT, RIGHT, formats.cost)
    values = [value for points in known for *_, value in points]
    y = _quality_axis(report, values, from_zero=min(values) == max(values))
    marks = [
        [
            Mark(
                x.place(cost),
                y.place(value),
                f"{point.group or 'Not stated'}: {measured(value, report)} at {formats.cost(cost)}",
                point.group or "Not stated",
                point.frontier,
            )
            for point, cost, value in points
        ]
        for points in known
    ]
    _spread_labels([mark for line in marks for mark in line])
    return Chart(x, y, _lines(report.series, marks))


def period(moment: datetime, trend: Trend) -> str:
    return moment.strftime(_PERIODS[trend.interval]).lstrip("0")


def _lines(series: Sequence[Source], marks: list[list[Mark]]) -> list[Line]:
    latest = {one.source: one for one in series}
    return [Line(one, latest[one.source] is one, own) for one, own in zip(series, marks, strict=True) if own]


def _quality_axis(report: QualityReport, values: list[float], *, from_zero: bool = True) -> Axis:
    low, high = min(0, *values), max(1 if report.measure != "mean" or max(values) > 0.2 else 0, *values)
    if not from_zero:
        margin = (max(values) - min(values)) / 8
        low, high = max(low, min(values) - margin), min(high, max(values) + margin)
    return _rounded_axis(measure_title(report), low, high, BOTTOM, TOP, lambda tick: measured(tick, report))


def _rounded_axis(title: str, low: float, high: float, start: float, end: float, write: Callable[[float], str]) -> Axis:
    rough = max((high - low) / 5, 1e-12 * max(abs(low), abs(high), 1))
    magnitude = 10 ** math.floor(math.log10(rough))
    step = next(magnitude * factor for factor in (1, 2, 2.5, 5, 10) if magnitude * factor >= rough * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    last = max(last, first + 1)
    axis = Axis(title, first * step, last * step, start, end)
    axis.ticks = [(axis.place(n * step), write(n * step)) for n in range(first, last + 1)]
    return axis


def _spread_labels(marks: list[Mark]) -> None:
    """A label that would cover another moves down."""
    placed: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.y):
        near = (other.label_y + 15 for other in placed if abs(other.x - mark.x) < 8 * min(len(other.label), 28))
        mark.label_y = max([mark.y - 9, *near])
        placed.append(mark)
