from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, confirm_option
from tracedesk.client import Client


@click.command("erase-user")
@click.argument("user_id")
@confirm_option
@calls_api
def erase_user(client: Client, user_id: str, confirm: str | None) -> Result:
    """Erase one end user's traces and threads, and whatever was made from them."""
    return Result(client.project.erase_user(user_id, confirm=confirm), output.deletion)


@click.command()
@click.option("--days", type=int, help="Keep traces and scores this long.")
@click.option("--off", is_flag=True, help="Keep them for ever.")
@confirm_option
@calls_api
def retention(client: Client, days: int | None, off: bool, confirm: str | None) -> Result:
    """Show or set how long the project keeps its traces."""
    if off and days is not None:
        raise click.UsageError("--days and --off exclude each other")
    is_change = off or days is not None
    return Result(client.project.set_retention(days, confirm=confirm) if is_change else client.project.get(), _show)


def _show(project: dict[str, Any]) -> None:
    if "dry_run" in project:
        output.deletion(project)
    if not project.get("dry_run"):
        days = project.get("retention_days")
        output.say(f"{project['name']} keeps its traces for {f'{days:,} days' if days else 'ever'}.")
