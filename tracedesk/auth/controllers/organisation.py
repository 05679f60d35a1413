from tracedesk.audit.actions import Action
from tracedesk.auth import invitations, members, securing, signing_up, usage
from tracedesk.auth.schemas import InvitationOut, InvitationPage, Invitee, MemberPage
from tracedesk.auth.sso import providers
from tracedesk.auth.sso.schemas import ProviderOut, ProviderSettings
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id, Input, Label
from tracedesk.platform.settings import Settings
from tracedesk.tenants import organising
from tracedesk.tenants.schemas import OrganisationChange, OrganisationOut

route = Routes("Organisations", "/api/v1/orgs")
MANAGE = Permission.MANAGE_ORGANISATION


class OwnOrganisation(Input):
    name: Label
    project: Label = "My project"


@route(
    "POST /",
    Permission.OWN_CREDENTIALS,
    status=201,
    records=(Action.ORG_CREATED, Action.PROJECT_CREATED, Action.MEMBER_ADDED),
)
async def found_organisation(db: Db, actor: Actor, settings: Settings, body: OwnOrganisation) -> OrganisationOut:
    """Where sign-up is open, create an organisation of one's own, on the free plan."""
    await signing_up.found_another(db, actor, settings, body.name, body.project)
    return OrganisationOut.of(await organising.current_organisation(db))


@route("PATCH /{org}", MANAGE, records=Action.ORG_UPDATED)
async def update_organisation(db: Db, actor: Actor, body: OrganisationChange) -> OrganisationOut:
    """Rename an organisation, or require two-factor sign-in of all who enter it by password."""
    if body.require_two_factor:
        await securing.require_own_two_factor(db, actor)
    return OrganisationOut.of(await organising.update_organisation(db, actor, body))


@route("GET /{org}/usage", MANAGE)
async def get_usage(db: Db) -> usage.Usage:
    """Projects, members and this month's traces, beside what the plan allows."""
    return await usage.measure(db)


@route("GET /{org}/members", Permission.SEE_ACCESS)
async def list_organisation_members(db: Db, query: PageQuery) -> MemberPage:
    """Everyone with a role in any of its projects, each with their highest."""
    return await members.list_members(db, query)


@route("DELETE /{org}/members/{account}", MANAGE, records=Action.MEMBER_REMOVED)
async def remove_from_organisation(db: Db, actor: Actor, account: Id) -> Done:
    """End every role that someone has in the organisation."""
    await members.remove_member(db, actor, account)
    return Done(ok=True)


@route("POST /{org}/invitations", MANAGE, status=201, records=Action.MEMBER_INVITED)
async def invite_to_organisation(db: Db, actor: Actor, request: HttpRequest, body: Invitee) -> InvitationOut:
    """Invite an owner, or an auditor of the whole organisation."""
    return await invitations.invite(db, actor, request, body)


@route("GET /{org}/invitations", MANAGE)
async def list_organisation_invitations(db: Db, query: PageQuery) -> InvitationPage:
    """Every open invitation, without its link."""
    return await invitations.list_invitations(db, query)


@route("DELETE /{org}/invitations/{id}", MANAGE, records=Action.INVITATION_WITHDRAWN)
async def withdraw_invitation(db: Db, actor: Actor, id: Id) -> Done:
    """Withdraw an invitation, to the organisation or to any of its projects."""
    await invitations.withdraw(db, actor, id)
    return Done(ok=True)


@route("GET /{org}/sso", MANAGE)
async def get_provider(db: Db, request: HttpRequest) -> ProviderOut:
    """The organisation's OpenID Connect provider, without its secret."""
    return providers.describe(await providers.get_provider(db, db.org_id), public_address(request))


@route("PUT /{org}/sso", MANAGE, feature=Feature.SINGLE_SIGN_ON, records=Action.PROVIDER_SET)
async def set_provider(
    db: Db, actor: Actor, request: HttpRequest, settings: Settings, body: ProviderSettings
) -> ProviderOut:
    """Set the provider. Its discovery document is fetched first."""
    return providers.describe(await providers.set_provider(db, actor, settings, body), public_address(request))


@route("DELETE /{org}/sso", MANAGE, records=Action.PROVIDER_REMOVED)
async def remove_provider(db: Db, actor: Actor) -> Done:
    """Remove the provider, and end the sessions that it began."""
    await providers.remove_provider(db, actor)
    return Done(ok=True)
