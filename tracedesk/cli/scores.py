from typing import Any, BinaryIO

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, done, key_values, limit_option, listing, read_json, together
from tracedesk.cli.traces import time_options
from tracedesk.client import Client
from tracedesk.client.transport import given
from tracedesk.client.types import Config

target_options = together(
    click.option("--trace", "trace_id", help="A trace's id."),
    click.option("--observation", "observation_id", help="The id of one step of that trace."),
    click.option("--session", "session_id", help="A session's id."),
)


def number_or_boolean(text: str) -> float | bool:
    return {"true": True, "false": False}[text.lower()] if text.lower() in ("true", "false") else float(text)


@click.group("score-configs")
def score_configs() -> None:
    """Declare what each score means."""


@score_configs.command("push")
@click.argument("name")
@click.option("--file", type=click.File("rb"), required=True, help="The config, as JSON; - is standard input.")
@calls_api
def push_config(client: Client, name: str, file: BinaryIO) -> Result:
    """Create a score config, or give it a new version."""
    config = client.score_configs.put(name, read_json(file))
    return Result(config, lambda _: output.say(f"{name} is at version {config['version']}."))


@score_configs.command("ls")
@calls_api
def list_configs(client: Client) -> Result:
    """List score configs."""
    found = list(client.score_configs.list())
    rows = ((c["name"], c["version"], c["data_type"], _values(c), c.get("description", "")[:60]) for c in found)
    headings = ("name", "version", "type", "values", "description")
    return Result({"score_configs": found}, lambda _: output.table(headings, rows, "No score configs."))


@score_configs.command("show")
@click.argument("name")
@click.option("--version", type=int, help="An earlier version.")
@calls_api
def show_config(client: Client, name: str, version: int | None) -> Result:
    """Show one score config."""
    return Result(client.score_configs.get(name, version=version), output.fields)


@score_configs.command("history")
@click.argument("name")
@calls_api
def list_versions(client: Client, name: str) -> Result:
    """List a score config's versions, newest first."""
    columns = ("version", "updated_at", "data_type", "categories", "min", "max", "method", "scope", "description")
    return listing("versions", client.score_configs.versions(name), *columns)


@score_configs.command("rm")
@click.argument("name")
@calls_api
def delete_config(client: Client, name: str) -> Result:
    """Delete a score config. Its scores stay."""
    client.score_configs.delete(name)
    return done(f"Deleted {name}.")


@click.group()
def scores() -> None:
    """Write and read scores."""


@scores.command("add")
@target_options
@click.option("--name", required=True, help="The score's name.")
@click.option("--value", type=number_or_boolean, help="A number, true or false.")
@click.option("--string", "string_value", help="A category, or text.")
@click.option("--type", "data_type", type=click.Choice(["numeric", "boolean", "categorical", "text"]))
@click.option("--comment")
@click.option("--id", help="32 hex characters. Sending an id again replaces that score.")
@click.option("--verdict", type=click.Choice(["pass", "fail", "warning"]), help="Instead of the config's rule.")
@click.option("--judge-version", help="Which version of the judge gave it.")
@click.option("--metadata", multiple=True, callback=key_values, metavar="KEY=VALUE", help="Repeatable.")
@click.option("--human", "human_annotated", is_flag=True, help="A person gave it.")
@calls_api
def add_score(client: Client, **score: Any) -> Result:
    """Write a score, and print its id."""
    score_id = client.scores.add(**given(**score))
    return Result({"ids": [score_id]}, lambda _: output.say(score_id))


@scores.command("ls")
@target_options
@click.option("--name", help="With this name.")
@click.option("--author", help="By this account id.")
@click.option("--queue", help="Written while working this queue.")
@click.option("--human/--not-human", "human_annotated", default=None, help="Only those that people gave, or did not.")
@time_options
@limit_option(50)
@calls_api
def list_scores(client: Client, limit: int, **filters: Any) -> Result:
    """List scores, newest first."""
    found = list(client.scores.list(limit=limit, **filters))
    rows = (
        (s["id"], output.when(s["timestamp"]), s.get("trace_id") or s.get("session_id"), s["name"],
         s.get("value", s.get("string_value", "")[:40]), s.get("verdict"), s["source"], s["author"]["name"])
        for s in found
    )  # fmt: skip
    headings = ("id", "time", "target", "name", "value", "verdict", "source", "author")
    return Result({"scores": found}, lambda _: output.table(headings, rows, "No scores."))


@scores.command("rm")
@click.argument("score_id")
@calls_api
def delete_score(client: Client, score_id: str) -> Result:
    """Delete a score."""
    client.scores.delete(score_id)
    return done(f"Deleted {score_id}.")


def _values(config: Config) -> str:
    if "min" in config or "max" in config:
        return f"{config.get('min', '…')} to {config.get('max', '…')}"
    return ", ".join(config.get("categories", []))
