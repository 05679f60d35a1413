"""A score over time, with people and the judge as separate lines."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from msgspec.structs import asdict

from tracedesk.insights import quality
from tracedesk.insights.schemas import Interval, Trend, TrendPoint, TrendQuery, TrendSeries
from tracedesk.platform.database import Db
from tracedesk.platform.zones import zone_named

_UP_TO_DAYS: dict[Interval, int] = {"hour": 2, "day": 92, "week": 730}


async def trend_of(db: Db, name: str, query: TrendQuery) -> Trend:
    zone = zone_named(query.timezone)
    readings = await quality.read(db, name, query)
    times = [score.at for _, labelled in readings.series for _, score in labelled]
    span = max(times) - min(times) if times else timedelta()
    interval = query.interval or next((one for one, days in _UP_TO_DAYS.items() if span.days < days), "month")
    series = []
    for source, labelled in readings.series:
        periods = defaultdict(list)
        for label, score in labelled:
            periods[_start_of(interval, score.at.astimezone(zone))].append(label)
        points = [TrendPoint(at=at.astimezone(zone), **readings.quality_of(periods[at])) for at in sorted(periods)]
        series.append(TrendSeries(points=points, **asdict(source)))
    return Trend(interval=interval, series=series, **readings.heading)


def _start_of(interval: Interval, moment: datetime) -> datetime:
    """In UTC, where the hour that a change of clocks repeats is two hours."""
    start = moment.replace(minute=0, second=0, microsecond=0)
    if interval != "hour":
        back = {"day": 0, "week": moment.weekday(), "month": moment.day - 1}[interval]
        start = start.replace(hour=0, fold=0) - timedelta(days=back)
    return start.astimezone(UTC)
