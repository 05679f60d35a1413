from typing import Annotated

from msgspec import Meta

from tracedesk.auth import accounts, invitations, sessions
from tracedesk.auth.guard import signed_in_person
from tracedesk.auth.schemas import Acceptance, Email, InvitationOut, Me
from tracedesk.platform.access import Actor, Permission, Role
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.schemas import Input, Label
from tracedesk.queues import declaring, finding

route = Routes("Members and keys")


class NewInvitation(Input):
    email: Email
    role: Role
    queues: Annotated[list[Label], Meta(max_length=100)] = []


@route("POST /projects/{project}/invitations", Permission.MANAGE_ORGANISATION, status=201)
async def invite(db: Db, actor: Actor, request: HttpRequest, body: NewInvitation) -> InvitationOut:
    """Make a single-use link that gives a role, and assigns its holder to `queues`."""
    queue_ids = []
    for name in body.queues:
        queue = await finding.find_queue(db, actor, name)
        if queue is None:
            raise Invalid(f"`queues` names {name}, and there is no such queue")
        queue_ids.append(queue.id)
    return await invitations.invite(db, actor, public_address(request), body.email, body.role, queue_ids)


@route("POST /auth/accept", Permission.PUBLIC)
async def accept_invitation(db: Db, actor: Actor, request: HttpRequest, body: Acceptance) -> Reply[Me]:
    """Redeem an invitation, for a session. An address that has an account needs its password or session."""
    account, invitation = await invitations.accept(db, await signed_in_person(request) or actor, body)
    await declaring.assign(db, sessions.acting_as(actor, account), invitation.queue_ids, account.id)
    cookie = sessions.session_cookie(request, await sessions.start_session(db, actor, account))
    return Reply(await accounts.describe(db, account.id), cookies=[cookie])
