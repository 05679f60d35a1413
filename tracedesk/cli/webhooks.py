import functools
from collections.abc import Callable
from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.access import org_of, project_of, project_option
from tracedesk.cli.calling import Result, done, limit_option, listing
from tracedesk.cli.signing_in import as_person
from tracedesk.client import PersonClient
from tracedesk.client.audit import Webhooks

id_argument = click.argument("webhook_id")
actions_option = click.option("--action", "actions", multiple=True, help="An audit action, or a noun. Repeatable.")


def on_a_log(command: Callable[..., Result]) -> Callable[..., None]:
    @click.option("--org", help="On this organisation's own log, instead of a project's.")
    @project_option
    @as_person
    @functools.wraps(command)
    def run(person: PersonClient, org: str | None, project: str | None, **options: Any) -> Result:
        if org:
            return command(person.webhooks("orgs", org_of(person, org)), **options)
        return command(person.webhooks("projects", project_of(person, project)), **options)

    return run


@click.group()
def webhooks() -> None:
    """Send audit entries to other systems. It needs an owner's `login`."""


@webhooks.command("add")
@click.argument("address")
@actions_option
@on_a_log
def add_webhook(hooks: Webhooks, address: str, actions: tuple[str, ...]) -> Result:
    """Add a webhook, and print its secret this once. With no --action it gets every entry."""
    return Result(hooks.create(address, actions), output.fields)


@webhooks.command("ls")
@on_a_log
def list_webhooks(hooks: Webhooks) -> Result:
    """List webhooks."""
    return listing("webhooks", hooks.list(), "id", "url", "actions", "enabled", "failures")


@webhooks.command("edit")
@id_argument
@click.option("--address")
@actions_option
@click.option("--on/--off", "enabled", default=None)
@on_a_log
def edit_webhook(
    hooks: Webhooks, webhook_id: str, address: str | None, actions: tuple[str, ...], enabled: bool | None
) -> Result:
    """Change only what is given."""
    return Result(hooks.update(webhook_id, url=address, actions=actions or None, enabled=enabled), output.fields)


@webhooks.command("test")
@id_argument
@on_a_log
def send_test(hooks: Webhooks, webhook_id: str) -> Result:
    """Send a test message now."""
    return Result(hooks.test(webhook_id), output.fields)


@webhooks.command("deliveries")
@id_argument
@limit_option(50)
@on_a_log
def list_deliveries(hooks: Webhooks, webhook_id: str, limit: int) -> Result:
    """List what was sent or is owed, newest first."""
    columns = ("id", "created_at", "action", "status", "attempts", "response_status", "error")
    return listing("deliveries", hooks.deliveries(webhook_id, limit=limit), *columns)


@webhooks.command("retry")
@id_argument
@click.argument("delivery_id")
@on_a_log
def retry_delivery(hooks: Webhooks, webhook_id: str, delivery_id: str) -> Result:
    """Send a message again."""
    return Result(hooks.retry(webhook_id, delivery_id), output.fields)


@webhooks.command("rm")
@id_argument
@on_a_log
def delete_webhook(hooks: Webhooks, webhook_id: str) -> Result:
    """Delete a webhook."""
    hooks.delete(webhook_id)
    return done(f"Deleted {webhook_id}.")
