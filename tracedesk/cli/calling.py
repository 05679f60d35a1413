"""What the commands that call a server have in common."""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import click

from tracedesk.cli import output
from tracedesk.cli.output import printable
from tracedesk.client import ApiError, Client, TracedeskError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Result:
    """The server's reply, which is what `--json` prints, and how to show it to a person."""

    reply: Any
    show: Callable[[Any], None]


def done(message: str) -> Result:
    return Result({"ok": True}, lambda _: output.say(message))


def listing(plural: str, records: Iterable[Mapping[str, Any]], *columns: str) -> Result:
    """For records whose fields need no more than a column each."""
    found = list(records)
    rows = ([output.cell(column, record.get(column)) for column in columns] for record in found)
    headings = [column.removesuffix("_at").replace("_", " ") for column in columns]
    return Result({plural: found}, lambda _: output.table(headings, rows, f"No {plural}."))


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
url_option = click.option("--url", help="The server's address.  [default: $TRACEDESK_URL, else http://127.0.0.1:4318]")
confirm_option = click.option("--confirm", help="What the dry run asks for. Without it nothing is deleted.")


def limit_option(default: int | None) -> Decorator:
    return click.option(
        "--limit", type=click.IntRange(min=1), default=default, show_default=True, help="At most this many."
    )


def report(call: Callable[[], Result], as_json: bool) -> None:
    try:
        result = call()
    except TracedeskError as error:
        if as_json and isinstance(error, ApiError):
            print(json.dumps(error.body))
        sys.exit(f"Error: {printable(str(error))}")
    if as_json:
        print(json.dumps(result.reply))
    else:
        result.show(result.reply)


def calling(connect: Callable[..., object], credential: Decorator = lambda command: command) -> Decorator:
    """Gives a command a client as its first argument, and prints its result or the server's refusal.

    `connect` takes the `--url`, then the value of `credential`, an option named "credential", if there is one.
    """

    def decorate(command: Callable[..., Result]) -> Callable[..., None]:
        @json_option
        @url_option
        @credential
        @functools.wraps(command)
        def run(as_json: bool, url: str | None, **options: Any) -> None:
            secret = [options.pop("credential")] if "credential" in options else []
            report(lambda: command(connect(url, *secret), **options), as_json)

        return run

    return decorate


calls_api = calling(
    Client, click.option("--api-key", "credential", help="A project's secret key.  [default: $TRACEDESK_API_KEY]")
)


def key_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{printable(pair)} must be KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs) or None


def read_json(file: BinaryIO) -> Any:
    try:
        if str(file.name).lower().endswith((".jsonl", ".ndjson")):
            # As one array with the lines where they were, so that an error names the right one.
            lines = file.read().decode("utf-8-sig").rstrip().split("\n")
            return json.loads("[" + "\n".join(line + "," if line.strip() else "" for line in lines)[:-1] + "]")
        return json.loads(file.read())
    except (ValueError, RecursionError) as error:
        raise TracedeskError(f"{file.name} is not valid JSON: {error}") from None


file_options = together(
    click.option("--format", type=click.Choice(["jsonl", "csv"]), help="[default: by --output's ending, else jsonl]"),
    click.option(
        "--output", "-o", "path", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]"
    ),
)


def saved(fetch: Callable[[str], Iterable[bytes]], format: str | None, path: Path | None) -> Result:
    """The file appears only once it is whole. `fetch` takes the format."""
    if path is None and sys.stdout.isatty():
        raise click.UsageError("an export holds other people's text, so give --output, or pipe it")
    format = format or ("csv" if path and path.suffix.lower() == ".csv" else "jsonl")
    if path is None:
        sys.stdout.buffer.writelines(fetch(format))
        raise click.exceptions.Exit
    unfinished = path.with_name(f"{path.name}.part")
    try:
        with unfinished.open("wb") as file:
            file.writelines(fetch(format))
        unfinished.replace(path)
    except OSError as error:
        raise TracedeskError(f"cannot write {path}: {error.strerror}") from None
    finally:
        unfinished.unlink(missing_ok=True)
    return done(f"Wrote {path}.")
