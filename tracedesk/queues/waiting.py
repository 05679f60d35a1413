"""A person's own queues, across their projects, and how much of each is waiting for them."""

from contextlib import suppress

from tracedesk.auth import accounts, credentials
from tracedesk.auth.schemas import MyProject
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.schemas import Output
from tracedesk.queues.finding import every_queue
from tracedesk.queues.items import IN_QUEUE
from tracedesk.queues.reviewers import acting_reviewer
from tracedesk.queues.reviews import CURRENT
from tracedesk.queues.schemas import Counts

MAX_PROJECTS = 100

_DONE_MY_PART = (
    f"SELECT count(*) FROM reviews WHERE {IN_QUEUE} AND reviewer = %(reviewer)s AND NOT published AND {CURRENT}"
)


class MyQueue(Output, kw_only=True):
    """`waiting` are the pending items that this person has not reviewed; `to_decide`, an editor's disputes."""

    id: str
    name: str
    description: str | None = None
    project_id: str
    project_name: str
    waiting: int
    to_decide: int
    counts: Counts


class MyQueues(Output):
    queues: list[MyQueue]


async def for_session(db: Db, actor: Actor, request: HttpRequest) -> list[MyQueue]:
    """Only from projects that would let this session in."""
    found = []
    for project in (await accounts.describe(db, actor.id, actor.provider_org_id)).projects[:MAX_PROJECTS]:
        await db.enter(None)
        with suppress(Forbidden):
            if inside := await credentials.as_person(db, request, credentials.Tenant(project_id=project.id)):
                found += await in_project(db, inside, project)
    await db.enter(None)
    return sorted(found, key=lambda queue: not (queue.waiting or queue.to_decide))


async def in_project(db: Db, person: Actor, project: MyProject) -> list[MyQueue]:
    """A queue is theirs if it lists them, or lists nobody; and an editor's if it has disputes."""
    if not person.may(Permission.WORK_QUEUES):
        return []
    await db.enter(project.org_id, project.id)
    found = []
    for queue in await every_queue(db, person, archived=False):
        to_decide = queue.disputed if person.may(Permission.MANAGE_EVALUATIONS) else 0
        is_theirs = person.id in queue.assignees or not queue.assignees
        waiting = queue.counts.pending - queue.disputed if is_theirs else 0
        if waiting and queue.reviewers_per_item > 1:
            waiting -= await db.value(
                _DONE_MY_PART, queue=queue.id.removeprefix("aq_"), reviewer=acting_reviewer(person)
            )
        if is_theirs or to_decide:
            about = {name: getattr(queue, name) for name in ("id", "name", "description", "counts")}
            about |= {"project_id": project.id, "project_name": project.name}
            found.append(MyQueue(waiting=max(waiting, 0), to_decide=to_decide, **about))
    return found
