import asyncio

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.bodies import BodyReader
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id
from tracedesk.queues import filling, finding
from tracedesk.queues.schemas import Target
from tracedesk.tenants.plans import require_feature
from tracedesk.traces.importing import storing
from tracedesk.traces.importing.conversations import read_conversations
from tracedesk.traces.importing.files import MAX_FILE
from tracedesk.traces.importing.schemas import Imported, ImportOptions, Progress
from tracedesk.traces.steps import Step

route = Routes("Traces")


@route("POST /traces/import", Permission.SEND_TRACES, status=201, max_body=MAX_FILE, records=Action.TRACES_IMPORTED)
async def import_traces(db: Db, actor: Actor, query: ImportOptions, read_body: BodyReader) -> Imported:
    """Import the body, a CSV, Excel or JSON Lines file with a conversation a row. `queue` also queues them."""
    if query.queue:
        actor.require(Permission.MANAGE_EVALUATIONS)
        require_feature(actor.plan, Feature.QUEUES)
    file = await read_body.into_file()
    queue = await finding.queue_named(db, actor, query.queue) if query.queue else None
    if queue:
        queue.refuse_if_archived("items")
        filling.require_type(queue, "trace", "an imported row")
    await db.close()  # no connection is held while the file is read
    steps = await asyncio.to_thread(read_conversations, file, query)
    queued = []

    async def add_to_queue(part: list[Step]) -> None:
        if queue:
            added = await filling.add_targets(db, actor, queue.public_id, [Target(step.trace_id) for step in part])
            queued.append(added.added)

    result = await storing.store(db, actor, steps, query.progress, add_to_queue)
    result.queued = sum(queued) if queue else None
    return result


@route("GET /imports/{id}", Permission.SEND_TRACES)
async def get_import_progress(db: Db, id: Id) -> Progress:
    """How many rows are done of the import that was given this id as `progress`."""
    return await storing.progress_of(db, id)
