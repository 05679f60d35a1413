"""The processes that serve requests, and the one above them that replaces any that dies."""

import asyncio
import gc
import multiprocessing
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import uvicorn
from litestar.types import ASGIApp

from tracedesk.app import ENDPOINTS, create_app
from tracedesk.platform.http.heads import LimitedProtocol
from tracedesk.platform.http.observing import Tallies, observed
from tracedesk.platform.logs import log, start_logging
from tracedesk.platform.settings import Settings, networks

SHUTDOWN_SECONDS = 10
DRAIN_SECONDS = 1
MOST_BY_DEFAULT = 4

# Forked workers share the loaded application, so each starts at once and takes little memory.
_PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_application = cache(create_app)


def usual_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MOST_BY_DEFAULT)


def supervise(settings: Settings, listener: socket.socket, count: int, meanwhile: Callable[[], None]) -> None:
    """Until it is interrupted. `meanwhile` is called a few times a second."""
    _application(settings)
    gc.freeze()  # or each collection would touch, and so copy, every shared page
    tallies, workers = Tallies(ENDPOINTS, count), dict[int, BaseProcess]()
    try:
        while True:
            for place in range(count):
                if place in workers and not workers[place].is_alive():
                    log.warning("A worker ended with status %s, and is being replaced", workers.pop(place).exitcode)
                    time.sleep(0.1)
                if place not in workers:
                    workers[place] = _PROCESSES.Process(target=_work, args=(settings, listener, tallies, place))  # type: ignore[attr-defined]
                    workers[place].start()
            wait([worker.sentinel for worker in workers.values()], timeout=0.25)
            meanwhile()
    finally:
        listener.close()
        _stop([worker for worker in workers.values() if worker.pid])


def _stop(workers: list[BaseProcess]) -> None:
    deadline = time.monotonic() + DRAIN_SECONDS + SHUTDOWN_SECONDS + 5
    try:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(deadline - time.monotonic())
    finally:
        for worker in workers:
            worker.kill()


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A proxy tries another server if it cannot connect, but not if a connection that it made is dropped."""
        while select.select(sockets or [], [], [], 0)[0]:  # noqa: ASYNC110
            await asyncio.sleep(0)
        for server in self.servers:
            server.close()
        await super().shutdown(sockets)


def _work(settings: Settings, listener: socket.socket, tallies: Tallies, place: int) -> None:
    start_logging()
    app = _application(settings)
    app.state.tallies = tallies
    server = _Server(_config(observed(app, tallies, place, log_all=settings.access_log), settings))
    for name in ("SIGINT", "SIGTERM"):
        signal.signal(getattr(signal, name), server.handle_exit)
    if sys.platform == "linux":
        import resource

        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (settings.worker_memory_mib * 2**20, most))
    # The event loop waits this long for each turn while a thread computes, and a request needs dozens of turns.
    sys.setswitchinterval(0.0002)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    server.run(sockets=[listener])


def _end_with_supervisor() -> None:
    """At once, as the next server needs the port and the data folder."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def _config(app: ASGIApp, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=LimitedProtocol,
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=[str(network) for network in networks(settings.trusted_proxies)],
        timeout_keep_alive=75,  # longer than exporters and proxies keep an idle connection
        timeout_lame_duck=DRAIN_SECONDS if settings.url or settings.trusted_proxies else 0,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
