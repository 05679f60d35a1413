from typing import Any

from litestar import Response

from tracedesk.audit.actions import Action
from tracedesk.auth import access_review, invitations, keys, members
from tracedesk.auth.schemas import InvitationPage, Key, KeyPage, Member, MemberPage, NewKey, RoleChange
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.downloads import FormatQuery
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id

route = Routes("Members and keys", "/api/v1/projects/{project}")


@route("GET /members", Permission.SEE_ACCESS)
async def list_members(db: Db, query: PageQuery) -> MemberPage:
    """Everyone with a role in the project, owners included."""
    return await members.list_members(db, query)


@route("PUT /members/{account}", Permission.MANAGE_ORGANISATION, records=Action.MEMBER_UPDATED)
async def change_role(db: Db, actor: Actor, account: Id, body: RoleChange) -> Member:
    """Change a member's role. `owner` holds in the whole organisation."""
    return await members.change_role(db, actor, account, body)


@route("DELETE /members/{account}", Permission.MANAGE_ORGANISATION, records=Action.MEMBER_REMOVED)
async def remove_member(db: Db, actor: Actor, account: Id) -> Done:
    """Remove a member. Their reviews and scores stay."""
    await members.remove_member(db, actor, account)
    return Done(ok=True)


@route("GET /invitations", Permission.MANAGE_ORGANISATION)
async def list_invitations(db: Db, query: PageQuery) -> InvitationPage:
    """The open invitations that lead into the project, without their links."""
    return await invitations.list_invitations(db, query)


@route("GET /keys", Permission.SEE_ACCESS)
async def list_keys(db: Db, actor: Actor, query: PageQuery) -> KeyPage:
    """The project's keys, without their secrets."""
    return await keys.list_keys(db, actor, query)


@route("POST /keys", Permission.MANAGE_KEYS, status=201, records=Action.KEY_CREATED)
async def create_key(db: Db, actor: Actor, body: NewKey) -> Key:
    """Make a key. Its secret is shown this once."""
    return await keys.create_key(db, actor, body)


@route("DELETE /keys/{key}", Permission.MANAGE_KEYS, records=Action.KEY_REVOKED)
async def revoke_key(db: Db, actor: Actor, key: Id) -> Key:
    """Revoke a key, from the next request on."""
    return await keys.revoke_key(db, actor, key)


@route("GET /access-review", Permission.SEE_ACCESS, records=Action.ACCESS_EXPORTED)
async def export_access_review(db: Db, actor: Actor, query: FormatQuery) -> Response[Any]:
    """Every member and key, with what each may do and when each was last used."""
    return await access_review.export(db, actor, query.format)
