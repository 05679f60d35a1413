from typing import Annotated

from msgspec import Meta

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, invitations, sessions
from tracedesk.auth.guard import signed_in_person
from tracedesk.auth.schemas import Acceptance, InvitationOut, Invitee, Me
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Label
from tracedesk.platform.settings import Settings
from tracedesk.queues import declaring, finding

route = Routes("Members and keys")


class NewInvitation(Invitee, kw_only=True):
    queues: Annotated[list[Label], Meta(max_length=100)] = []


@route(
    "POST /projects/{project}/invitations", Permission.MANAGE_ORGANISATION, status=201, records=Action.MEMBER_INVITED
)
async def invite(db: Db, actor: Actor, request: HttpRequest, body: NewInvitation) -> InvitationOut:
    """Make a single-use link that gives a role, and assigns its holder to `queues`."""
    queue_ids = []
    for name in body.queues:
        queue = await finding.find_queue(db, actor, name)
        if queue is None:
            raise Invalid(f"`queues` names {name}, and there is no such queue")
        queue_ids.append(queue.id)
    return await invitations.invite(db, actor, request, body, queue_ids)


@route("POST /auth/accept", Permission.PUBLIC, records=(Action.MEMBER_ADDED, Action.SIGNED_IN))
async def accept_invitation(
    db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: Acceptance
) -> Reply[Me]:
    """Redeem an invitation, for a session. An address that has an account needs its password or session."""
    actor = await signed_in_person(request) or actor
    invitation = await invitations.open_invitation(db, body.token)
    account = await invitations.holder_of(db, actor, settings, invitation, body)
    holder = sessions.acting_as(actor, account)
    await invitations.redeem(db, holder, invitation, account)
    await declaring.assign(db, holder, invitation.queue_ids, account.id)
    # A session that was enough stays as it is: a provider's must not be traded for one that reaches further.
    if account.id == actor.account_id and actor.provider_org_id in (None, invitation.org_id):
        return Reply(await accounts.describe(db, account.id, actor.provider_org_id))
    cookie = await sessions.start_session(db, actor, request, account)
    return Reply(await accounts.describe(db, account.id), cookies=[cookie])
