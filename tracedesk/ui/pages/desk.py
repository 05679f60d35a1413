"""The desk. Its page is an empty frame, so that fetching it claims nothing; its script asks for each item."""

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id, ObservationId
from tracedesk.queues import answering, claiming, finding, items
from tracedesk.queues.reviewers import reviewer_for
from tracedesk.traces import media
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
    media_url = _media_url(actor, queue.public_id, item.id) if item else None
    return render(request, "desk_item.html", queue=described, content=content, media_url=media_url)


@route("GET /items/{id}/steps/{step}", Permission.SEE_QUEUES)
async def item_step_panel(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id, step: ObservationId) -> Html:
    queue = await finding.queue_named(db, actor, name)
    observation = await get_observation(db, await _trace_of(db, actor, queue, id), step.lower())
    return render(
        request, "step.html", step=observation, can_queue=False, media_url=_media_url(actor, queue.public_id, id)
    )


@route("GET /items/{id}/media/{media_id}", Permission.SEE_QUEUES)
async def item_media(db: Db, actor: Actor, name: str, id: Id, media_id: str) -> Html:
    trace_id = await _trace_of(db, actor, await finding.queue_named(db, actor, name), id)
    return await media.serve(db, media_id, only_of=[trace_id])


async def _trace_of(db: Db, actor: Actor, queue: finding.QueueRow, item_id: str) -> str:
    item = await items.get_item(db, actor, queue, item_id)
    if item.trace_id is None:
        raise NotFound(f"item {item_id} is not a trace")
    return item.trace_id


def _media_url(actor: Actor, queue_id: str, item_id: str) -> str:
    """Through the item, since a reviewer may read nothing else."""
    return f"/p/{actor.project_id}/queues/{queue_id}/items/{item_id}/media"
