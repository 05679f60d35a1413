from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from tracedesk.platform.access import Role, Scope
from tracedesk.platform.paging import Page
from tracedesk.platform.schemas import Input, Label, Output, matching, text_up_to
from tracedesk.tenants.plans import Plan
from tracedesk.tenants.schemas import OrganisationOut, ProjectOut

MIN_PASSWORD = 8
MAX_PASSWORD = 1024

_PART = r"[^@\s\x00-\x1f\x7f<>,;\"]"
Email = Annotated[str, matching(f"{_PART}{{1,64}}@{_PART}{{1,189}}", "an email address")]
Secret = Annotated[str, text_up_to(MAX_PASSWORD)]
DisplayName = Annotated[str, matching(r"[^\x00-\x1f\x7f]{0,200}", "one line of at most 200 characters")]


class Credentials(Input):
    email: Email
    password: Secret


class SetUp(Input):
    token: Secret
    email: Email
    password: Secret
    name: DisplayName | None = None
    organisation: Label = "My organisation"
    project: Label = "My project"


class Acceptance(Input):
    token: Secret
    password: Secret | None = None
    name: DisplayName | None = None


class ProfileChange(Input):
    name: DisplayName | UnsetType | None = UNSET


class MyProject(Output):
    id: str
    name: str
    role: Role
    org_id: str
    org_name: str
    is_sample: bool = False


class MyOrganisation(Output):
    id: str
    name: str
    plan: str
    role: Role | None = None


class Me(Output, kw_only=True):
    id: str
    email: str
    name: str | None = None
    is_operator: bool = False
    projects: list[MyProject]
    organisations: list[MyOrganisation]


class NewOrganisation(Input, kw_only=True):
    name: Label
    plan: Plan = Plan.FREE
    owner_email: Email


class CreatedOrganisation(OrganisationOut):
    invite_url: str


class AccountChange(Input):
    disabled: bool


class AccountOut(Output):
    id: str
    email: str
    disabled: bool
    name: str | None = None


class RoleChange(Input):
    role: Role


class Member(Output):
    id: str
    email: str
    role: Role
    name: str | None = None
    disabled: bool = False


class MemberPage(Page):
    members: list[Member]


class InvitationOut(Output):
    id: str
    invite_url: str
    expires_at: datetime


class NewKey(Input):
    name: Label
    scopes: Annotated[list[Scope], Meta(min_length=1, description="a list of one or more scopes")]


class Key(Output, kw_only=True):
    id: str
    name: str
    scopes: list[str]
    public_key: str
    secret_key: str | None = None
    created_at: datetime
    created_by: str | None = None
    revoked_at: datetime | None = None


class KeyPage(Page):
    keys: list[Key]


class SetUpResult(Output):
    account: Me
    project: ProjectOut
    key: Key
