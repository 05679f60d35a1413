from typing import Any

from litestar import Response

from tracedesk.audit.actions import OF_A_REVIEW, Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Done, Id
from tracedesk.queues import answering, claiming, finishing, items, removing, reviews, subjects
from tracedesk.queues.finding import queue_named, queue_to_review
from tracedesk.queues.item_schemas import (
    Annotation,
    ContentQuery,
    Item,
    ItemContent,
    ItemPage,
    ItemQuery,
    Next,
    Release,
    Resolution,
    Reviews,
    Signed,
    Skip,
    Submission,
)
from tracedesk.queues.reviewers import reviewer_for
from tracedesk.traces import media

route = Routes("Items", "/api/v1/queues/{name}")


@route("GET /items", Permission.SEE_QUEUES)
async def list_items(db: Db, actor: Actor, name: str, query: ItemQuery) -> ItemPage:
    """The items, oldest first."""
    return await items.list_items(db, actor, await queue_named(db, actor, name), query)


@route("GET /next", Permission.WORK_QUEUES, records=Action.ITEM_CLAIMED)
async def next_item(db: Db, actor: Actor, name: str, query: Signed) -> Next:
    """Claim the next item. Asking again renews the claim and gives the same item."""
    queue = await queue_named(db, actor, name)
    return await claiming.claim_next(db, actor, queue, reviewer_for(actor, query.annotator))


@route("GET /items/{id}", Permission.SEE_QUEUES)
async def get_item(db: Db, actor: Actor, name: str, id: Id) -> Item:
    """One item."""
    return await items.get_item(db, actor, await queue_named(db, actor, name), id)


@route("GET /items/{id}/content", Permission.SEE_QUEUES)
async def get_item_content(db: Db, actor: Actor, name: str, id: Id, query: ContentQuery) -> ItemContent:
    """An item with its trace, thread or case, the queue's questions and the scores that prefill them."""
    queue = await queue_named(db, actor, name)
    return await answering.item_content(db, actor, queue, await items.get_item(db, actor, queue, id), query.cursor)


@route("GET /items/{id}/reviews", Permission.SEE_QUEUES)
async def list_reviews(db: Db, actor: Actor, name: str, id: Id, query: Signed) -> Reviews:
    """An item's reviews, oldest first. While it is blind, only one's own: for a key, that of `annotator`."""
    queue = await queue_named(db, actor, name)
    if query.annotator:
        actor.require(Permission.WORK_QUEUES)
    own = query.annotator and reviewer_for(actor, query.annotator)
    return Reviews(
        (await reviews.visible_reviews(db, actor, queue, [await items.get_item(db, actor, queue, id)], own))[id]
    )


@route("POST /items/{id}/claim", Permission.WORK_QUEUES, records=(Action.ITEM_CLAIMED, Action.ITEM_RELEASED))
async def claim_item(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Claim this item in place of the one held, or renew the claim on it."""
    queue = await queue_named(db, actor, name)
    return await claiming.claim_item(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/complete", Permission.WORK_QUEUES, records=Action.ITEM_COMPLETED)
async def complete_item(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Mark an item done, if every score that the queue asks for is on its target."""
    queue = await queue_to_review(db, actor, name)
    return await finishing.complete(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/submit", Permission.WORK_QUEUES, Permission.ANSWER, records=OF_A_REVIEW)
async def submit_review(db: Db, actor: Actor, name: str, id: Id, body: Submission) -> Item:
    """Write the reviewer's scores and complete the item, in one transaction."""
    queue = await queue_to_review(db, actor, name)
    return await finishing.submit(db, actor, queue, id, reviewer_for(actor, body.annotator), body)


@route("POST /items/{id}/annotate", Permission.WORK_QUEUES, Permission.ANSWER, records=OF_A_REVIEW)
async def annotate_item(db: Db, actor: Actor, name: str, id: Id, body: Annotation) -> Item:
    """`submit`, for the pass/fail form. It writes one score, named `human_review`."""
    queue = await queue_to_review(db, actor, name)
    return await finishing.submit(db, actor, queue, id, reviewer_for(actor, body.annotator), body)


@route("POST /items/{id}/resolve", Permission.MANAGE_EVALUATIONS, records=Action.ITEM_RESOLVED)
async def resolve_item(db: Db, actor: Actor, name: str, id: Id, body: Resolution) -> Item:
    """Decide a disputed item, or finish any pending one with the reviews that it has."""
    queue = await queue_to_review(db, actor, name)
    return await finishing.resolve(db, actor, queue, id, reviewer_for(actor, body.annotator), body)


@route("POST /items/{id}/undo", Permission.WORK_QUEUES, records=(Action.REVIEW_WITHDRAWN, Action.ITEM_REOPENED))
async def undo_review(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Take back one's own answer or skip, unless others' reviews have since finished the item with it."""
    queue = await queue_named(db, actor, name)
    return await finishing.undo(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/skip", Permission.WORK_QUEUES, records=(Action.ITEM_SKIPPED, Action.ITEM_REVIEWED))
async def skip_item(db: Db, actor: Actor, name: str, id: Id, body: Skip) -> Item:
    """Mark an item skipped, with the reason."""
    queue = await queue_to_review(db, actor, name)
    return await finishing.skip(db, actor, queue, id, reviewer_for(actor, body.annotator), body.reason)


@route("POST /items/{id}/reopen", Permission.WORK_QUEUES, records=(Action.ITEM_REOPENED, Action.ITEM_RELEASED))
async def reopen_item(db: Db, actor: Actor, name: str, id: Id, body: Signed) -> Item:
    """Put an item back to pending, or release the claim on one that is pending already."""
    queue = await queue_named(db, actor, name)
    return await finishing.reopen(db, actor, queue, id, reviewer_for(actor, body.annotator))


@route("POST /items/{id}/release", Permission.WORK_QUEUES, records=Action.ITEM_RELEASED)
async def release_item(db: Db, actor: Actor, name: str, id: Id, body: Release) -> Item:
    """Release the claim on an item, and never reopen it. With `later`, it is offered to this reviewer last."""
    queue = await queue_named(db, actor, name)
    return await finishing.release(db, actor, queue, id, reviewer_for(actor, body.annotator), later=body.later)


@route("DELETE /items/{id}", Permission.MANAGE_EVALUATIONS, records=Action.ITEM_REMOVED)
async def remove_item(db: Db, actor: Actor, name: str, id: Id) -> Done:
    """Take one item out of the queue. Its scores stay."""
    await removing.remove_item(db, actor, await queue_named(db, actor, name), id)
    return Done(ok=True)


@route("GET /items/{id}/media/{media_id}", Permission.SEE_QUEUES)
async def get_item_media(db: Db, actor: Actor, name: str, id: Id, media_id: str) -> Response[Any]:
    """An image of the item's trace, for a reviewer who may read no other."""
    item = await items.get_item(db, actor, await queue_named(db, actor, name), id)
    return await media.serve(db, media_id, only_of=await subjects.traces_of(db, item))
