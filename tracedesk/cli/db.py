"""The server's modules are imported by each command, so that the other commands start without loading them."""

import os
from pathlib import Path

import click

from tracedesk.cli.hosting import data_dir_option, explaining_failure
from tracedesk.cli.output import say
from tracedesk.platform.errors import StartupError


@click.group()
@click.pass_context
def db(context: click.Context) -> None:
    """Back up, restore and maintain the database.

    These open it themselves, with the settings of `serve`.
    """
    context.with_resource(explaining_failure())


@db.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--no-key", is_flag=True, help="Leave the secret key out. Restoring then needs it from elsewhere.")
@data_dir_option
def backup(file: Path, no_key: bool, data_dir: str | None) -> None:
    """Save everything, as of one moment. Servers may keep running."""
    from tracedesk.cli.opening import opened
    from tracedesk.operating.backups import back_up

    with opened(data_dir, may_be_served=True) as settings:
        made = back_up(settings, file, with_key=not no_key)
    key = "without the secret key" if no_key else "and the secret key"
    say(f"Wrote {file}: {sum(table.rows for table in made.tables):,} rows, {key}.")


@db.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
def restore(file: Path, data_dir: str | None) -> None:
    """Load a backup into an empty database, or a new data folder."""
    from tracedesk.cli.opening import opened
    from tracedesk.operating import backups

    try:
        with opened(data_dir, may_be_new=True) as settings:
            made = backups.restore(settings, file)
    except KeyboardInterrupt:
        raise StartupError("the restore was interrupted; run it again before you start a server there") from None
    key = "" if settings.secret_key else f" The secret key is in {settings.data_folder}."
    say(f"Restored {sum(table.rows for table in made.tables):,} rows, as of {made.made_at:%Y-%m-%d %H:%M} UTC.{key}")


@db.command("rotate-key")
@data_dir_option
def rotate_key(data_dir: str | None) -> None:
    """Change the secret key. Stop every server first.

    If the key comes from TRACEDESK_SECRET_KEY, put the new one in TRACEDESK_NEW_SECRET_KEY.
    Otherwise it is generated, and replaces secret.key in the data folder.
    """
    from tracedesk.cli.opening import opened
    from tracedesk.operating import rotating
    from tracedesk.platform.data_folder import KEY_FILE, kept_secret_key, make_durable

    with opened(data_dir) as settings:
        folder, new_key = settings.data_folder, settings.new_secret_key
        if not settings.secret_key:
            raise StartupError(f"there is no {KEY_FILE} in {folder}; pass --data-dir or set TRACEDESK_SECRET_KEY")
        if new_key == settings.secret_key:
            raise StartupError("TRACEDESK_NEW_SECRET_KEY is the key that is in use")
        if os.environ.get("TRACEDESK_SECRET_KEY"):
            if not new_key:
                raise StartupError("set TRACEDESK_NEW_SECRET_KEY to the new key, of at least 32 characters")
            rotating.rotate_key(settings, new_key)
            return say("Rotated. Give every server the new key as TRACEDESK_SECRET_KEY, and make a new backup.")
        # On the disk before the database depends on it. After a crash, running this again finds it there.
        waiting = folder / f"{KEY_FILE}.new"
        kept = kept_secret_key(folder, new_key, waiting.name)
        if new_key and kept != new_key:
            raise StartupError(
                f"a rotation to {waiting} is unfinished; run this without TRACEDESK_NEW_SECRET_KEY first"
            )
        rotating.rotate_key(settings, kept)
        waiting.replace(folder / KEY_FILE)
        make_durable(folder)
    return say(f"Rotated. The new key is in {folder / KEY_FILE}. Make a new backup.")


@db.command()
def distribute() -> None:
    """Shard project data over a Citus cluster. Stop every server first."""
    from tracedesk.cli.opening import settings_in
    from tracedesk.operating import sharding

    settings = settings_in(None)
    if not settings.database_url:
        raise StartupError("set TRACEDESK_DATABASE_URL to the coordinator of a Citus cluster")
    tables = sharding.distribute(settings)
    say(f"Distributed {len(tables)} tables by project." if tables else "Every project table is distributed already.")
