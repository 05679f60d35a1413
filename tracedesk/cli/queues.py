"""The `queues` commands that are about queues and filling them."""

from pathlib import Path
from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, confirm_option, file_options, listing, saved, together
from tracedesk.cli.signing_in import as_person
from tracedesk.cli.traces import chosen_filters, filter_options, time_options
from tracedesk.client import Client, PersonClient
from tracedesk.client.queue_types import Filled, Queue, Target
from tracedesk.client.transport import given

queue_argument = click.argument("queue")
setting_options = together(
    click.option("--config", "score_configs", multiple=True, help="A score to ask for; tone@2 pins it. Repeatable."),
    click.option("--optional", multiple=True, help="One of them that may be left out. Repeatable."),
    click.option("--form", type=click.Choice(["scores", "pass_fail"])),
    click.option("--target-type", type=click.Choice(["trace", "thread", "experiment_item"])),
    click.option("--mode", type=click.Choice(["shared", "independent"]), help="Whether other scores prefill the form."),
    click.option("--description"),
    click.option("--instructions", help="Markdown, shown with every item."),
    click.option("--reservation-minutes", type=int, help="How long a claim lasts."),
    click.option("--reviewers-per-item", type=int, help="From 1 to 10."),
    click.option("--adjudicate/--no-adjudicate", default=None, help="An editor decides when reviewers differ."),
    click.option("--tolerance", type=float, help="By how much numbers may differ without a dispute."),
    click.option("--assignee", "assignees", multiple=True, help="An account's id. Repeatable."),
    click.option("--filter", multiple=True, metavar="NAME=VALUE", help="Such as verdict=fail, or none. Repeatable."),
    click.option("--auto-fill", type=float, metavar="SHARE", help="Keep adding this share of new matches; 0 stops it."),
    click.option("--max-pending", type=int, help="With --auto-fill: add nothing while this many are pending."),
    click.option("--dataset", help="To which any reviewer may append a correction; an empty name clears it."),
)
limit_option = click.option("--limit", type=int, help="At most this many matches, up to 1000.  [default: 100]")


@click.group()
def queues() -> None:
    """Declare, fill and work annotation queues."""


@queues.command("put")
@queue_argument
@setting_options
@calls_api
def put_queue(client: Client, queue: str, **settings: Any) -> Result:
    """Create a queue, or replace its description and scores."""
    return Result(client.queues.put(queue, **_chosen(settings)), _show_queue)


@queues.command("edit")
@queue_argument
@click.option("--name", help="A new name.")
@setting_options
@calls_api
def edit_queue(client: Client, queue: str, **settings: Any) -> Result:
    """Change only the settings given."""
    return Result(client.queues.update(queue, **_chosen(settings)), _show_queue)


@queues.command("ls")
@calls_api
def list_queues(client: Client) -> Result:
    """List queues with their progress."""
    return Result({"queues": list(client.queues.list())}, lambda reply: _show_queues(reply["queues"]))


@queues.command("show")
@queue_argument
@click.argument("item", required=False)
@calls_api
def show_queue(client: Client, queue: str, item: str | None) -> Result:
    """Show a queue, or one of its items."""
    return Result(client.queues.get(queue) if item is None else client.queues.item(queue, item), output.fields)


@queues.command("rm")
@queue_argument
@confirm_option
@calls_api
def delete_queue(client: Client, queue: str, confirm: str | None) -> Result:
    """Delete a queue and its items. Scores stay."""
    return Result(client.queues.delete(queue, confirm=confirm), output.deletion)


@queues.command("archive")
@queue_argument
@calls_api
def archive_queue(client: Client, queue: str) -> Result:
    """Stop a queue from taking new items and new claims."""
    return Result(client.queues.archive(queue), _show_queue)


@queues.command("unarchive")
@queue_argument
@calls_api
def unarchive_queue(client: Client, queue: str) -> Result:
    """Let an archived queue carry on."""
    return Result(client.queues.unarchive(queue), _show_queue)


@queues.command("populate")
@queue_argument
@calls_api
def populate_queue(client: Client, queue: str) -> Result:
    """Add the newest 500 matches of the stored filter that it does not hold yet."""
    return Result(client.queues.populate(queue), lambda reply: _show_filled(reply, "Run it again for the rest."))


@queues.command("add")
@queue_argument
@click.option("--trace", "trace_ids", multiple=True, help="A trace's id. Repeatable.")
@click.option("--observation", help="The id of one step of that trace.")
@click.option("--thread", "threads", multiple=True, help="A session's id. Repeatable.")
@click.option("--case", "cases", multiple=True, metavar="RUN/ITEM", help="The ids of a run and a case. Repeatable.")
@click.option("--from-traces", is_flag=True, help="Add what the filters below match.")
@limit_option
@click.option("--order", type=click.Choice(["newest", "random"]), help="Which matches to take.  [default: newest]")
@filter_options
@calls_api
def add_items(client: Client, queue: str, observation: str | None, from_traces: bool, **options: Any) -> Result:
    """Add targets: by id, or all that a filter matches."""
    targets = [Target(trace_id=id) for id in options.pop("trace_ids")]
    if observation is not None:
        if len(targets) != 1:
            raise click.UsageError("--observation goes with exactly one --trace")
        targets[0]["observation_id"] = observation
    targets += [Target(session_id=id) for id in options.pop("threads")]
    targets += [
        Target(run_id=run, item_id=case) for run, _, case in (one.partition("/") for one in options.pop("cases"))
    ]
    selection = chosen_filters(**options)
    if from_traces and not targets:
        return Result(client.queues.add_from_traces(queue, **selection), _show_filled)
    if from_traces or selection or not targets:
        raise click.UsageError("give either --trace, --thread or --case, or else --from-traces with filters")
    added = client.queues.add(queue, targets)
    return Result(added, lambda _: output.say(f"Added {added['added']}; {added['existing']} already there."))


@queues.command("add-scored")
@queue_argument
@click.argument("name")
@click.option("--verdict", type=click.Choice(["pass", "fail", "warning"]))
@click.option("--min", type=float, help="With at least this value.")
@click.option("--max", type=float, help="With at most this value.")
@click.option("--version", "config_version", type=int, help="Given under this version of the config.")
@click.option("--human/--not-human", "human_annotated", default=None, help="Only those that people gave, or did not.")
@click.option("--run", "run_id", help="On the traces of this run.")
@time_options
@limit_option
@calls_api
def add_scored(client: Client, queue: str, name: str, **selection: Any) -> Result:
    """Add the targets of the scores named NAME, such as a judge's failures."""
    return Result(client.queues.add_from_scores(queue, name, **selection), _show_filled)


@queues.command("export")
@queue_argument
@file_options
@calls_api
def export_reviews(client: Client, queue: str, format: str | None, path: Path | None) -> Result:
    """Save the reviews, a row each, with their targets' input and output."""
    return saved(lambda format: client.queues.export(queue, format), format, path)


@queues.command("to-dataset")
@queue_argument
@click.argument("dataset")
@click.option("--verdict", type=click.Choice(["pass", "fail"]), help="Only the items that passed, or failed.")
@calls_api
def export_to_dataset(client: Client, queue: str, dataset: str, **options: Any) -> Result:
    """Make a case of each completed item."""
    reply = client.queues.export_to_dataset(queue, dataset, **options)
    return Result(reply, lambda _: output.say(f"{reply['items']:,} taken; {reply['changed']:,} new or reworded."))


@queues.command("mine")
@click.option("--daily-mail/--no-daily-mail", default=None, help="Also get this each morning, or stop that.")
@click.option("--timezone", default="UTC", help="Whose morning, such as Europe/Oslo.")
@as_person
def list_my_queues(person: PersonClient, daily_mail: bool | None, timezone: str) -> Result:
    """List what is waiting for you. It needs `login`."""
    if daily_mail is not None:
        person.set_daily_mail(daily_mail, timezone)
    return listing("queues", person.my_queues(), "name", "project_name", "waiting", "to_decide")


def _chosen(settings: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: value for name, value in given(**settings).items() if value != ()}
    max_pending = chosen.pop("max_pending", None)
    if "auto_fill" in chosen:
        rate = chosen["auto_fill"]
        chosen["auto_fill"] = given(sample_rate=rate, max_pending=max_pending) if rate else None
    elif max_pending is not None:
        raise click.UsageError("--max-pending goes with --auto-fill")
    if "filter" in chosen:
        chosen["filter"] = None if chosen["filter"] == ("none",) else _stored_filter(chosen["filter"])
    if chosen.get("dataset") == "":
        chosen["dataset"] = None
    return chosen


def _stored_filter(pairs: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise click.UsageError("--filter takes NAME=VALUE")
        values.setdefault(name, []).append(value)
    return {name: several if several[1:] else several[0] for name, several in values.items()}


def _show_queue(queue: Queue) -> None:
    _show_queues([queue])


def _show_queues(found: list[Queue]) -> None:
    rows = (
        (q["name"] + (" (archived)" if "archived_at" in q else ""), ", ".join(q["score_configs"]) or "pass/fail",
         *q["counts"].values(), q["reserved"], q.get("description", "")[:70])
        for q in found
    )  # fmt: skip
    output.table(("name", "scores", "pending", "completed", "skipped", "reserved", "description"), rows, "No queues.")


def _show_filled(reply: Filled, if_capped: str = "More matched than --limit takes.") -> None:
    rest = f" {if_capped}" if reply["capped"] else ""
    output.say(f"{reply['matched']} matched. Added {reply['added']}; {reply['existing']} already there.{rest}")
