from typing import Any

from tracedesk.auth.members import list_members
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.queues import finding, items, reviews
from tracedesk.queues.schemas import ItemQuery
from tracedesk.scores.configs import list_configs
from tracedesk.traces.reading import rows_by_id
from tracedesk.ui.rendering import Html, page
from tracedesk.ui.upgrades import lock_on, may_manage

route = Routes("Pages", "/p/{project}", pages=True)


@route("GET /queues", Permission.SEE_QUEUES)
async def queues_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    found = await finding.list_queues(db, actor, query)
    locked = await lock_on(db, actor, request, Feature.QUEUES)
    return await page(db, request, "queues.html", found=found, locked=locked, choices=await _choices(db, actor))


@route("GET /queues/{name}", Permission.SEE_QUEUES)
async def queue_page(db: Db, actor: Actor, request: HttpRequest, name: str, query: ItemQuery) -> Html:
    queue = await finding.queue_named(db, actor, name)
    found = await items.list_items(db, actor, queue, query)
    return await page(
        db,
        request,
        "queue.html",
        queue=await finding.describe(db, queue),
        found=found,
        query=query,
        remarks=await reviews.remarks_on(db, queue, [item.id for item in found.items]),
        traces=await rows_by_id(db, [item.trace_id for item in found.items if item.trace_id]),
        choices=await _choices(db, actor),
    )


@route("GET /score-configs", Permission.READ)
async def score_configs_page(db: Db, request: HttpRequest, query: PageQuery) -> Html:
    return await page(db, request, "score_configs.html", found=await list_configs(db, query))


async def _choices(db: Db, actor: Actor) -> dict[str, Any] | None:
    """What the queue form offers, for someone who may use it."""
    if not may_manage(actor, Feature.QUEUES):
        return None
    everything = PageQuery(limit=MAX_PAGE)
    return {
        "configs": (await list_configs(db, everything)).score_configs,
        "members": (await list_members(db, everything)).members,
    }
