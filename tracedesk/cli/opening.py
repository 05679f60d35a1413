"""Finding the database: the one that is named, or the embedded one."""

import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tracedesk.platform import data_folder
from tracedesk.platform.errors import StartupError
from tracedesk.platform.settings import Settings

if TYPE_CHECKING:
    from tracedesk.platform.embedded.cluster import Cluster

say = functools.partial(print, flush=True)


def settings_in(data_dir: str | None) -> Settings:
    settings = Settings.from_environment()
    return replace(settings, data_dir=data_dir or settings.data_dir)


@contextmanager
def embedded_database(settings: Settings) -> Iterator["Cluster"]:
    if sys.platform == "win32":
        raise StartupError("the embedded PostgreSQL needs Linux, macOS or WSL; set TRACEDESK_DATABASE_URL instead")
    from tracedesk.platform.embedded import cluster, download

    with cluster.running_cluster(download.postgres_programs(settings, say), settings.data_folder) as running:
        yield running


@contextmanager
def opened(data_dir: str | None, *, may_be_new: bool = False, may_be_served: bool = False) -> Iterator[Settings]:
    """Settings that name a running database, with the secret key if there is one yet."""
    settings = settings_in(data_dir)
    folder = settings.data_folder
    with ExitStack() as running:
        if not settings.database_url:
            with data_folder.writing_to(folder):
                if not (may_be_new or (folder / "postgres").exists()):
                    raise StartupError(
                        f"there is no database in {folder}; pass --data-dir or set TRACEDESK_DATABASE_URL"
                    )
            try:
                running.enter_context(data_folder.held_alone(folder))
                url = running.enter_context(embedded_database(settings)).url
            except data_folder.FolderInUse:
                if not may_be_served:
                    raise
                from tracedesk.platform.embedded.cluster import url_of_running_cluster

                url = url_of_running_cluster(folder)
            settings = replace(settings, database_url=url, migration_url="")
        yield replace(settings, secret_key=settings.secret_key or data_folder.stored_secret_key(folder))
