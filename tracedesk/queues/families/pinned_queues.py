"""/v1/annotation-queues: independent queues that pin their evaluators. A key reviews under its own name."""

from typing import Any

from litestar import Response
from msgspec.structs import asdict

from tracedesk.audit.actions import OF_A_REVIEW, Action
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.replies import no_content
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id
from tracedesk.queues import claiming, declaring, filling, finding, finishing, items, rubric, selecting, subjects
from tracedesk.queues.families import pinned_schemas as wire
from tracedesk.queues.families import pinned_shaping as shaping
from tracedesk.queues.item_schemas import ItemQuery, Submission
from tracedesk.queues.reviewers import acting_reviewer
from tracedesk.queues.schemas import Added, Filled, QueueChange, QueueDeclaration
from tracedesk.queues.targets import Pointer

route = Routes("Pinned annotation queues", "/v1/annotation-queues")
MANAGE = Permission.MANAGE_EVALUATIONS


@route("POST /", MANAGE, feature=Feature.QUEUES, status=201, records=Action.QUEUE_CREATED)
async def create_pinned_queue(db: Db, actor: Actor, body: wire.NewPinnedQueue) -> wire.PinnedQueue:
    """Create a queue. An evaluator without `@N` is pinned to its latest version."""
    fields = asdict(body)
    name, entries = fields.pop("name"), await rubric.pinned(db, fields.pop("evaluators"))
    declared = QueueDeclaration(score_configs=entries, mode="independent", **fields)
    return await _shaped(db, actor, await declaring.create(db, actor, name, declared))


@route("GET /", Permission.SEE_QUEUES)
async def list_pinned_queues(db: Db, actor: Actor, query: wire.PinnedQueueQuery) -> wire.PinnedQueues:
    """Every queue, by name."""
    queues = await finding.every_queue(db, actor, archived=None if query.include_archived else False)
    return wire.PinnedQueues(await shaping.shaped_queues(db, queues))


@route("GET /{name}", Permission.SEE_QUEUES)
async def get_pinned_queue(db: Db, actor: Actor, name: str) -> wire.PinnedQueue:
    """One queue, with its evaluators in full."""
    return await _shaped(db, actor, await finding.queue_named(db, actor, name), in_full=True)


@route("PATCH /{name}", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_UPDATED)
async def update_pinned_queue(db: Db, actor: Actor, name: str, body: wire.PinnedQueueChange) -> wire.PinnedQueue:
    """Change only the fields given. An empty text clears it."""
    return await _shaped(db, actor, await declaring.change(db, actor, name, QueueChange(**asdict(body))))


@route("DELETE /{name}", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_ARCHIVED)
async def archive_pinned_queue(db: Db, actor: Actor, name: str) -> wire.PinnedQueue:
    """Archive a queue: no new items or reservations."""
    return await _shaped(db, actor, await declaring.set_archived(db, actor, name, True))


@route("POST /{name}/items", MANAGE, feature=Feature.QUEUES, status=201, records=Action.ITEMS_ADDED)
async def add_pinned_items(db: Db, actor: Actor, name: str, body: wire.NewItems) -> wire.ItemsAdded:
    """Add the targets given, or those of an evaluator's matching scores."""
    result: Added | Filled
    if body.from_scores:
        result = await selecting.add_scored(db, actor, name, shaping.as_selection(body.from_scores))
    else:
        with shaping.in_own_words():
            result = await filling.add_targets(db, actor, name, list(map(shaping.as_target, body.targets or ())))
    queue = await finding.describe(db, actor, await finding.queue_named(db, actor, name))
    return wire.ItemsAdded(result.added, result.existing, getattr(result, "skipped", 0), shaping.counts_in(queue))


@route("GET /{name}/items", Permission.SEE_QUEUES)
async def list_pinned_items(db: Db, actor: Actor, name: str, query: wire.PinnedItemQuery) -> wire.PinnedItems:
    """Items, oldest first, from the one after `after`."""
    queue = await finding.queue_named(db, actor, name)
    after = (await items.get_item(db, actor, queue, query.after)).seq if query.after else None
    wanted = ItemQuery(limit=query.limit, status="pending" if query.status == "reserved" else query.status)
    wanted.reserved = query.status == "reserved" if wanted.status == "pending" else None
    page = await items.list_items(db, actor, queue, wanted, after)
    return wire.PinnedItems([shaping.shaped_item(queue, item) for item in page.items], page.next_cursor is not None)


@route("POST /{name}/items/next", Permission.WORK_QUEUES, Permission.SEE_QUEUES, records=Action.ITEM_CLAIMED)
async def reserve_next_item(db: Db, actor: Actor, name: str) -> wire.Reservation | Response[Any]:
    """Reserve the next item, and read its target. 204 if there is none."""
    queue = await finding.queue_named(db, actor, name)
    item = (await claiming.claim_next(db, actor, queue, acting_reviewer(actor))).item
    if item is None:
        return no_content()
    shaped = await _shaped(db, actor, queue, in_full=True)
    specs, shaped.evaluator_specs = shaped.evaluator_specs or [], None
    [brief] = await subjects.exchanges_of(db, [Pointer.to(item)])
    whole = asdict(await subjects.subject_of(db, item))
    context = wire.Context(input=brief.input, output=brief.output, expected_output=brief.expected_output, **whole)
    return wire.Reservation(shaping.shaped_item(queue, item), shaped, specs, context)


@route("POST /{name}/items/{id}/complete", Permission.WORK_QUEUES, Permission.ANSWER, records=OF_A_REVIEW)
async def complete_pinned_item(db: Db, actor: Actor, name: str, id: Id, body: wire.Completion) -> wire.PinnedItem:
    """Give one score for each evaluator. They count as a person's."""
    queue = await finding.queue_to_review(db, actor, name)
    answers = [await shaping.as_answer(db, given) for given in body.scores]
    submission = Submission(
        scores=answers,
        note=body.note,
        correction=body.correction,
        append_to_dataset=body.append_to_dataset,
        human_annotated=True,
    )
    return shaping.shaped_item(queue, await finishing.submit(db, actor, queue, id, acting_reviewer(actor), submission))


@route("POST /{name}/items/{id}/skip", Permission.WORK_QUEUES, records=(Action.ITEM_SKIPPED, Action.ITEM_REVIEWED))
async def skip_pinned_item(db: Db, actor: Actor, name: str, id: Id, body: wire.SkipNote) -> wire.PinnedItem:
    """Close an item unreviewed."""
    queue = await finding.queue_to_review(db, actor, name)
    return shaping.shaped_item(queue, await finishing.skip(db, actor, queue, id, acting_reviewer(actor), body.note))


@route("POST /{name}/items/{id}/release", Permission.WORK_QUEUES, records=Action.ITEM_RELEASED)
async def release_pinned_item(db: Db, actor: Actor, name: str, id: Id) -> wire.PinnedItem:
    """Give a reservation back."""
    queue = await finding.queue_named(db, actor, name)
    item = await finishing.release(db, actor, queue, id, acting_reviewer(actor), later=False)
    return shaping.shaped_item(queue, item)


async def _shaped(db: Db, reader: Actor, queue: finding.QueueRow, *, in_full: bool = False) -> wire.PinnedQueue:
    return (await shaping.shaped_queues(db, [await finding.describe(db, reader, queue)], in_full=in_full))[0]
