from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.access import show_usage
from tracedesk.cli.calling import Result, calling, confirm_option, listing
from tracedesk.client import AdminClient

PLANS = click.Choice(["free", "pro", "team"])
as_operator = calling(AdminClient)
search_option = click.option("--search", "-q", "q", help="Part of a name or an address.")


@click.group()
def admin() -> None:
    """Operate the server, with the TRACEDESK_ADMIN_TOKEN that it was started with."""


@admin.group()
def orgs() -> None:
    """Organisations, their plans and their usage."""


@orgs.command("ls")
@search_option
@click.option("--requesting", is_flag=True, help="Only those that have asked for an upgrade.")
@as_operator
def list_organisations(operator: AdminClient, **search: Any) -> Result:
    """List organisations."""
    columns = ("id", "name", "owners", "plan", "requested_plan", "traces_this_month", "past_allowance", "suspended")
    return listing("organisations", operator.organisations(**search), *columns)


@orgs.command("rm")
@click.argument("org_id")
@confirm_option
@as_operator
def delete_organisation(operator: AdminClient, org_id: str, confirm: str | None) -> Result:
    """Delete an organisation for good, with its projects and logs."""
    return Result(operator.delete_organisation(org_id, confirm=confirm), output.deletion)


@orgs.command("show")
@click.argument("org_id")
@as_operator
def show_organisation(operator: AdminClient, org_id: str) -> Result:
    """Show one organisation's owners, usage and stored bytes."""

    def show(org: dict[str, Any]) -> None:
        owners = ", ".join(owner["email"] for owner in org["owners"])
        output.fields({name: org[name] for name in org if name not in ("usage", "plan")} | {"owners": owners})
        print()
        show_usage(org["usage"])

    return Result(operator.organisation(org_id), show)


@orgs.command("create")
@click.argument("name")
@click.option("--owner", required=True, help="Its first owner's email address.")
@click.option("--plan", type=PLANS, default="free", show_default=True)
@as_operator
def create_organisation(operator: AdminClient, name: str, owner: str, plan: str) -> Result:
    """Create an organisation, with its owner's invitation."""
    return Result(operator.create_organisation(name, plan, owner), output.fields)


@orgs.command("plan")
@click.argument("org_id")
@click.argument("plan", type=PLANS)
@as_operator
def set_plan(operator: AdminClient, org_id: str, plan: str) -> Result:
    """Change its plan."""
    return Result(operator.set_plan(org_id, plan), output.fields)


@orgs.command("invite-owner")
@click.argument("org_id")
@click.argument("email")
@as_operator
def invite_owner(operator: AdminClient, org_id: str, email: str) -> Result:
    """Print a link that makes another owner."""
    return Result(operator.invite_owner(org_id, email), lambda made: output.say(made["invite_url"]))


@admin.group()
def accounts() -> None:
    """Accounts, by id or by email address."""


@accounts.command("ls")
@search_option
@as_operator
def list_accounts(operator: AdminClient, q: str | None) -> Result:
    """List accounts."""
    columns = ("id", "email", "name", "organisations", "email_confirmed", "two_factor", "disabled")
    return listing("accounts", operator.accounts(q=q), *columns)


@accounts.command("recover")
@click.argument("account")
@as_operator
def recover_account(operator: AdminClient, account: str) -> Result:
    """Print a link that sets a new password and ends every other way in."""
    return Result(operator.recovery_link(account), lambda made: output.say(made["reset_url"]))


@accounts.command("rm")
@click.argument("account")
@confirm_option
@as_operator
def delete_account(operator: AdminClient, account: str, confirm: str | None) -> Result:
    """Delete an account. Its reviews and scores stay."""
    return Result(operator.delete_account(account, confirm=confirm), output.deletion)


def _switch(group: click.Group, name: str, argument: str, method: str, help: str, **setting: bool) -> None:
    @group.command(name, help=help)
    @click.argument("subject", metavar=argument)
    @as_operator
    def switch(operator: AdminClient, subject: str) -> Result:
        return Result(getattr(operator, method)(subject, **setting), output.fields)


_switch(orgs, "approve", "ORG_ID", "answer_upgrade_request", "Grant its request for an upgrade.", approve=True)
_switch(orgs, "decline", "ORG_ID", "answer_upgrade_request", "Turn its request down.", approve=False)
_switch(orgs, "suspend", "ORG_ID", "set_suspended", "Stop its people and keys. Nothing is deleted.", suspended=True)
_switch(orgs, "resume", "ORG_ID", "set_suspended", "End a suspension.", suspended=False)
_switch(accounts, "disable", "ACCOUNT", "set_disabled", "End its sessions and keep it out.", disabled=True)
_switch(accounts, "enable", "ACCOUNT", "set_disabled", "Let it sign in again.", disabled=False)
