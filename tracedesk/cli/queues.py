from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, confirm_option, done, key_values, limit_option, together
from tracedesk.cli.scores import number_or_boolean
from tracedesk.cli.traces import chosen_filters, filter_options
from tracedesk.client import Client
from tracedesk.client.transport import given
from tracedesk.client.types import Answer, Filled, Item, Next, Queue, Target

queue_argument = click.argument("queue")
item_arguments = together(queue_argument, click.argument("item"))
annotator_option = click.option("--annotator", required=True, help="The name that holds the claim and signs the work.")
setting_options = together(
    click.option("--description"),
    click.option("--instructions", help="Markdown, shown with every item."),
    click.option("--reservation-minutes", type=int, help="How long a claim lasts."),
    click.option("--assignee", "assignees", multiple=True, help="An account's id. Repeatable."),
)
_CONFIG_HELP = "A score that reviewers must give. Repeatable."


@click.group()
def queues() -> None:
    """Declare, fill and work annotation queues."""


@queues.command("put")
@queue_argument
@click.option("--config", "score_configs", multiple=True, required=True, help=_CONFIG_HELP)
@setting_options
@calls_api
def put_queue(client: Client, queue: str, **settings: Any) -> Result:
    """Create a queue, or replace its description and scores."""
    return Result(client.queues.put(queue, **_chosen(settings)), lambda reply: _show_queues([reply]))


@queues.command("edit")
@queue_argument
@click.option("--name", help="A new name.")
@click.option("--config", "score_configs", multiple=True, help=_CONFIG_HELP)
@setting_options
@calls_api
def edit_queue(client: Client, queue: str, **settings: Any) -> Result:
    """Change only the settings given."""
    return Result(client.queues.update(queue, **_chosen(settings)), lambda reply: _show_queues([reply]))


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


@queues.command("add")
@queue_argument
@click.option("--trace", "trace_ids", multiple=True, help="A trace's id. Repeatable.")
@click.option("--observation", help="The id of one step of that trace.")
@click.option("--from-traces", is_flag=True, help="Add what the filters below match.")
@click.option("--limit", type=int, help="At most this many matches, up to 1000.  [default: 100]")
@click.option("--order", type=click.Choice(["newest", "random"]), help="Which matches to take.  [default: newest]")
@filter_options
@calls_api
def add_items(
    client: Client, queue: str, trace_ids: tuple[str, ...], observation: str | None, from_traces: bool, **options: Any
) -> Result:
    """Add traces: by id, or all that a filter matches."""
    selection = chosen_filters(**options)
    if from_traces and not trace_ids and observation is None:
        return Result(client.queues.add_from_traces(queue, **selection), _show_filled)
    if from_traces or selection or not trace_ids:
        raise click.UsageError("give either --trace, or --from-traces with filters")
    if observation is not None and len(trace_ids) > 1:
        raise click.UsageError("--observation goes with exactly one --trace")
    targets = [Target(trace_id=trace_id) for trace_id in trace_ids]
    if observation is not None:
        targets[0]["observation_id"] = observation
    added = client.queues.add(queue, targets)
    return Result(added, lambda _: output.say(f"Added {added['added']}; {added['existing']} already there."))


@queues.command("items")
@queue_argument
@click.option("--status", type=click.Choice(["pending", "completed", "skipped"]))
@click.option("--annotator", help="Finished or held under this name.")
@click.option("--account", help="Finished or held by this account id.")
@limit_option(None)
@calls_api
def list_items(client: Client, queue: str, **query: Any) -> Result:
    """List a queue's items, oldest first."""
    return Result({"items": list(client.queues.items(queue, **query))}, lambda reply: _show_items(reply["items"]))


@queues.command("reviews")
@item_arguments
@calls_api
def list_reviews(client: Client, queue: str, item: str) -> Result:
    """List an item's reviews, with their answers and notes."""
    found = client.queues.reviews(queue, item)
    rows = (
        (output.when(r["created_at"]), r["reviewer"], "superseded" if "superseded_at" in r else r["outcome"],
         ", ".join(f"{a['name']}={a.get('value', a.get('string_value'))}" for a in r["answers"]), r.get("note"))
        for r in found
    )  # fmt: skip
    headings = ("time", "reviewer", "outcome", "answers", "note")
    return Result({"reviews": found}, lambda _: output.table(headings, rows, "No reviews."))


@queues.command("next")
@queue_argument
@annotator_option
@calls_api
def next_item(client: Client, queue: str, annotator: str) -> Result:
    """Claim the next item."""
    return Result(client.queues.next(queue, annotator=annotator), _show_next)


@queues.command("complete")
@item_arguments
@annotator_option
@calls_api
def complete_item(client: Client, queue: str, item: str, annotator: str) -> Result:
    """Mark an item done, once its scores are stored."""
    return Result(client.queues.complete(queue, item, annotator=annotator), _show_item)


@queues.command("submit")
@item_arguments
@annotator_option
@click.option("--value", "values", multiple=True, callback=key_values, metavar="NAME=NUMBER", help="Repeatable.")
@click.option("--string", "strings", multiple=True, callback=key_values, metavar="NAME=TEXT", help="Repeatable.")
@click.option("--note")
@click.option("--correction", help="What the output should have been.")
@click.option("--human", "human_annotated", is_flag=True, help="A person gave these answers.")
@calls_api
def submit_review(
    client: Client, queue: str, item: str, values: dict[str, str] | None, strings: dict[str, str] | None, **review: Any
) -> Result:
    """Write an item's scores and complete it, in one step."""
    try:
        answers = [Answer(name=name, value=number_or_boolean(text)) for name, text in (values or {}).items()]
    except ValueError:
        raise click.UsageError("--value takes a number, true or false; use --string for anything else") from None
    answers += [Answer(name=name, string_value=text) for name, text in (strings or {}).items()]
    return Result(client.queues.submit(queue, item, answers, **review), _show_item)


@queues.command("skip")
@item_arguments
@annotator_option
@click.option("--reason")
@calls_api
def skip_item(client: Client, queue: str, item: str, annotator: str, reason: str | None) -> Result:
    """Mark an item skipped."""
    return Result(client.queues.skip(queue, item, annotator=annotator, reason=reason), _show_item)


@queues.command("reopen")
@item_arguments
@annotator_option
@calls_api
def reopen_item(client: Client, queue: str, item: str, annotator: str) -> Result:
    """Put an item back to pending."""
    return Result(client.queues.reopen(queue, item, annotator=annotator), _show_item)


@queues.command("release")
@item_arguments
@annotator_option
@click.option("--later", is_flag=True, help="Offer the item to this annotator last.")
@calls_api
def release_item(client: Client, queue: str, item: str, annotator: str, later: bool) -> Result:
    """Give up the claim on an item."""
    return Result(client.queues.release(queue, item, annotator=annotator, later=later), _show_item)


@queues.command("remove")
@item_arguments
@calls_api
def remove_item(client: Client, queue: str, item: str) -> Result:
    """Take one item out of a queue. Its scores stay."""
    client.queues.remove(queue, item)
    return done(f"Removed {item}.")


def _chosen(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given(**settings).items() if value != ()}


def _show_queues(found: list[Queue]) -> None:
    rows = (
        (q["name"], ", ".join(q["score_configs"]), *q["counts"].values(), q.get("description", "")[:70]) for q in found
    )
    output.table(("name", "scores", "pending", "completed", "skipped", "description"), rows, "No queues.")


def _show_items(found: list[Item]) -> None:
    rows = (
        (i["seq"], i["id"], "/".join(filter(None, (i.get("trace_id"), i.get("observation_id")))), i["status"],
         i.get("completed_by") or i.get("claimed_by"), i.get("skip_reason", "")[:60])
        for i in found
    )  # fmt: skip
    output.table(("seq", "item", "trace", "status", "by", "reason"), rows, "No items.")


def _show_item(item: Item) -> None:
    _show_items([item])


def _show_next(reply: Next) -> None:
    if reply["item"]:
        _show_item(reply["item"])
    elif reply["pending"]:
        output.say(f"Nothing to claim: {reply['pending']} pending, held by others.")
    else:
        output.say("Nothing is pending.")


def _show_filled(reply: Filled) -> None:
    rest = " More matched than --limit takes." if reply["capped"] else ""
    output.say(f"{reply['matched']} matched. Added {reply['added']}; {reply['existing']} already there.{rest}")
