"""/v1/projects/{id}/annotation-queues: pass/fail queues that are populated from a stored filter."""

from datetime import datetime
from typing import Annotated, Any

from litestar import Response
from msgspec import UNSET, UnsetType

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.replies import no_content
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Input, Output, matching, text_up_to
from tracedesk.queues import declaring, finding, removing, selecting
from tracedesk.queues.schemas import Counts, Filled, Queue, QueueChange, QueueDeclaration

route = Routes("Project annotation queues", "/v1/projects/{project}/annotation-queues")
MANAGE = Permission.MANAGE_EVALUATIONS

_Name = Annotated[
    str,
    matching(r"\s*+[^\x00-\x1f\x7f]{1,120}(?<=\S)\s*", "one line of 1 to 120 characters, not counting space around it"),
]
_Description = Annotated[str, text_up_to(500)]


class NewProjectQueue(Input, kw_only=True):
    name: _Name
    description: _Description | None = None
    filter: dict[str, Any] | None = None


class ProjectQueueChange(Input, kw_only=True):
    name: _Name | UnsetType = UNSET
    description: _Description | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        if self.name is UNSET and self.description is UNSET:
            raise ValueError("send `name`, `description` or both")


class ProjectQueue(Output, kw_only=True):
    id: str
    name: str
    description: str | None = None
    filter: dict[str, Any] | None = None
    item_count: int
    counts: Counts
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None = None


class OneProjectQueue(Output):
    queue: ProjectQueue


class ProjectQueues(Output):
    queues: list[ProjectQueue]


@route("POST /", MANAGE, feature=Feature.QUEUES, status=201, records=Action.QUEUE_CREATED)
async def create_project_queue(db: Db, actor: Actor, body: NewProjectQueue) -> OneProjectQueue:
    """Create an empty queue with the pass/fail form."""
    declared = QueueDeclaration(form="pass_fail", description=body.description, filter=body.filter)
    return await _one(db, actor, await declaring.create(db, actor, body.name.strip(), declared))


@route("GET /", Permission.SEE_QUEUES)
async def list_project_queues(db: Db, actor: Actor) -> ProjectQueues:
    """Every queue, by name."""
    return ProjectQueues(list(map(_shaped, await finding.every_queue(db, actor))))


@route("GET /{name}", Permission.SEE_QUEUES)
async def get_project_queue(db: Db, actor: Actor, name: str) -> OneProjectQueue:
    """One queue."""
    return await _one(db, actor, await finding.queue_named(db, actor, name))


@route("PATCH /{name}", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_UPDATED)
async def update_project_queue(db: Db, actor: Actor, name: str, body: ProjectQueueChange) -> OneProjectQueue:
    """Rename or re-describe a queue."""
    wanted = QueueChange(name=UNSET if body.name is UNSET else body.name.strip(), description=body.description)
    return await _one(db, actor, await declaring.change(db, actor, name, wanted))


@route("DELETE /{name}", MANAGE, feature=Feature.QUEUES, status=204, records=Action.QUEUE_DELETED)
async def delete_project_queue(db: Db, actor: Actor, name: str) -> Response[Any]:
    """Delete a queue and its items at once, with no dry run. Scores stay."""
    queue = await finding.queue_named(db, actor, name, "FOR UPDATE")
    await removing.delete_queue(db, actor, queue.public_id, confirm=queue.name)
    return no_content()


@route("POST /{name}/populate", MANAGE, feature=Feature.QUEUES, records=Action.QUEUE_POPULATED)
async def populate_project_queue(db: Db, actor: Actor, name: str) -> Filled:
    """Add the newest 500 matches of the stored filter that the queue does not hold yet."""
    return await selecting.populate(db, actor, name)


async def _one(db: Db, reader: Actor, queue: finding.QueueRow) -> OneProjectQueue:
    return OneProjectQueue(_shaped(await finding.describe(db, reader, queue)))


def _shaped(queue: Queue) -> ProjectQueue:
    same = {name: getattr(queue, name) for name in ProjectQueue.__struct_fields__ if name != "item_count"}
    return ProjectQueue(**same, item_count=queue.counts.total)
