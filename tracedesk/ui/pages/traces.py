import msgspec

from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.platform.schemas import Id, ObservationId
from tracedesk.queues.finding import every_queue
from tracedesk.queues.schemas import Queue
from tracedesk.scores.configs import list_configs
from tracedesk.scores.reading import list_scores
from tracedesk.scores.schemas import ScoreQuery
from tracedesk.traces import media, reading
from tracedesk.traces.filtering import TraceFilter
from tracedesk.traces.importing.columns import USUAL_NAMES
from tracedesk.traces.schemas import TracePage
from tracedesk.ui.rendering import Html, page, render
from tracedesk.ui.upgrades import may_manage

route = Routes("Pages", "/p/{project}", pages=True)


@route("GET /traces", Permission.READ)
async def traces_page(db: Db, actor: Actor, request: HttpRequest, filters: TraceFilter, query: PageQuery) -> Html:
    try:
        found, fault = await reading.list_traces(db, filters, msgspec.structs.replace(query, count=True)), None
    except Invalid as refusal:  # shown beside the filter bar, where it can be put right
        found, fault = TracePage(traces=[]), refusal.message
    return await page(
        db,
        request,
        "traces.html",
        400 if fault else 200,
        found=found,
        fault=fault,
        filters=_as_parameters(filters),
        queues=await fillable_queues(db, actor),
    )


@route("GET /traces/{id}", Permission.READ)
async def trace_page(db: Db, actor: Actor, request: HttpRequest, id: Id) -> Html:
    trace = await reading.find_trace(db, id, with_content=True)
    return await page(
        db,
        request,
        "trace.html",
        200 if trace else 404,
        trace_id=id,
        trace=trace,
        scores=(await list_scores(db, actor, ScoreQuery(trace_id=id, limit=MAX_PAGE))).scores,
        configs=(await list_configs(db, PageQuery(limit=MAX_PAGE))).score_configs,
        queues=await fillable_queues(db, actor),
    )


@route("GET /traces/{id}/steps/{step}", Permission.READ)
async def step_panel(db: Db, actor: Actor, request: HttpRequest, id: Id, step: ObservationId) -> Html:
    observation = await reading.get_observation(db, id, step.lower())
    return render(request, "step.html", step=observation, can_queue=may_manage(actor, Feature.QUEUES))


@route("GET /media/{media_id}", Permission.READ)
async def trace_media(db: Db, media_id: str) -> Html:
    return await media.serve(db, media_id)


@route("GET /import", Permission.SEND_TRACES)
async def import_page(db: Db, actor: Actor, request: HttpRequest) -> Html:
    return await page(db, request, "import.html", queues=await fillable_queues(db, actor), usual_names=USUAL_NAMES)


async def fillable_queues(db: Db, actor: Actor) -> list[Queue] | None:
    return await every_queue(db, actor, archived=False) if may_manage(actor, Feature.QUEUES) else None


def _as_parameters(filters: TraceFilter) -> list[tuple[str, str]]:
    pairs = []
    for name, value in msgspec.to_builtins(filters).items():
        if isinstance(value, dict):
            pairs += [(f"{name}.{key}", one) for key, one in value.items()]
        else:
            pairs += [(name, str(one)) for one in (value if isinstance(value, list) else [value])]
    return pairs
