from contextlib import suppress

import click

from tracedesk.cli.hosting import data_dir_option, explaining_failure


@click.command()
@data_dir_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=4318, show_default=True, help="0 picks a free one.")
@click.option("--workers", type=click.IntRange(1, 64), help="Server processes.  [default: one a core, up to 4]")
@click.option("--demo", is_flag=True, help="Add a sample project of invented conversations.")
def serve(data_dir: str | None, host: str, port: int, workers: int | None, demo: bool) -> None:
    """Run the server, and its own PostgreSQL unless TRACEDESK_DATABASE_URL names one."""
    with suppress(KeyboardInterrupt), explaining_failure():
        # Imported here, so that the other commands start without loading the server.
        from tracedesk.cli import launching

        launching.launch(data_dir, host, port, workers, demo=demo)
    print("Tracedesk has stopped.")
