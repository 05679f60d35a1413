from tracedesk.audit.actions import Action
from tracedesk.auth import accounts, invitations, recovering
from tracedesk.auth.schemas import Address, InvitationOut, Invitee
from tracedesk.operating import surveying
from tracedesk.operating.schemas import (
    AccountChange,
    AccountPage,
    AccountRow,
    CreatedOrganisation,
    NewOrganisation,
    OrganisationDetail,
    OrganisationPage,
    OrganisationSearch,
    RecoveryLink,
    Search,
    Suspension,
)
from tracedesk.platform.access import Actor, Permission, Role
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.schemas import Id
from tracedesk.tenants import organising, standing
from tracedesk.tenants.schemas import OrganisationOut, PlanChange

route = Routes("Operator", "/api/v1/admin")
OPERATE = Permission.OPERATE


@route("GET /orgs", OPERATE)
async def list_organisations(db: Db, query: OrganisationSearch) -> OrganisationPage:
    """Organisations, newest first. `requesting=true` lists those that have asked for an upgrade."""
    return await surveying.list_organisations(db, query)


@route("POST /orgs", OPERATE, status=201, records=(Action.ORG_CREATED, Action.MEMBER_INVITED))
async def create_organisation(db: Db, actor: Actor, request: HttpRequest, body: NewOrganisation) -> CreatedOrganisation:
    """Create an organisation, with a link that makes its first owner."""
    org = await organising.create_organisation(db, actor, body.name, body.plan)
    invitation = await invitations.invite(db, actor, request, Invitee(Role.OWNER, email=body.owner_email))
    return CreatedOrganisation.of(org, invite_url=invitation.invite_url, mailed=invitation.mailed)


@route("GET /orgs/{org}", OPERATE)
async def inspect_organisation(db: Db, org: Id) -> OrganisationDetail:
    """An organisation's owners, usage and stored bytes."""
    await db.enter(org)
    return await surveying.describe_organisation(db)


@route("PATCH /orgs/{org}", OPERATE, records=(Action.ORG_SUSPENDED, Action.ORG_RESUMED))
async def suspend_organisation(db: Db, actor: Actor, org: Id, body: Suspension) -> OrganisationOut:
    """Suspend an organisation, which stops its people and keys and deletes nothing; or resume it."""
    await db.enter(org)
    return OrganisationOut.of(await standing.set_suspended(db, actor, body.suspended))


@route("PUT /orgs/{org}/plan", OPERATE, records=Action.PLAN_CHANGED)
async def change_plan(db: Db, actor: Actor, org: Id, body: PlanChange) -> OrganisationOut:
    """Move an organisation to another plan. A downgrade deletes nothing."""
    await db.enter(org)
    return OrganisationOut.of(await standing.change_plan(db, actor, body.plan))


@route("POST /orgs/{org}/upgrade-request/approve", OPERATE, records=Action.PLAN_CHANGED)
async def approve_upgrade(db: Db, actor: Actor, org: Id) -> OrganisationOut:
    """Give an organisation the plan that it asked for."""
    await db.enter(org)
    return OrganisationOut.of(await standing.answer_request(db, actor, approve=True))


@route("POST /orgs/{org}/upgrade-request/decline", OPERATE, records=Action.UPGRADE_DECLINED)
async def decline_upgrade(db: Db, actor: Actor, org: Id) -> OrganisationOut:
    """Turn its request down."""
    await db.enter(org)
    return OrganisationOut.of(await standing.answer_request(db, actor, approve=False))


@route("POST /orgs/{org}/invitations", OPERATE, status=201, records=Action.MEMBER_INVITED)
async def invite_owner(db: Db, actor: Actor, request: HttpRequest, org: Id, body: Address) -> InvitationOut:
    """Invite another owner, for an organisation whose first link has expired or whose owners are gone."""
    await db.enter(org)
    return await invitations.invite(db, actor, request, Invitee(Role.OWNER, email=body.email))


@route("GET /accounts", OPERATE)
async def list_accounts(db: Db, query: Search) -> AccountPage:
    """Accounts, by email address."""
    return await surveying.list_accounts(db, query)


@route("PATCH /accounts/{account}", OPERATE, records=(Action.ACCOUNT_DISABLED, Action.ACCOUNT_ENABLED))
async def update_account(db: Db, actor: Actor, account: Id, body: AccountChange) -> AccountRow:
    """Disable an account, which ends its sessions, or enable it again."""
    await accounts.set_disabled(db, actor, account, body.disabled)
    return await surveying.describe_account(db, account)


@route("DELETE /accounts/{account}", OPERATE, records=Action.ACCOUNT_DELETED)
async def delete_account(db: Db, actor: Actor, account: Id, query: ConfirmQuery) -> Deletion:
    """Delete an account. A dry run until confirmed by its email address."""
    return await accounts.delete_account(db, actor, account, query.confirm)


@route("POST /accounts/{account}/recovery-link", OPERATE, status=201, records=Action.RECOVERY_OFFERED)
async def make_recovery_link(db: Db, actor: Actor, request: HttpRequest, account: Id) -> RecoveryLink:
    """A link for the address's holder. Redeeming it sets a password and ends every other way into the account."""
    return RecoveryLink(await recovering.make_recovery_link(db, actor, public_address(request), account))
