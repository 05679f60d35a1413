from typing import Any

from litestar import Response

from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done, Id
from tracedesk.queues import answering, claiming, finishing, items, removing, reviews
from tracedesk.queues.finding import queue_named
from tracedesk.queues.reviewers import reviewer_for
from tracedesk.queues.schemas import (
    Item,
    ItemContent,
    ItemPage,
    ItemQuery,
    Next,
    Release,
    Reviews,
    Signed,
    Skip,
    Submission,
)
from tracedesk.traces import media

route = Routes("Items", "/api/v1/queues/{name}")


@route("GET /items", Permission.SEE_QUEUES)
async def list_items(db: Db, actor: Actor, name: str, query: ItemQuery) -> ItemPage:
    """The items, oldest first."""
    return await items.list_items(db, actor, await queue_named(db, actor, name), query)


@route("GET /next", Permission.WORK_QUEUES)
async def next_item(db: Db, actor: Actor, name: str, query: Signed) -> Next:
    """Claim the next item. Asking again renews the claim and gives the same item."""
    queue = await queue_named(db, actor, name)
    return await claiming.claim_next(db, actor, queue, reviewer_for(actor, query.annotator))


@route("GET /items/{id}", Permission.SEE_QUEUES)
async def get_item(db: Db, actor: Actor, name: str, id: Id) -> Item:
    """One item."""
    return await items.get_item(db, actor, await queue_named(db, actor, name), id)


@route("GET /items/{id}/content", Permission.SEE_QUEUES)
async def get_item_content(db: Db, actor: Actor, name: str, id: Id) -> ItemContent:
    """An item with its trace, the queue's questions and the scores that prefill them."""
    return await answering.item_content(db, actor, await queue_named(db, actor, name), id)


@route("GET /items/{id}/reviews", Permission.SEE_QUEUES)
async def list_reviews(db: Db, actor: Actor, name: str, id: Id) -> Reviews:
    """An item's reviews, oldest first, with their answers and notes."""
    return await reviews.list_reviews(db, actor, await queue_named(db, actor, name), id)


@route("POST /items/{id}/complete", Permission.WORK_QUEUES)
async def complete_item(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Mark an item done, if every score that the queue asks for is on its target."""
    queue = await queue_named(db, actor, name)
    return await finishing.complete(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/submit", Permission.WORK_QUEUES, Permission.ANSWER)
async def submit_review(db: Db, actor: Actor, name: str, id: Id, body: Submission) -> Item:
    """Write the reviewer's scores and complete the item, in one transaction."""
    queue = await queue_named(db, actor, name)
    return await finishing.submit(db, actor, queue, id, reviewer_for(actor, body.annotator), body)


@route("POST /items/{id}/skip", Permission.WORK_QUEUES)
async def skip_item(db: Db, actor: Actor, name: str, id: Id, body: Skip) -> Item:
    """Mark an item skipped, with the reason."""
    queue = await queue_named(db, actor, name)
    return await finishing.skip(db, actor, queue, id, reviewer_for(actor, body.annotator), body.reason)


@route("POST /items/{id}/reopen", Permission.WORK_QUEUES)
async def reopen_item(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Put an item back to pending, or release the claim on one that is pending already."""
    queue = await queue_named(db, actor, name)
    return await finishing.reopen(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/release", Permission.WORK_QUEUES)
async def release_item(db: Db, actor: Actor, name: str, id: Id, body: Release) -> Item:
    """Release the claim on an item, and never reopen it. With `later`, it is offered to this reviewer last."""
    queue = await queue_named(db, actor, name)
    return await finishing.release(db, actor, queue, id, reviewer_for(actor, body.annotator), later=body.later)


@route("DELETE /items/{id}", Permission.MANAGE_EVALUATIONS)
async def remove_item(db: Db, actor: Actor, name: str, id: Id) -> Done:
    """Take one item out of the queue. Its scores stay."""
    await removing.remove_item(db, actor, await queue_named(db, actor, name), id)
    return Done(ok=True)


@route("GET /items/{id}/media/{media_id}", Permission.SEE_QUEUES)
async def get_item_media(db: Db, actor: Actor, name: str, id: Id, media_id: str) -> Response[Any]:
    """An image of the item's trace, for a reviewer who may read no other."""
    item = await items.get_item(db, actor, await queue_named(db, actor, name), id)
    return await media.serve(db, media_id, only_of=[item.trace_id] if item.trace_id else [])
