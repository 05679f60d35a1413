from datetime import datetime, timedelta
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from tracedesk.platform.access import Role, Scope
from tracedesk.platform.models import now
from tracedesk.platform.paging import Page
from tracedesk.platform.schemas import Input, Label, Output, Time, matching, text_up_to
from tracedesk.tenants.schemas import ProjectOut

MIN_PASSWORD = 8
MAX_PASSWORD = 1024

_MAILBOX = r"(?!.*=\?)[^@\s\x00-\x1f\x7f<>,;:()\[\]\\\"]{1,64}"
Email = Annotated[str, matching(rf"(?=.{{3,254}}$){_MAILBOX}@[\w-]+(?:\.[\w-]+)*", "an email address")]
Secret = Annotated[str, text_up_to(MAX_PASSWORD)]
DisplayName = Annotated[str, matching(r"[^\x00-\x1f\x7f]{0,200}", "one line of at most 200 characters")]


def _require_future(moment: datetime | None, field: str) -> None:
    if moment and not now() < moment < now() + timedelta(days=36_525):
        raise ValueError(f"`{field}` must be in the future, and within a hundred years")


class Credentials(Input):
    email: Email
    password: Secret
    code: Secret | None = None


class Proof(Input):
    """Asked again before a change to how an account is entered. `code` is needed where two-factor is on."""

    password: Secret | None = None
    code: Secret | None = None


class PasswordChange(Proof, kw_only=True):
    new_password: Secret


class Address(Input):
    email: Email


class Token(Input):
    token: Secret


class NewPassword(Token):
    password: Secret


class Founding(NewPassword):
    name: DisplayName | None = None
    organisation: Label = "My organisation"
    project: Label = "My project"


class SetUp(Founding, kw_only=True):
    email: Email


class TwoFactorOffer(Output):
    """Nothing changes until `enrolment` comes back with a code made from the secret."""

    secret: str
    otpauth_url: str
    qr_code: str
    enrolment: str


class TwoFactorEnrolment(Input):
    enrolment: Secret
    code: Secret


class RecoveryCodes(Output):
    recovery_codes: list[str]


class SessionOut(Output, kw_only=True):
    id: str
    created_at: datetime
    last_seen_at: datetime
    method: str
    ip: str | None = None
    user_agent: str | None = None
    current: bool


class SessionPage(Page):
    sessions: list[SessionOut]


class Acceptance(Proof, kw_only=True):
    token: Secret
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
    inherited: bool = False


class Me(Output, kw_only=True):
    id: str
    email: str
    name: str | None = None
    email_confirmed: bool
    two_factor: bool
    is_operator: bool = False
    daily_mail: bool = False
    projects: list[MyProject]
    organisations: list[MyOrganisation]


class RoleChange(Input):
    role: Role
    until: Time | None = None

    def __post_init__(self) -> None:
        if self.until and self.role != Role.AUDITOR:
            raise ValueError("`until` is only for an auditor")
        _require_future(self.until, "until")


class Invitee(RoleChange, kw_only=True):
    email: Email


class Member(Output):
    id: str
    email: str
    role: Role
    name: str | None = None
    disabled: bool = False
    two_factor: bool = False
    until: datetime | None = None
    audits_organisation: bool = False
    last_used_at: datetime | None = None


class MemberPage(Page):
    members: list[Member]


class InvitationOut(Output):
    id: str
    email: str
    role: str
    expires_at: datetime
    mailed: bool
    project_id: str | None = None
    until: datetime | None = None
    invite_url: str | None = None


class InvitationPage(Page):
    invitations: list[InvitationOut]


class InvitationPreview(Output):
    email: str
    role: str
    organisation: str
    org_id: str
    has_account: bool
    single_sign_on: bool
    home: str
    project: str | None = None


class NewKey(Input):
    name: Label
    scopes: Annotated[list[Scope], Meta(min_length=1, description="a list of one or more scopes")]
    expires_at: Time | None = None

    def __post_init__(self) -> None:
        _require_future(self.expires_at, "expires_at")


class Key(Output, kw_only=True):
    id: str
    name: str
    scopes: list[str]
    public_key: str
    secret_key: str | None = None
    created_at: datetime
    created_by: str | None = None
    created_by_name: str | None = None
    expires_at: datetime | None = None
    last_used_at: datetime | None = None
    revoked_at: datetime | None = None


class KeyPage(Page):
    keys: list[Key]


class SetUpResult(Output):
    account: Me
    project: ProjectOut
    key: Key
