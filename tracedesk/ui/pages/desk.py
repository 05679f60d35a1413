"""The desk. Its page is an empty frame, so that fetching it claims nothing; its script asks for each item."""

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id, ObservationId
from tracedesk.queues import answering, claiming, finding, items
from tracedesk.queues.reviewers import reviewer_for
from tracedesk.traces.reading import get_observation
from tracedesk.ui.rendering import Html, page, render

route = Routes("Pages", "/p/{project}/queues/{name}", pages=True)


@route("GET /desk", Permission.WORK_QUEUES)
async def desk_page(db: Db, actor: Actor, request: HttpRequest, name: str) -> Html:
    return await page(db, request, "desk.html", queue=await finding.queue_named(db, actor, name))


@route("POST /desk/next", Permission.WORK_QUEUES)
async def desk_next(db: Db, actor: Actor, request: HttpRequest, name: str) -> Html:
    queue = await finding.queue_named(db, actor, name)
    item = (await claiming.claim_next(db, actor, queue, reviewer_for(actor, None))).item
    content = await answering.item_content(db, actor, queue, item.id) if item else None
    described = await finding.describe(db, queue)
    await db.commit()  # the item stays locked no longer than it has to
    return render(request, "desk_item.html", queue=described, content=content)


@route("GET /items/{id}/steps/{step}", Permission.SEE_QUEUES)
async def item_step_panel(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id, step: ObservationId) -> Html:
    item = await items.get_item(db, actor, await finding.queue_named(db, actor, name), id)
    if item.trace_id is None:
        raise NotFound(f"item {id} is not a trace")
    return render(request, "step.html", step=await get_observation(db, item.trace_id, step.lower()), can_queue=False)
