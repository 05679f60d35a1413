"""From nothing to a running server: the port, the database, its schema, then the workers."""

import asyncio
import errno
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from msgspec.structs import replace

from tracedesk.auth.setting_up import setup_token
from tracedesk.cli import workers
from tracedesk.cli.opening import embedded_database, say, settings_in
from tracedesk.demo.seeding import add_sample_project
from tracedesk.platform import data_folder
from tracedesk.platform.database import Database
from tracedesk.platform.errors import StartupError
from tracedesk.platform.logs import start_logging
from tracedesk.platform.migrating import AnotherKey, prepare_database
from tracedesk.platform.settings import Settings
from tracedesk.tenants import plans

_interrupted = threading.Event()


def _interrupt(_signal: int, _frame: object) -> None:
    _interrupted.set()  # the exception is lost if it lands in a finaliser
    raise KeyboardInterrupt


def launch(data_dir: str | None, host: str, port: int, worker_count: int | None, *, demo: bool) -> None:
    start_logging()
    settings = settings_in(data_dir)
    plans.use_file(settings.plans_file)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # each unwinds the stack below, as Ctrl-C does
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), _interrupt)
    with ExitStack() as running:
        if not settings.database_url:
            running.enter_context(data_folder.held_alone(settings.data_folder))
        listener = running.enter_context(_bound_socket(host, port))
        known_key = settings.secret_key or data_folder.stored_secret_key(settings.data_folder)
        settings = replace(settings, secret_key=known_key or data_folder.kept_secret_key(settings.data_folder))
        kept_in = "" if settings.database_url else f" Its data is in {settings.data_folder}."
        cluster = None if settings.database_url else running.enter_context(embedded_database(settings))
        if cluster:
            settings = replace(settings, database_url=cluster.url, migration_url="")
        try:
            prepare_database(settings)
        except AnotherKey:
            if not known_key:  # the one just made must not be mistaken for the real one
                (settings.data_folder / data_folder.KEY_FILE).unlink(missing_ok=True)
            raise
        token = asyncio.run(_first_run(settings, demo=demo))

        settings = replace(settings, listening_at=_address(host, listener.getsockname()[1]))
        behind = "" if settings.address == settings.listening_at else f" It is listening at {settings.listening_at}."
        say(f"Tracedesk is at {settings.address} (Ctrl-C stops it).{behind}{kept_in}")
        if token:
            say(f"Create your account with this one-time set-up link:\n\n  {settings.address}/setup#token={token}\n")

        def keep_running() -> None:
            if _interrupted.is_set():
                raise KeyboardInterrupt
            if cluster:
                cluster.revive()

        count = worker_count or workers.usual_count()
        workers.supervise(replace(settings, migration_url=""), listener, count, keep_running)


@contextmanager
def _bound_socket(host: str, port: int) -> Iterator[socket.socket]:
    """Taken first, so that a port in use is reported before anything slow. Early callers wait in its backlog."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"port {port} on {host} is already in use; choose another with --port") from None
        raise StartupError(f"cannot listen on {host}, port {port} ({str(error.strerror).partition(' (')[0]})") from None
    with listener:
        yield listener


async def _first_run(settings: Settings, *, demo: bool) -> str | None:
    database = Database(settings)
    try:
        if demo and await database.run(add_sample_project):
            say("Added a sample project. Everything in it is invented.")
        return await database.run(lambda db: setup_token(db, settings.secret_key))
    finally:
        await database.close()


def _address(host: str, port: int) -> str:
    host = "localhost" if host in ("0.0.0.0", "::", "") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
