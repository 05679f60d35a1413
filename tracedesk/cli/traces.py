import sys
from typing import Any, BinaryIO

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calls_api, confirm_option, key_values, limit_option, listing, together
from tracedesk.client import Client
from tracedesk.client.types import Trace

time_options = together(
    click.option("--from", "from_", metavar="TIME", help="From this time on, such as 2027-01-31T09:00:00Z."),
    click.option("--to", metavar="TIME", help="Before this time."),
)
filter_options = together(
    time_options,
    click.option("--error", is_flag=True, help="Only traces in which a step failed."),
    click.option("--ok", is_flag=True, help="Only traces in which none did."),
    click.option("--env", "environment", help="In this environment."),
    click.option("--name", help="With this trace name."),
    click.option("--user", "user_id", help="Of this end user."),
    click.option("--session", "session_id", help="In this session."),
    click.option("--release", help="Of this release."),
    click.option("--run", "run_id", help="Of this run."),
    click.option("--tag", multiple=True, help="With this tag. Repeatable."),
    click.option("--min-cost", type=float, help="Costing at least this."),
    click.option("--min-latency-ms", type=float, help="Taking at least this long."),
    click.option("--type", help="With a step of this type."),
    click.option("--model", help="With a call of this model."),
    click.option("--operation", help="With a step of this name."),
    click.option("--verdict", type=click.Choice(["pass", "fail", "warning"]), help="With a score of this verdict."),
    click.option("--score", multiple=True, help="With a score such as 'accuracy<0.5'. Repeatable."),
    click.option("--unscored", multiple=True, help="With no score of this name. Repeatable."),
    click.option("--metadata", multiple=True, callback=key_values, metavar="KEY=VALUE", help="Repeatable."),
    click.option("--search", "-q", "q", help="With these words in the input or the output."),
)


def chosen_filters(*, error: bool, ok: bool, **options: Any) -> dict[str, Any]:
    if error and ok:
        raise click.UsageError("--error and --ok exclude each other")
    options["status"] = "error" if error else "ok" if ok else None
    return {name: value for name, value in options.items() if value not in (None, ())}


@click.group()
def traces() -> None:
    """Read and delete traces."""


@traces.command("ls")
@filter_options
@limit_option(50)
@calls_api
def list_traces(client: Client, limit: int, **options: Any) -> Result:
    """List traces, newest first."""
    found = list(client.traces.list(limit=limit, **chosen_filters(**options)))
    rows = (
        (t["id"], output.when(t["timestamp"]), t["name"][:40], "error" if t["error_count"] else "ok",
         f"{t['latency_ms']:.0f} ms", t.get("preview", "")[:60])
        for t in found
    )  # fmt: skip
    headings = ("id", "time", "name", "status", "latency", "input")
    return Result({"traces": found}, lambda _: output.table(headings, rows, "No traces."))


@traces.command("show")
@click.argument("trace_id")
@calls_api
def show_trace(client: Client, trace_id: str) -> Result:
    """Show one trace and its steps."""
    return Result(client.traces.get(trace_id, content=True), _show_trace)


@traces.command("rm")
@click.argument("trace_id", required=False)
@click.option("--matching", is_flag=True, help="Every trace that the filters match, instead of one.")
@filter_options
@confirm_option
@calls_api
def delete_traces(client: Client, trace_id: str | None, matching: bool, confirm: str | None, **options: Any) -> Result:
    """Delete traces, with their scores and queue items."""
    filters = chosen_filters(**options)
    if matching and trace_id is None:
        return Result(client.traces.delete_matching(confirm=confirm, **filters), output.deletion)
    if trace_id is None or matching or filters:
        raise click.UsageError("give either a trace's id, or --matching with filters")
    return Result(client.traces.delete(trace_id, confirm=confirm), output.deletion)


@traces.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--queue", help="Also add them to this queue, in the file's order.")
@click.option(
    "--column", multiple=True, callback=key_values, metavar="FIELD=HEADING", help="Such as input='Ticket text'."
)
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2027.")
@click.option("--timezone", help="Of times that name none, such as Europe/Oslo.  [default: UTC]")
@click.option("--encoding", help="Of a text file that is not Unicode, such as windows-1252.")
@click.option("--sheet", help="Which sheet of a workbook.")
@calls_api
def import_traces(client: Client, file: BinaryIO, **options: Any) -> Result:
    """Import a CSV, Excel or JSON Lines file, with a conversation in each row."""

    def show_progress(done: int, total: int) -> None:
        print(f"{done:,} of {total:,} rows", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)

    reply = client.traces.import_file(file, on_progress=show_progress, **options)
    queued = f" Queued {reply['queued']:,}." if "queued" in reply else ""
    return Result(
        reply, lambda _: output.say(f"Imported {reply['imported']:,}; {reply['existing']:,} already there.{queued}")
    )


@click.group()
def threads() -> None:
    """Read threads: the traces that share a session id."""


@threads.command("ls")
@click.option("--user", "user_id", help="Of this end user.")
@limit_option(50)
@calls_api
def list_threads(client: Client, **query: Any) -> Result:
    """List threads, most recently active first."""
    return listing("sessions", client.threads.list(**query), "id", "last_seen", "trace_count", "user_id", "preview")


@threads.command("show")
@click.argument("session_id")
@calls_api
def show_thread(client: Client, session_id: str) -> Result:
    """Show a thread's turns, oldest first."""
    thread = client.threads.get(session_id)
    return Result(thread, listing("traces", thread["traces"], "id", "preview", "output").show)


def _show_trace(trace: Trace) -> None:
    output.fields({name: value for name, value in trace.items() if name not in ("observations", "preview")})
    print()
    rows = (
        (o["id"], o["type"], "  " * min(o["depth"], 20) + o["name"][:80], o.get("model"), o.get("input_tokens"),
         o.get("output_tokens"), o.get("status_message", "failed")[:80] if o["level"] == "ERROR" else None)
        for o in trace["observations"]
    )  # fmt: skip
    output.table(("step", "type", "name", "model", "in", "out", "error"), rows, "No steps.")
