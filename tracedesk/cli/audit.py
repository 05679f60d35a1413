import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tracedesk.cli import output
from tracedesk.cli.access import org_of, project_of, project_option
from tracedesk.cli.calling import Result, calling, file_options, json_option, limit_option, listing, saved, together
from tracedesk.cli.signing_in import as_person, signed_in
from tracedesk.cli.traces import time_options
from tracedesk.client import ApiError, Client, PersonClient, TracedeskError
from tracedesk.client.audit import AuditLog

FOLLOW_EVERY_SECONDS = 2

_File = click.Path(exists=True, dir_okay=False, path_type=Path)


def _log(url: str | None, org: str | None) -> AuditLog:
    if org is None:
        return Client(url).audit
    person = signed_in(url)
    return person.organisation_log(org_of(person, org))


reads_log: Callable[..., Any] = calling(
    _log,
    click.option(
        "--org", "credential", help="Read this organisation's own log, after `login`, not the key's project's."
    ),
)
entry_filters = together(
    click.option("--action", help="Such as annotation_item.completed, or just annotation_item."),
    click.option("--actor", help="An id, an email address or a key's name."),
    click.option("--target", help="An id or a name."),
    click.option("--about", metavar="ID", help="The history of one queue, item, person or key."),
)


@click.group()
def audit() -> None:
    """Read, export and verify the audit log. All but `verify` need a key with the `audit` scope."""


@audit.command("ls")
@entry_filters
@time_options
@limit_option(50)
@reads_log
def list_entries(log: AuditLog, **query: Any) -> Result:
    """List entries, newest first."""
    found = list(log.entries(**query))
    rows = ((e["seq"], output.when(e["at"]), e["actor"]["label"], e["action"], e["target"]["label"]) for e in found)
    return Result(
        {"entries": found}, lambda _: output.table(("seq", "time", "actor", "action", "target"), rows, "No entries.")
    )


@audit.command("follow")
@click.option("--after", type=click.IntRange(min=0), default=0, help="The last seq that you have.")
@entry_filters
@reads_log
def follow_entries(log: AuditLog, after: int, **filters: Any) -> Result:
    """Print each entry as a line of JSON, oldest first, and wait for more."""
    has_connected = False
    while True:
        try:
            for entry in log.entries(after=after, **filters):
                print(json.dumps(entry), flush=True)
                after = entry["seq"]
            has_connected = True
        except TracedeskError as error:
            if not has_connected or (isinstance(error, ApiError) and error.status < 429):
                raise
        time.sleep(FOLLOW_EVERY_SECONDS)


@audit.command("export")
@file_options
@time_options
@reads_log
def export_log(log: AuditLog, format: str | None, path: Path | None, **period: Any) -> Result:
    """Save the log. As JSON Lines it can be verified."""
    return saved(lambda format: log.export(format=format, **period), format, path)


@audit.command("checkpoint")
@reads_log
def show_checkpoint(log: AuditLog) -> Result:
    """Print a signed statement of where the log ends now."""
    return Result(log.checkpoint(), lambda reply: print(json.dumps(reply)))


@audit.command("keys")
@reads_log
def list_keys(log: AuditLog) -> Result:
    """List the public keys that sign checkpoints."""
    return listing("public_keys", log.public_keys(), "public_key", "fingerprint", "current", "first_used_at")


@audit.command("check")
@reads_log
def check_stored(log: AuditLog) -> Result:
    """Have the server check the log as it is stored."""
    reply = log.verify()
    if not reply["intact"]:
        raise TracedeskError(f"the log has been altered at {reply['problem']}")
    return Result(reply, lambda _: output.say(f"Intact: {reply['entries']:,} entries."))


@audit.command("access")
@file_options
@project_option
@as_person
def export_access(person: PersonClient, project: str | None, format: str | None, path: Path | None) -> Result:
    """Save who holds which role and which keys exist, with last use. It needs `login`."""
    return saved(lambda format: person.access_review(project_of(person, project), format), format, path)


@audit.command("verify")
@click.argument("file", type=_File)
@click.option("--public-key", "keys", multiple=True, help="A key that you trust, or a file that holds it. Repeatable.")
@click.option("--checkpoint", "earlier_file", type=_File, help="An earlier checkpoint, or an earlier export.")
@json_option
def verify_file(file: Path, keys: tuple[str, ...], earlier_file: Path | None, as_json: bool) -> None:
    """Check an exported log, with no server. Exits with 1 if it was altered."""
    from tracedesk.audit import chain, offline

    earlier = offline.checkpoint_in(earlier_file) if earlier_file else None
    if earlier_file and earlier is None:
        raise click.BadParameter("that file holds no checkpoint", param_hint="--checkpoint")
    try:
        checkpoint = offline.verify_export(file, [_public_key(key) for key in keys], earlier)
    except chain.Broken as broken:
        if as_json:
            print(json.dumps({"intact": False, "seq": broken.seq, "problem": str(broken)}))
        sys.exit(output.printable(f"FAILED: {broken}"))
    fingerprint, first, last = chain.fingerprint(checkpoint["public_key"]), checkpoint["first_seq"], checkpoint["seq"]
    if as_json:
        print(
            json.dumps({"intact": True, "checkpoint": checkpoint, "fingerprint": fingerprint, "key_given": bool(keys)})
        )
        return
    extent = f"{last - first + 1:,} entries, seq {first} to {last}" if last >= first else "no entries"
    output.say(f"OK: {extent}, of the log {checkpoint.get('log_id')}, signed at {checkpoint.get('at')}.")
    source = "which you gave" if keys else "which was taken from the file; give --public-key to check whose it is"
    output.say(f"The key's fingerprint is {fingerprint}, {source}.")
    if earlier:
        output.say(f"It continues the earlier checkpoint at seq {earlier['seq']}.")


def _public_key(given: str) -> str:
    text = Path(given).read_text(errors="replace") if len(given) < 250 and Path(given).is_file() else given
    try:
        if len(key := bytes.fromhex(text.strip())) == 32:
            return key.hex()
    except ValueError:
        pass
    raise click.BadParameter(
        "it must be 64 hex characters, as `tracedesk audit keys` prints", param_hint="--public-key"
    )
