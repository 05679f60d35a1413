from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, done, listing, together
from tracedesk.cli.traces import time_options
from tracedesk.client import Client
from tracedesk.client.types import Record

against_option = click.option(
    "--against", metavar="NAME", help="Take people's labels from this score, such as human_review."
)
quality_options = together(
    click.argument("name"),
    against_option,
    click.option("--measure", type=click.Choice(["mean", "pass_rate", "share"])),
    click.option("--category", help="The one whose share is measured."),
    time_options,
)
calibration_options = together(
    click.argument("name"),
    against_option,
    click.option("--queue", help="Only the labels given in this queue."),
    click.option("--judge-version", help="Only this version's scores."),
    time_options,
)


@click.group()
def reports() -> None:
    """See how scores move, what they cost, and how far they can be trusted."""


@reports.command("trend")
@quality_options
@click.option("--interval", type=click.Choice(["hour", "day", "week", "month"]))
@click.option("--timezone", help="In which a day begins, such as Europe/Oslo.  [default: UTC]")
@calls_api
def show_trend(client: Client, name: str, **query: Any) -> Result:
    """A score over time, for the judge and for people."""
    return _by_series(client.reports.trend(name, **query), "at")


@reports.command("cost")
@quality_options
@click.option("--by", type=click.Choice(["model", "release"]), help="[default: model]")
@calls_api
def show_cost(client: Client, name: str, **query: Any) -> Result:
    """Cost against quality, with the frontier marked."""
    return _by_series(client.reports.cost_quality(name, **query), "group", "mean_cost", "frontier")


@reports.command("agreement")
@click.argument("queue")
@calls_api
def show_agreement(client: Client, queue: str) -> Result:
    """How far a queue's reviewers agree, and each one's record."""

    def show(report: Record) -> None:
        for score in report["scores"]:
            version = f", version {score['version']}" if "version" in score else ""
            output.say(f"{score['name']}{version}, on {score['items']:,} items")
            output.fields(_figures(score, "percent_agreement", "krippendorff_alpha"))
            output.say(score["meaning"])
            for pair in score["pairs"]:
                output.say(
                    f"  {pair['a']} and {pair['b']}, {pair['items']:,} items: kappa {_figure(pair, 'cohen_kappa')}"
                )
            print()
        columns = ("reviewer", "reviews", "per_day", "median_seconds", "skips", "agreement")
        listing("reviews", report["reviewers"], *columns).show(None)

    return Result(client.queues.agreement(queue), show)


@reports.command("calibration")
@calibration_options
@calls_api
def show_calibration(client: Client, name: str, **query: Any) -> Result:
    """The judge NAME against human labels."""

    def show(report: Record) -> None:
        rates = ("accuracy", "true_positive_rate", "true_negative_rate", "cohen_kappa")
        numbers = ("mean_absolute_error", "bias", "correlation") if "bias" in report else ()
        counts = {name: report[name] for name in ("items", "disagreeing", "unjudged", "tied", "incomparable")}
        output.fields(counts | _figures(report, *rates, *numbers))
        if confusion := report.get("confusion"):
            print()
            rows = ([label, *row] for label, row in zip(confusion["labels"], confusion["counts"], strict=True))
            output.table(["people \\ judge", *map(output.printable, confusion["labels"])], rows, "")
        parts = [(f"judge {one.get('judge_version', '(no version)')}", one) for one in report["by_judge_version"]]
        parts += [
            ("could see the judge" if one["could_see_judge"] else "could not see it", one)
            for one in report["by_visibility"]
        ]
        print()
        split = ([label, one["items"], *_figures(one, *rates, *numbers[:1]).values()] for label, one in parts)
        output.table(
            ["split", "items", *(name.replace("_", " ") for name in (*rates, *numbers[:1]))],
            split,
            "Nothing to compare. It takes a judge's score and a person's on one target; a key's needs --human.",
        )

    return Result(client.reports.calibration(name, **query), show)


@reports.command("disagreements")
@calibration_options
@click.option("--add-to", metavar="QUEUE", help="Queue them, instead of listing them.")
@calls_api
def list_disagreements(client: Client, name: str, add_to: str | None, **query: Any) -> Result:
    """The targets on which the judge NAME and people differ."""
    if add_to:
        added = client.queues.add_disagreements(add_to, name, **query)
        return Result(added, lambda _: output.say(f"Added {added['added']}; {added['existing']} already there."))
    columns = ("trace_id", "observation_id", "session_id", "judge", "human")
    return listing("disagreements", client.reports.disagreements(name, **query), *columns)


@reports.command("pass-rate")
@click.argument("queue")
@click.option("--judge", metavar="NAME", help="[default: the first score asked for that a judge has given]")
@against_option
@calls_api
def show_pass_rate(client: Client, queue: str, **query: Any) -> Result:
    """The true pass rate of the traces that a queue samples."""

    def show(report: Record) -> None:
        if "reason" in report:
            return output.say(f"No estimate: {report['reason']}.")
        output.say(f"Of the {report['judged']:,} traces that the sample speaks for, {report['summary']}.")
        sample = f"{report['labelled']:,} labelled, {report['undecided']:,} undecided, {report['skipped']:,} skipped"
        more = report["reviews_to_halve"]
        return output.say(f"{sample}; about {more:,} more would halve the interval." if more else f"{sample}.")

    return Result(client.queues.pass_rate(queue, **query), show)


@click.group()
def prices() -> None:
    """Price the calls that report no cost, in dollars for a million tokens."""


@prices.command("set")
@click.argument("model")
@click.option("--input", type=float, required=True)
@click.option("--output", type=float, required=True)
@click.option("--cached-input", type=float, help="[default: as input]")
@calls_api
def set_price(client: Client, model: str, **rates: Any) -> Result:
    """Set a model's price."""
    return Result(client.prices.put(model, **rates), output.fields)


@prices.command("ls")
@calls_api
def list_prices(client: Client) -> Result:
    """List prices, and the models in use that have none."""
    found = client.prices.list()
    rows = [*found["prices"], *({"model": model, "input": "no price"} for model in found["unpriced"])]
    return Result(found, listing("prices", rows, "model", "input", "cached_input", "output").show)


@prices.command("rm")
@click.argument("model")
@calls_api
def delete_price(client: Client, model: str) -> Result:
    """Delete a model's price."""
    client.prices.delete(model)
    return done(f"Deleted the price of {model}.")


def _by_series(report: Record, first: str, *last: str) -> Result:
    measure = report["measure"]
    rows = [
        {"mean_cost": "unknown"} | series | point | {measure: point.get("value")}
        for series in report["series"]
        for point in series["points"]
    ]
    return Result(report, listing("scores", rows, first, "source", "version", "count", measure, *last).show)


def _figures(report: Record, *names: str) -> dict[str, str]:
    return {name: _figure(report, name) for name in names}


def _figure(report: Record, name: str) -> str:
    if name not in report:
        return "undefined"
    interval = report.get(f"{name}_interval")
    return f"{report[name]:.3g}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")
