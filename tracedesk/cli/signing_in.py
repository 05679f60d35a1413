"""Keeping a person's session between commands, for what no key may do."""

import hashlib
import os
import sys
from pathlib import Path

import click

from tracedesk.cli import output
from tracedesk.cli.calling import Result, calling, done
from tracedesk.client import ApiError, PersonClient, TracedeskError
from tracedesk.client.transport import server_address


def _session_file(url: str | None) -> Path:
    """One for each server, so that a session is never sent to another."""
    name = hashlib.sha256(server_address(url).encode()).hexdigest()[:16]
    return Path(click.get_app_dir("tracedesk"), f"session-{name}")


def signed_in(url: str | None) -> PersonClient:
    try:
        return PersonClient(url, _session_file(url).read_text())
    except FileNotFoundError:
        raise TracedeskError(f"no key may do this; run `tracedesk login` for {server_address(url)} first") from None


as_person = calling(signed_in)
with_url = calling(lambda url: url)


@click.command()
@click.option("--email", prompt=True)
@click.option("--code", help="A two-factor code. It is asked for if it is needed.")
@with_url
def login(url: str | None, email: str, code: str | None) -> Result:
    """Sign in, to manage members and keys. A script can pipe the password in."""
    password = click.prompt("Password", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    try:
        person = PersonClient.sign_in(url, email, password, code)
    except ApiError as refusal:
        if refusal.code != "CODE_REQUIRED" or code or not sys.stdin.isatty():
            raise
        person = PersonClient.sign_in(url, email, password, click.prompt("Code"))
    file = _session_file(url)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as kept:
        kept.write(person.cookie)
    return Result(person.me(), lambda me: output.say(f"Signed in as {me['email']}."))


@click.command()
@with_url
def logout(url: str | None) -> Result:
    """End the session that `login` began."""
    try:
        signed_in(url).sign_out()
    except ApiError as refusal:
        if refusal.status != 401:  # it had ended already
            raise
    _session_file(url).unlink()
    return done("Signed out.")
