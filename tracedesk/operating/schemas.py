from datetime import datetime

from tracedesk.auth.schemas import Email, Member
from tracedesk.auth.usage import Usage
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Input, Label, Output
from tracedesk.tenants.plans import Plan
from tracedesk.tenants.schemas import OrganisationOut


class NewOrganisation(Input, kw_only=True):
    name: Label
    plan: Plan = Plan.FREE
    owner_email: Email


class CreatedOrganisation(OrganisationOut, kw_only=True):
    invite_url: str
    mailed: bool


class Suspension(Input):
    suspended: bool


class Search(PageQuery, kw_only=True):
    """`q` is part of a name or an email address."""

    q: Label | None = None


class OrganisationSearch(Search, kw_only=True):
    requesting: bool = False


class OrganisationRow(OrganisationOut, kw_only=True):
    created_at: datetime
    projects: int
    people: int
    owners: list[str]
    traces_this_month: int
    past_allowance: bool = False


class OrganisationPage(Page):
    organisations: list[OrganisationRow]


class OrganisationDetail(OrganisationOut, kw_only=True):
    usage: Usage
    stored_bytes: int
    owners: list[Member]


class AccountChange(Input):
    disabled: bool


class AccountRow(Output, kw_only=True):
    id: str
    email: str
    name: str | None = None
    disabled: bool
    email_confirmed: bool
    two_factor: bool
    is_operator: bool = False
    organisations: list[str]
    created_at: datetime


class AccountPage(Page):
    accounts: list[AccountRow]


class RecoveryLink(Output):
    reset_url: str
