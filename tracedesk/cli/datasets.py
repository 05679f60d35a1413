from typing import Any, BinaryIO

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, confirm_option, listing, read_json
from tracedesk.client import ApiError, Client

name_argument = click.argument("name")
version_option = click.option("--version", type=int, help="The dataset's version.  [default: the latest]")


@click.group()
def datasets() -> None:
    """Keep versioned test cases."""


@datasets.command("ls")
@calls_api
def list_datasets(client: Client) -> Result:
    """List datasets."""
    return listing("datasets", client.datasets.list(), "name", "version", "item_count", "description")


@datasets.command("put")
@name_argument
@click.option("--description")
@calls_api
def put_dataset(client: Client, name: str, description: str | None) -> Result:
    """Create a dataset, or replace its description."""
    try:
        metadata = client.datasets.get(name).get("metadata")  # the call replaces this too
    except ApiError as refusal:
        if refusal.status != 404:
            raise
        metadata = None
    return Result(client.datasets.put(name, description=description, metadata=metadata), output.fields)


@datasets.command("push")
@name_argument
@click.option(
    "--file", type=click.File("rb"), required=True, help="A JSON array, or a .jsonl file; - is standard input."
)
@calls_api
def push_cases(client: Client, name: str, file: BinaryIO) -> Result:
    """Add cases, and reword those that give their `id`, as one new version."""
    return Result(client.datasets.put_cases(name, read_json(file)), _show_change)


@datasets.command("items")
@name_argument
@version_option
@calls_api
def list_cases(client: Client, name: str, version: int | None) -> Result:
    """List a dataset's cases."""
    return listing("items", client.datasets.cases(name, version=version), "id", "version", "input", "expected_output")


@datasets.command("remove")
@name_argument
@click.argument("item")
@calls_api
def remove_case(client: Client, name: str, item: str) -> Result:
    """Leave one case out of the next version."""
    return Result(client.datasets.remove_case(name, item), _show_change)


@datasets.command("rm")
@name_argument
@confirm_option
@calls_api
def delete_dataset(client: Client, name: str, confirm: str | None) -> Result:
    """Delete a dataset with its cases and runs. Traces stay."""
    return Result(client.datasets.delete(name, confirm=confirm), output.deletion)


@click.group()
def runs() -> None:
    """Start runs over a dataset, and read their results."""


@runs.command("ls")
@click.argument("dataset")
@calls_api
def list_runs(client: Client, dataset: str) -> Result:
    """List a dataset's runs, newest first."""
    return listing("runs", client.datasets.runs(dataset), "id", "name", "dataset_version", "status", "created_at")


@runs.command("start")
@click.argument("dataset")
@name_argument
@version_option
@calls_api
def start_run(client: Client, dataset: str, name: str, version: int | None) -> Result:
    """Start a run, and print its id."""
    return Result(client.datasets.start_run(dataset, name, version=version), lambda run: output.say(run["id"]))


@runs.command("finish")
@click.argument("run_id")
@click.option("--error", help="Mark it failed, for this reason.")
@calls_api
def finish_run(client: Client, run_id: str, error: str | None) -> Result:
    """Finish a run, and show its summary."""
    return Result(client.runs.finish(run_id, error=error), _show_run)


@runs.command("show")
@click.argument("run_id")
@calls_api
def show_run(client: Client, run_id: str) -> Result:
    """Show a run's summary."""
    return Result(client.runs.get(run_id), _show_run)


@runs.command("items")
@click.argument("run_id")
@calls_api
def list_run_items(client: Client, run_id: str) -> Result:
    """List each case with how many traces answered it, and the latest one's output."""
    items = list(client.runs.items(run_id))
    shown = (
        item | {"answers": len(item["traces"]), "output": item["traces"][-1].get("output") if item["traces"] else None}
        for item in items
    )
    return Result({"items": items}, listing("items", shown, "id", "input", "expected_output", "answers", "output").show)


def _show_change(change: dict[str, int]) -> None:
    output.say(f"Changed {change['changed']:,}; the dataset is at version {change['version']}.")


def _show_run(run: dict[str, Any]) -> None:
    summary = dict(run["summary"])
    scores = summary.pop("scores")
    output.fields({name: run.get(name) for name in ("name", "dataset", "dataset_version", "status", "error")} | summary)
    print()
    listing("scores", scores, "name", "human_annotated", "count", "mean", "pass_rate", "categories").show(None)
