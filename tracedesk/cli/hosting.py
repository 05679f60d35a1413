"""What the commands that open the database themselves have in common."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tracedesk.cli.output import printable
from tracedesk.platform.errors import StartupError

data_dir_option = click.option(
    "--data-dir",
    metavar="DIR",
    help="Where the database and the secret key are kept.  [default: your user data folder]",
)


@contextmanager
def explaining_failure() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a PostgreSQL started here is stopped
    try:
        yield
    except StartupError as error:
        sys.exit(f"Error: {printable(str(error))}")
