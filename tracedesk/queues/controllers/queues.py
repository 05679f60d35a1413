from typing import Any

from litestar import Response
from msgspec import UNSET

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.http.downloads import FormatQuery
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.settings import Settings
from tracedesk.queues import daily_mail, declaring, exporting, filling, finding, removing, selecting, waiting
from tracedesk.queues.schemas import (
    Added,
    Filled,
    FillQuery,
    Queue,
    QueueChange,
    QueueDeclaration,
    QueuePage,
    QueueQuery,
    ScoreSelection,
    Targets,
)
from tracedesk.traces.filtering import TraceFilter

route = Routes("Queues")
MANAGE = Permission.MANAGE_EVALUATIONS


@route("GET /queues", Permission.SEE_QUEUES)
async def list_queues(db: Db, actor: Actor, query: QueueQuery) -> QueuePage:
    """Every queue with its progress, by name."""
    return await finding.list_queues(db, actor, query)


@route("PUT /queues/{name}", MANAGE, feature=Feature.QUEUES, records=(Action.QUEUE_CREATED, Action.QUEUE_UPDATED))
async def put_queue(db: Db, actor: Actor, name: str, body: QueueDeclaration) -> Reply[Queue]:
    """Create a queue (201), or replace its description and score configs (200)."""
    queue, created = await declaring.declare(db, actor, name, body)
    return Reply(await finding.describe(db, actor, queue), 201 if created else 200)


@route("PATCH /queues/{name}", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_UPDATED)
async def update_queue(db: Db, actor: Actor, name: str, body: QueueChange) -> Queue:
    """Change only the fields given."""
    if body.name is not UNSET and body.name != (await finding.queue_named(db, actor, name)).name:
        declaring.require_plain_name(body.name)
    return await finding.describe(db, actor, await declaring.change(db, actor, name, body))


@route("GET /queues/{name}", Permission.SEE_QUEUES)
async def get_queue(db: Db, actor: Actor, name: str) -> Queue:
    """One queue: its score names and counts."""
    return await finding.describe(db, actor, await finding.queue_named(db, actor, name))


@route("DELETE /queues/{name}", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_DELETED)
async def delete_queue(db: Db, actor: Actor, name: str, query: ConfirmQuery) -> Deletion:
    """Delete a queue with its items; scores stay. A dry run until confirmed by the queue's name."""
    return await removing.delete_queue(db, actor, name, query.confirm)


@route("POST /queues/{name}/items", MANAGE, feature=Feature.QUEUES, status=201, records=Action.ITEMS_ADDED)
async def add_items(db: Db, actor: Actor, name: str, body: Targets) -> Added:
    """Add one target or an array of them, all or nothing. One that is already there counts as `existing`."""
    return await filling.add_targets(db, actor, name, body if isinstance(body, list) else [body])


@route("POST /queues/{name}/items/from-traces", MANAGE, feature=Feature.QUEUES, status=201, records=Action.ITEMS_ADDED)
async def add_items_from_traces(db: Db, actor: Actor, name: str, filters: TraceFilter, query: FillQuery) -> Filled:
    """Add up to `limit` of the traces that a listing's filters match: the newest, or a random sample."""
    return await selecting.add_matching(db, actor, name, filters, query)


@route("POST /queues/{name}/items/from-scores", MANAGE, feature=Feature.QUEUES, status=201, records=Action.ITEMS_ADDED)
async def add_items_from_scores(db: Db, actor: Actor, name: str, body: ScoreSelection) -> Filled:
    """Add the targets of the newest matching scores, such as a judge's failures."""
    return await selecting.add_scored(db, actor, name, body)


@route("POST /queues/{name}/populate", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_POPULATED)
async def populate_queue(db: Db, actor: Actor, name: str) -> Filled:
    """Add the newest 500 matches of the stored filter that the queue does not hold yet."""
    return await selecting.populate(db, actor, name)


@route("POST /queues/{name}/archive", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_ARCHIVED)
async def archive_queue(db: Db, actor: Actor, name: str) -> Queue:
    """Stop a queue from taking new items and new claims. Nothing in it changes."""
    return await finding.describe(db, actor, await declaring.set_archived(db, actor, name, True))


@route("POST /queues/{name}/unarchive", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_UNARCHIVED)
async def unarchive_queue(db: Db, actor: Actor, name: str) -> Queue:
    """Let an archived queue carry on."""
    return await finding.describe(db, actor, await declaring.set_archived(db, actor, name, False))


@route("GET /queues/{name}/export", Permission.READ, records=Action.QUEUE_EXPORTED)
async def export_reviews(db: Db, actor: Actor, name: str, query: FormatQuery) -> Response[Any]:
    """A row for each review, with its target's input and output, as CSV or JSON Lines."""
    return await exporting.export(db, actor, await finding.queue_named(db, actor, name), query.format)


@route("GET /auth/me/queues", Permission.OWN_ACCOUNT)
async def list_my_queues(db: Db, actor: Actor, request: HttpRequest) -> waiting.MyQueues:
    """The queues that are this person's to work, in all their projects, with what is waiting for them."""
    return waiting.MyQueues(await waiting.for_session(db, actor, request))


@route("PUT /auth/me/daily-mail", Permission.OWN_ACCOUNT, records=Action.ACCOUNT_UPDATED)
async def set_daily_mail(db: Db, actor: Actor, settings: Settings, body: daily_mail.DailyMail) -> daily_mail.DailyMail:
    """Turn on or off a mail each morning that says what is waiting. None is sent while nothing is."""
    await daily_mail.subscribe(db, actor, settings, body)
    return body
