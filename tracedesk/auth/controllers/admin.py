import msgspec

from tracedesk.auth import accounts, invitations
from tracedesk.auth.schemas import AccountChange, AccountOut, CreatedOrganisation, NewOrganisation
from tracedesk.platform.access import Actor, Permission, Role
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.schemas import Id
from tracedesk.tenants import organising

route = Routes("Operator", "/api/v1/admin")


@route("POST /orgs", Permission.OPERATE, status=201)
async def create_organisation(db: Db, actor: Actor, request: HttpRequest, body: NewOrganisation) -> CreatedOrganisation:
    """Create an organisation, with a link that makes its first owner."""
    org = await organising.create_organisation(db, actor, body.name, body.plan)
    invitation = await invitations.invite(db, actor, public_address(request), body.owner_email, Role.OWNER)
    return CreatedOrganisation(id=org.id, name=org.name, plan=org.plan, invite_url=invitation.invite_url)


@route("PATCH /accounts/{account}", Permission.OPERATE)
async def update_account(db: Db, actor: Actor, account: Id, body: AccountChange) -> AccountOut:
    """Disable an account, which ends its sessions, or enable it again."""
    changed = await accounts.set_disabled(db, actor, account, body.disabled)
    return msgspec.convert(changed, AccountOut, from_attributes=True)


@route("DELETE /accounts/{account}", Permission.OPERATE)
async def delete_account(db: Db, actor: Actor, account: Id, query: ConfirmQuery) -> Deletion:
    """Delete an account. A dry run until confirmed by its email address."""
    return await accounts.delete_account(db, actor, account, query.confirm)
