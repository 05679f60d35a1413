from tracedesk.auth import keys, members
from tracedesk.auth.schemas import Key, KeyPage, Member, MemberPage, NewKey, RoleChange
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id

route = Routes("Members and keys", "/api/v1/projects/{project}")


@route("GET /members", Permission.SEE_ACCESS)
async def list_members(db: Db, query: PageQuery) -> MemberPage:
    """Everyone with a role in the project, owners included."""
    return await members.list_members(db, query)


@route("PUT /members/{account}", Permission.MANAGE_ORGANISATION)
async def change_role(db: Db, actor: Actor, account: Id, body: RoleChange) -> Member:
    """Change a member's role. `owner` holds in the whole organisation."""
    return await members.change_role(db, actor, account, body.role)


@route("DELETE /members/{account}", Permission.MANAGE_ORGANISATION)
async def remove_member(db: Db, actor: Actor, account: Id) -> Done:
    """Remove a member. Their reviews and scores stay."""
    await members.remove_member(db, actor, account)
    return Done(ok=True)


@route("GET /keys", Permission.SEE_ACCESS)
async def list_keys(db: Db, query: PageQuery) -> KeyPage:
    """The project's keys, without their secrets."""
    return await keys.list_keys(db, query)


@route("POST /keys", Permission.MANAGE_KEYS, status=201)
async def create_key(db: Db, actor: Actor, body: NewKey) -> Key:
    """Make a key. Its secret is shown this once."""
    return await keys.create_key(db, actor, body)


@route("DELETE /keys/{key}", Permission.MANAGE_KEYS)
async def revoke_key(db: Db, actor: Actor, key: Id) -> Key:
    """Revoke a key, from the next request on."""
    return await keys.revoke_key(db, actor, key)
