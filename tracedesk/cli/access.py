"""Projects, members, keys and usage. These act as the person who ran `tracedesk login`."""

from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, confirm_option, done, listing
from tracedesk.cli.signing_in import as_person
from tracedesk.client import PersonClient, TracedeskError

ROLES = click.Choice(["owner", "editor", "viewer", "reviewer", "auditor"])
project_option = click.option(
    "--project", envvar="TRACEDESK_PROJECT", help="Its name or id.  [default: $TRACEDESK_PROJECT, or your only one]"
)
org_option = click.option("--org", help="The organisation's name or id.  [default: your only one]")
until_option = click.option("--until", metavar="TIME", help="When an auditor's role ends.")


def _chosen(person: PersonClient, kind: str, flag: str, wanted: str | None) -> str:
    return _one_of([one for one in person.me()[kind] if wanted or not one.get("is_sample")], kind, flag, wanted)


def _one_of(known: list[dict[str, Any]], kind: str, flag: str, wanted: str | None) -> str:
    found = [one["id"] for one in known if wanted in (None, one["id"], one["name"])]
    if len(found) != 1:
        choices = ", ".join(f"{one['name']} ({one['id']})" for one in known) or "you have none"
        raise TracedeskError(f"{flag} must name exactly one of your {kind}: {choices}")
    return str(found[0])


def project_of(person: PersonClient, wanted: str | None) -> str:
    return _chosen(person, "projects", "--project", wanted)


def org_of(person: PersonClient, wanted: str | None) -> str:
    return _chosen(person, "organisations", "--org", wanted)


@click.group()
def projects() -> None:
    """List, create, delete and restore projects."""


@projects.command("ls")
@as_person
def list_projects(person: PersonClient) -> Result:
    """List your projects, with your role in each."""
    return listing("projects", person.me()["projects"], "id", "name", "org_name", "role")


@projects.command("create")
@click.argument("name")
@org_option
@as_person
def create_project(person: PersonClient, name: str, org: str | None) -> Result:
    """Create a project."""
    return Result(person.create_project(org_of(person, org), name), output.fields)


@projects.command("rm")
@click.argument("project")
@confirm_option
@as_person
def delete_project(person: PersonClient, project: str, confirm: str | None) -> Result:
    """Delete a project. It can be restored for seven days."""
    return Result(person.delete_project(project_of(person, project), confirm=confirm), output.deletion)


@projects.command("restore")
@click.argument("project")
@org_option
@as_person
def restore_project(person: PersonClient, project: str, org: str | None) -> Result:
    """Bring back a deleted project, by its name or id."""
    org_id = org_of(person, org)
    restorable = [one for one in person.projects_of(org_id) if "restorable_until" in one]
    return Result(
        person.restore_project(org_id, _one_of(restorable, "deleted projects", "PROJECT", project)), output.fields
    )


@click.group()
def orgs() -> None:
    """List and delete your organisations."""


@orgs.command("ls")
@as_person
def list_organisations(person: PersonClient) -> Result:
    """List your organisations."""
    return listing("organisations", person.me()["organisations"], "id", "name", "plan", "role")


@orgs.command("rm")
@click.argument("org")
@confirm_option
@as_person
def delete_organisation(person: PersonClient, org: str, confirm: str | None) -> Result:
    """Delete an organisation for good, with its projects and logs."""
    return Result(person.delete_organisation(org_of(person, org), confirm=confirm), output.deletion)


@click.command()
@org_option
@as_person
def usage(person: PersonClient, org: str | None) -> Result:
    """Show an organisation's use of its plan."""
    return Result(person.usage(org_of(person, org)), show_usage)


def show_usage(used: dict[str, Any]) -> None:
    limits = used["allowance"]
    measures = {"projects": "projects", "members": "members", "traces_this_month": "traces_per_month"}
    output.fields(
        {"plan": used["plan"]}
        | {
            name: f"{used[name]:,}" + (f" of {limits[limit]:,}" if limit in limits else "")
            for name, limit in measures.items()
        }
    )


@click.group()
def members() -> None:
    """Invite people to a project, and change their roles."""


@members.command("ls")
@project_option
@as_person
def list_members(person: PersonClient, project: str | None) -> Result:
    """List a project's members."""
    return listing(
        "members",
        person.members(project_of(person, project)),
        "email",
        "name",
        "role",
        "until",
        "two_factor",
        "last_used_at",
    )


@members.command("invite")
@click.argument("email")
@click.option("--role", type=ROLES, required=True)
@click.option("--queue", "queues", multiple=True, help="A queue to assign them to. Repeatable.")
@click.option("--org", help="Invite an owner or an auditor to this whole organisation, instead of to a project.")
@until_option
@project_option
@as_person
def invite(
    person: PersonClient,
    email: str,
    role: str,
    org: str | None,
    project: str | None,
    queues: list[str],
    until: str | None,
) -> Result:
    """Invite someone, and print the link."""
    if org and queues:
        raise click.UsageError("--queue belongs to a project, so it does not go with --org")
    if org:
        made = person.invite_to_organisation(org_of(person, org), email, role, until=until)
    else:
        made = person.invite(project_of(person, project), email, role, queues=queues, until=until)
    return Result(made, lambda _: output.say(made["invite_url"]))


@members.command("invitations")
@org_option
@as_person
def list_invitations(person: PersonClient, org: str | None) -> Result:
    """List an organisation's open invitations."""
    return listing("invitations", person.invitations(org_of(person, org)), "id", "email", "role", "expires_at")


@members.command("withdraw")
@click.argument("invitation_id")
@org_option
@as_person
def withdraw_invitation(person: PersonClient, invitation_id: str, org: str | None) -> Result:
    """Withdraw an invitation."""
    person.withdraw_invitation(org_of(person, org), invitation_id)
    return done("Withdrawn.")


@members.command("role")
@click.argument("email")
@click.argument("role", type=ROLES)
@until_option
@project_option
@as_person
def set_role(person: PersonClient, email: str, role: str, until: str | None, project: str | None) -> Result:
    """Change a member's role."""
    return Result(person.set_role(project_of(person, project), email, role, until=until), output.fields)


@members.command("rm")
@click.argument("email")
@project_option
@as_person
def remove_member(person: PersonClient, email: str, project: str | None) -> Result:
    """Remove a member."""
    person.remove_member(project_of(person, project), email)
    return done(f"Removed {email}.")


@click.group()
def keys() -> None:
    """Make and revoke a project's keys."""


@keys.command("ls")
@project_option
@as_person
def list_keys(person: PersonClient, project: str | None) -> Result:
    """List keys, without their secrets."""
    columns = ("id", "name", "scopes", "created_by_name", "last_used_at", "expires_at", "revoked_at")
    return listing("keys", person.keys(project_of(person, project)), *columns)


@keys.command("create")
@click.argument("name")
@click.option(
    "--scope", "scopes", multiple=True, required=True, help="read, write, ingest, erase or audit. Repeatable."
)
@click.option("--expires", "expires_at", metavar="TIME")
@project_option
@as_person
def create_key(person: PersonClient, name: str, project: str | None, **terms: Any) -> Result:
    """Make a key, and print its secret this once."""
    return Result(
        person.create_key(project_of(person, project), name, **terms), lambda key: output.say(key["secret_key"])
    )


@keys.command("revoke")
@click.argument("key_id")
@project_option
@as_person
def revoke_key(person: PersonClient, key_id: str, project: str | None) -> Result:
    """Revoke a key."""
    return Result(
        person.revoke_key(project_of(person, project), key_id), lambda key: output.say(f"Revoked {key['name']}.")
    )
