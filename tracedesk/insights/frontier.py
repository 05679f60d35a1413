"""Cost against quality, by model or by release."""

from collections import defaultdict
from statistics import fmean

from msgspec.structs import asdict

from tracedesk.insights import quality
from tracedesk.insights.schemas import CostPoint, CostQuality, CostQuery, CostSeries
from tracedesk.platform.database import Db


async def cost_against_quality(db: Db, name: str, query: CostQuery) -> CostQuality:
    readings = await quality.read(db, name, query, with_cost=True)
    series = []
    for source, labelled in readings.series:
        groups: dict[str | None, quality.Labelled] = defaultdict(list)
        for label, score in labelled:
            groups[getattr(score, query.by)].append((label, score))
        points = []
        for group, members in groups.items():
            costs = [score.cost for _, score in members if score.cost is not None]
            figures = readings.quality_of([label for label, _ in members])
            mean_cost = fmean(costs) if costs else None
            points.append(CostPoint(group=group, costed=len(costs), mean_cost=mean_cost, frontier=False, **figures))
        points.sort(key=lambda point: (point.mean_cost is None, point.mean_cost, point.group or ""))
        mark_frontier(points, lower_is_better=readings.report.lower_is_better)
        series.append(CostSeries(points=points, **asdict(source)))
    return CostQuality(by=query.by, series=series, **readings.heading)


def mark_frontier(points: list[CostPoint], *, lower_is_better: bool) -> None:
    """A point is on it unless another is as cheap and as good, and better in one of the two.

    One without a cost is not on it, nor are the traces that name no model or release: they are no option to choose.
    """
    sign = 1 if lower_is_better else -1
    rivals = [
        ((p.mean_cost, sign * p.value), p)
        for p in points
        if p.group and p.mean_cost is not None and p.value is not None
    ]
    best: tuple[float, float] | None = None
    for standing, point in sorted(rivals, key=lambda rival: rival[0]):
        point.frontier = best is None or standing[1] < best[1] or standing == best
        if point.frontier:
            best = standing
