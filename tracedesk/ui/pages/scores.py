"""Score configs, and the reports on scores."""

from typing import Any

from msgspec.structs import replace

from tracedesk.insights import calibration, frontier, trends
from tracedesk.insights.schemas import CostQuery, TrendQuery
from tracedesk.insights.trust_schemas import CalibrationQuery
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Input
from tracedesk.queues.finding import every_queue
from tracedesk.scores import configs
from tracedesk.scores.reading import names_in_use
from tracedesk.scores.schemas import HUMAN_REVIEW
from tracedesk.traces import pricing
from tracedesk.traces.reading import rows_by_id
from tracedesk.ui.pages.traces import fillable_queues
from tracedesk.ui.rendering import Html, page, reader_zone

route = Routes("Pages", "/p/{project}", pages=True)
DISAGREEMENTS_SHOWN = 100


class ChosenScore(Input):
    name: str | None = None


@route("GET /score-configs", Permission.READ)
async def score_configs_page(db: Db, request: HttpRequest, query: PageQuery) -> Html:
    return await page(db, request, "scores/configs.html", found=await configs.list_configs(db, query))


@route("GET /score-configs/{name}", Permission.READ)
async def score_history_page(db: Db, request: HttpRequest, name: str, query: PageQuery) -> Html:
    found = await configs.list_versions(db, name, query)
    every = await configs.versions_of(db, await configs.name_of(db, name))
    return await page(db, request, "scores/history.html", found=found, every=every)


@route("GET /insights", Permission.READ)
async def trend_page(db: Db, request: HttpRequest, filters: ChosenScore, query: TrendQuery) -> Html:
    chosen = await _chosen(db, filters)
    query = replace(query, timezone=reader_zone(request))
    report = chosen["name"] and await trends.trend_of(db, chosen["name"], query)
    return await page(db, request, "scores/trend.html", report=report, query=query, **chosen)


@route("GET /insights/cost", Permission.READ)
async def cost_page(db: Db, request: HttpRequest, filters: ChosenScore, query: CostQuery) -> Html:
    chosen = await _chosen(db, filters)
    report = chosen["name"] and await frontier.cost_against_quality(db, chosen["name"], query)
    return await page(db, request, "scores/cost.html", report=report, query=query, **chosen)


@route("GET /insights/calibration", Permission.READ)
async def calibration_page(
    db: Db, actor: Actor, request: HttpRequest, filters: ChosenScore, query: CalibrationQuery
) -> Html:
    chosen = await _chosen(db, filters)
    name, report, listed = chosen["name"], None, []
    if name:
        cases = await calibration.gather(db, actor, name, query)
        if not (cases.compared or query.against) and HUMAN_REVIEW in chosen["names"]:
            query.against = HUMAN_REVIEW
            cases = await calibration.gather(db, actor, name, query)
        report, listed = calibration.report_on(cases), calibration.disagreements_in(cases)[:DISAGREEMENTS_SHOWN]
    return await page(
        db,
        request,
        "scores/calibration.html",
        report=report,
        query=query,
        listed=listed,
        traces=await rows_by_id(db, [one.trace_id for one in listed if one.trace_id]),
        every_queue=await every_queue(db, actor),
        queues=await fillable_queues(db, actor),
        **chosen,
    )


@route("GET /insights/prices", Permission.READ)
async def prices_page(db: Db, request: HttpRequest, filters: ChosenScore) -> Html:
    return await page(db, request, "scores/prices.html", found=await pricing.list_prices(db), name=filters.name)


async def _chosen(db: Db, wanted: ChosenScore) -> dict[str, Any]:
    names = await names_in_use(db)
    name = wanted.name or min(names, key=lambda name: name == HUMAN_REVIEW, default=None)
    return {"name": name, "names": sorted({*names, name}) if name else []}
