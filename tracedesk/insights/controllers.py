from tracedesk.insights import frontier, trends
from tracedesk.insights.schemas import CostQuality, CostQuery, Trend, TrendQuery
from tracedesk.platform.access import Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes

route = Routes("Reports")


@route("GET /score-configs/{name}/trend", Permission.READ)
async def get_trend(db: Db, name: str, query: TrendQuery) -> Trend:
    """A score over time: a series for the judge and one for people, in each version. The name needs no config."""
    return await trends.trend_of(db, name, query)


@route("GET /score-configs/{name}/cost-quality", Permission.READ)
async def get_cost_quality(db: Db, name: str, query: CostQuery) -> CostQuality:
    """Each model's or release's mean cost and score, with the frontier marked."""
    return await frontier.cost_against_quality(db, name, query)
