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
