from typing import Any

from tracedesk.audit.actions import Action
from tracedesk.auth.members import list_members
from tracedesk.insights.agreement import agreement_in
from tracedesk.insights.pass_rate import true_pass_rate
from tracedesk.insights.trust_schemas import PassRateQuery
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.downloads import FormatQuery
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import MAX_PAGE, PageQuery
from tracedesk.queues import exporting, finding, items, reviews, subjects
from tracedesk.queues.item_schemas import ItemQuery
from tracedesk.queues.schemas import QueueQuery
from tracedesk.scores.configs import list_configs
from tracedesk.scores.reading import names_in_use
from tracedesk.ui.rendering import Html, page
from tracedesk.ui.upgrades import lock_on, may_manage

route = Routes("Pages", "/p/{project}/queues", pages=True)


@route("GET /", Permission.SEE_QUEUES)
async def queues_page(db: Db, actor: Actor, request: HttpRequest, query: QueueQuery) -> Html:
    query.archived = bool(query.archived)
    return await page(
        db,
        request,
        "queues/list.html",
        found=await finding.list_queues(db, actor, query),
        query=query,
        has_archive=bool((await finding.list_queues(db, actor, QueueQuery(archived=True, limit=1))).queues),
        locked=await lock_on(db, actor, request, Feature.QUEUES),
        choices=await form_choices(db, actor),
    )


@route("GET /{name}", Permission.SEE_QUEUES)
async def queue_page(db: Db, actor: Actor, request: HttpRequest, name: str, query: ItemQuery) -> Html:
    queue = await finding.queue_named(db, actor, name)
    found = await items.list_items(db, actor, queue, query)
    return await page(
        db,
        request,
        "queues/items.html",
        queue=await finding.describe(db, actor, queue),
        counts=await items.counts_as_listed(db, actor, queue),
        found=found,
        query=query,
        reviews=await reviews.visible_reviews(db, actor, queue, found.items),
        previews=await subjects.previews_of(db, found.items),
        choices=await form_choices(db, actor),
    )


@route("GET /{name}/results", Permission.READ)
async def results_page(db: Db, actor: Actor, request: HttpRequest, name: str, query: PassRateQuery) -> Html:
    queue, choices = await finding.queue_named(db, actor, name), await form_choices(db, actor)
    return await page(
        db,
        request,
        "queues/results.html",
        queue=await finding.describe(db, actor, queue),
        agreement=await agreement_in(db, actor, queue),
        pass_rate=await true_pass_rate(db, queue, query),
        scored=choices["scored"] if choices else await names_in_use(db),
        choices=choices,
    )


@route("GET /{name}/export", Permission.READ, records=Action.QUEUE_EXPORTED)
async def reviews_download(db: Db, actor: Actor, name: str, query: FormatQuery) -> Html:
    return await exporting.export(db, actor, await finding.queue_named(db, actor, name), query.format)


async def form_choices(db: Db, actor: Actor) -> dict[str, Any] | None:
    """What the queue form offers, for someone who may use it."""
    if not may_manage(actor, Feature.QUEUES):
        return None
    everything = PageQuery(limit=MAX_PAGE)
    return {
        "configs": (await list_configs(db, everything)).score_configs,
        "members": (await list_members(db, everything)).members,
        "scored": await names_in_use(db),
    }
