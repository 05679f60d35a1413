"""The `queues` commands that are about items."""

from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, done, key_values, limit_option, together
from tracedesk.cli.queues import queue_argument, queues
from tracedesk.cli.scores import number_or_boolean
from tracedesk.client import Client
from tracedesk.client.queue_types import Item, Next
from tracedesk.client.transport import given
from tracedesk.client.types import Answer

__all__ = ["queues"]

item_arguments = together(queue_argument, click.argument("item"))
annotator_option = click.option("--annotator", required=True, help="The name that holds the claim and signs the work.")
answer_options = together(
    click.option("--value", "values", multiple=True, callback=key_values, metavar="NAME=NUMBER", help="Repeatable."),
    click.option(
        "--string", "strings", multiple=True, metavar="NAME=TEXT", help="Repeatable, also for a multiple choice."
    ),
    click.option(
        "--comment", "comments", multiple=True, callback=key_values, metavar="NAME=TEXT", help="On one answer."
    ),
    click.option("--note"),
)
correction_options = together(
    click.option("--correction", help="What the output should have been."),
    click.option("--append-to-dataset", metavar="DATASET", help="Make a case of the input and the correction."),
)
verdict_option = click.option("--verdict", type=click.Choice(["pass", "fail"]), help="For the pass/fail form.")


@queues.command("items")
@queue_argument
@click.option("--status", type=click.Choice(["pending", "completed", "skipped"]))
@click.option("--disputed", is_flag=True, default=None, help="Only those that await a decision.")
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
@answer_options
@correction_options
@click.option("--human", "human_annotated", is_flag=True, help="A person gave these answers.")
@calls_api
def submit_review(client: Client, queue: str, item: str, **review: Any) -> Result:
    """Write an item's scores and complete it, in one step."""
    answers = _take_answers(review)
    return Result(client.queues.submit(queue, item, answers, **given(**review)), _show_item)


@queues.command("annotate")
@item_arguments
@annotator_option
@verdict_option
@click.option("--score", type=float, help="From 0 to 1. Alone, it passes from 0.5.")
@click.option("--label", help="Free text. It needs a verdict or a score beside it.")
@click.option("--notes")
@correction_options
@calls_api
def annotate_item(client: Client, queue: str, item: str, **form: Any) -> Result:
    """Answer the pass/fail form."""
    return Result(client.queues.annotate(queue, item, **given(**form)), _show_item)


@queues.command("resolve")
@item_arguments
@annotator_option
@answer_options
@verdict_option
@calls_api
def resolve_item(client: Client, queue: str, item: str, **decision: Any) -> Result:
    """Decide a disputed item, or finish one with the reviews that it has."""
    answers = _take_answers(decision)
    return Result(client.queues.resolve(queue, item, answers, **decision), _show_item)


@queues.command("claim")
@item_arguments
@annotator_option
@calls_api
def claim_item(client: Client, queue: str, item: str, annotator: str) -> Result:
    """Claim this item, in place of the one held."""
    return Result(client.queues.claim(queue, item, annotator=annotator), _show_item)


@queues.command("content")
@item_arguments
@calls_api
def show_content(client: Client, queue: str, item: str) -> Result:
    """Show what an item points at, and the questions to answer."""
    return Result(client.queues.content(queue, item), output.fields)


@queues.command("undo")
@item_arguments
@annotator_option
@calls_api
def undo_review(client: Client, queue: str, item: str, annotator: str) -> Result:
    """Take back this annotator's answer or skip."""
    return Result(client.queues.undo(queue, item, annotator=annotator), _show_item)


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


def _take_answers(options: dict[str, Any]) -> list[Answer]:
    values, comments = options.pop("values") or {}, options.pop("comments") or {}
    try:
        answers = {name: Answer(name=name, value=number_or_boolean(text)) for name, text in values.items()}
    except ValueError:
        raise click.UsageError("--value takes a number, true or false; use --string for anything else") from None
    strings: dict[str, list[str]] = {}
    for name, equals, text in (pair.partition("=") for pair in options.pop("strings")):
        if not equals or name in values:
            raise click.UsageError("--string takes NAME=TEXT, for a name that has no --value")
        strings.setdefault(name, []).append(text)
    for name, texts in strings.items():
        answers[name] = (
            Answer(name=name, string_values=texts) if texts[1:] else Answer(name=name, string_value=texts[0])
        )
    if not comments.keys() <= answers.keys():
        raise click.UsageError("--comment must name a score that is answered")
    for name, comment in comments.items():
        answers[name]["comment"] = comment
    return list(answers.values())


def _show_items(found: list[Item]) -> None:
    def target(item: Item) -> str:
        parts = ("run_id", "item_id") if "run_id" in item else ("trace_id", "observation_id", "session_id")
        return "/".join(str(item.get(part)) for part in parts if part in item)

    rows = (
        (i["seq"], i["id"], target(i), "disputed" if i.get("disputed") else i["status"],
         i.get("completed_by") or i.get("claimed_by"), i.get("skip_reason", "")[:60])
        for i in found
    )  # fmt: skip
    output.table(("seq", "item", "target", "status", "by", "reason"), rows, "No items.")


def _show_item(item: Item) -> None:
    _show_items([item])


def _show_next(reply: Next) -> None:
    if reply["item"]:
        _show_item(reply["item"])
    elif reply["pending"]:
        output.say(f"Nothing to claim: {reply['pending']} pending, held by others or waiting for them.")
    else:
        output.say("Nothing is pending.")
