"""The desk. Its page is an empty frame, so that fetching it claims nothing; its script asks for each item.

A reviewer may read nothing but the items that they were handed, so steps and images are fetched through an item.
"""

from typing import Any

from tracedesk.audit.actions import Action
from tracedesk.datasets.declaring import list_datasets
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.platform.schemas import Id, ObservationId
from tracedesk.queues import answering, claiming, finding, items, reviews, settling, subjects
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import ContentQuery, Item, ItemQuery
from tracedesk.queues.reviewers import acting_reviewer
from tracedesk.traces import media, reading
from tracedesk.ui.rendering import Html, page, render
from tracedesk.ui.upgrades import may_manage

route = Routes("Pages", "/p/{project}/queues/{name}", pages=True)


@route("GET /desk", Permission.WORK_QUEUES)
async def desk_page(db: Db, actor: Actor, request: HttpRequest, name: str) -> Html:
    return await page(db, request, "desk/frame.html", queue=await finding.queue_named(db, actor, name), listed=False)


@route("GET /work", Permission.WORK_QUEUES)
async def work_page(db: Db, actor: Actor, request: HttpRequest, name: str) -> Html:
    return await page(db, request, "desk/frame.html", queue=await finding.queue_named(db, actor, name), listed=True)


@route("GET /desk/list", Permission.WORK_QUEUES)
async def desk_list(db: Db, actor: Actor, request: HttpRequest, name: str, query: ItemQuery) -> Html:
    queue = await finding.queue_named(db, actor, name)
    query.status = query.status or "pending"
    found = await items.list_items(db, actor, queue, query)
    return render(
        request,
        "desk/list.html",
        queue=await finding.describe(db, actor, queue),
        counts=await items.counts_as_listed(db, actor, queue),
        found=found,
        query=query,
        previews=await subjects.previews_of(db, found.items),
    )


@route("POST /desk/next", Permission.WORK_QUEUES, records=Action.ITEM_CLAIMED)
async def desk_next(db: Db, actor: Actor, request: HttpRequest, name: str) -> Html:
    queue, reviewer = await finding.queue_named(db, actor, name), acting_reviewer(actor)
    try:
        item = (await claiming.claim_next(db, actor, queue, reviewer)).item
    except Conflict:  # archived, which the screen says
        item = None
    if item:
        return await _item_view(db, actor, request, queue, item)
    held = await claiming.others_hold_work_for(db, queue, reviewer)
    return render(request, "desk/idle.html", queue=await finding.describe(db, actor, queue), held=held)


@route("POST /desk/items/{id}", Permission.WORK_QUEUES, records=(Action.ITEM_CLAIMED, Action.ITEM_RELEASED))
async def desk_open(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id) -> Html:
    """Opening a pending item claims it, if it has a place for this reviewer."""
    queue = await finding.queue_named(db, actor, name)
    item = await items.get_item(db, actor, queue, id)
    if item.status == "pending" and not item.disputed:
        try:
            item = await claiming.claim_item(db, actor, queue, id, acting_reviewer(actor))
        except Conflict:
            await db.close()  # so that the claim already held is kept
            item = await items.get_item(db, actor, queue, id)
    return await _item_view(db, actor, request, queue, item)


@route("GET /items/{id}/turns", Permission.SEE_QUEUES)
async def item_turns(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id, query: ContentQuery) -> Html:
    queue = await finding.queue_named(db, actor, name)
    subject = await subjects.subject_of(db, await items.get_item(db, actor, queue, id), query.cursor)
    if subject.thread is None:
        raise NotFound(f"item {id} has no thread")
    return render(request, "desk/turns.html", thread=subject.thread, **_addresses(actor, queue, id))


@route("GET /items/{id}/traces/{trace}", Permission.SEE_QUEUES)
async def item_trace_panel(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id, trace: Id) -> Html:
    queue = await _queue_that_shows(db, actor, name, id, trace)
    found = await reading.get_trace(db, trace, with_content=True)
    return render(request, "desk/turn_steps.html", trace=found, **_addresses(actor, queue, id))


@route("GET /items/{id}/traces/{trace}/steps/{step}", Permission.SEE_QUEUES)
async def item_step_panel(
    db: Db, actor: Actor, request: HttpRequest, name: str, id: Id, trace: Id, step: ObservationId
) -> Html:
    queue = await _queue_that_shows(db, actor, name, id, trace)
    observation = await reading.get_observation(db, trace, step.lower())
    return render(request, "step.html", step=observation, can_queue=False, **_addresses(actor, queue, id))


@route("GET /items/{id}/raw", Permission.SEE_QUEUES)
async def item_as_json(db: Db, actor: Actor, request: HttpRequest, name: str, id: Id) -> Html:
    item = await items.get_item(db, actor, await finding.queue_named(db, actor, name), id)
    return render(request, "desk/raw.html", subject=await subjects.subject_of(db, item))


@route("GET /items/{id}/media/{media_id}", Permission.SEE_QUEUES)
async def item_media(db: Db, actor: Actor, name: str, id: Id, media_id: str) -> Html:
    item = await items.get_item(db, actor, await finding.queue_named(db, actor, name), id)
    return await media.serve(db, media_id, only_of=await subjects.traces_of(db, item))


async def _item_view(db: Db, actor: Actor, request: HttpRequest, queue: QueueRow, item: Item) -> Html:
    context: dict[str, Any] = {
        "content": await answering.item_content(db, actor, queue, item),
        "queue": await finding.describe(db, actor, queue),
        "shows_other_scores": queue.shows_other_scores,
        "reviews": [],
        "in_dispute": [],
    }
    if item.status != "pending" or item.answers is not None:
        seen = (await reviews.visible_reviews(db, actor, queue, [item]))[item.id]
        context["reviews"] = [review for review in seen if review.superseded_at is None]
    if item.disputed:
        standing = await reviews.load(db, reviews.of_item(queue, item.id, reviews.CURRENT))
        context["in_dispute"] = settling.names_in_dispute(queue, standing)
    datasets = (
        (await list_datasets(db, PageQuery(limit=MAX_PAGE))).datasets if may_manage(actor, Feature.DATASETS) else []
    )
    context["datasets"] = list(dict.fromkeys(filter(None, [queue.dataset, *(dataset.name for dataset in datasets)])))
    await db.commit()  # the item stays locked no longer than it has to
    return render(request, "desk/item.html", **context, **_addresses(actor, queue, item.id))


async def _queue_that_shows(db: Db, actor: Actor, name: str, item_id: str, trace_id: str) -> QueueRow:
    queue = await finding.queue_named(db, actor, name)
    if trace_id not in await subjects.traces_of(db, await items.get_item(db, actor, queue, item_id)):
        raise NotFound(f"the trace {trace_id} is not part of item {item_id}")
    return queue


def _addresses(actor: Actor, queue: QueueRow, item_id: str) -> dict[str, str]:
    item_url = f"/p/{actor.project_id}/queues/{queue.public_id}/items/{item_id}"
    return {"item_url": item_url, "media_url": f"{item_url}/media"}
