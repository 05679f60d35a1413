"""Gives each request an id, counts it, and logs it if it failed or was slow."""

import ctypes
import multiprocessing
import time
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from litestar.enums import ScopeType
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from tracedesk.platform import logs
from tracedesk.platform.http.routing import Endpoint
from tracedesk.platform.schemas import new_id

SLOW_SECONDS = 5
_OUTCOMES = ("2xx", "3xx", "4xx", "5xx", "429", "503")
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, float("inf"))
_WIDTH = len(_OUTCOMES) + len(_BUCKETS) + 1  # the last is the sum of the times
_NO_ROUTE = ("", "unknown")


class Tallies:
    """In memory that the workers share, so any of them can report on all. Each writes only to a part of its own."""

    def __init__(self, endpoints: list[Endpoint], workers: int) -> None:
        routes = [_NO_ROUTE, *((endpoint.method, endpoint.path) for endpoint in endpoints)]
        self._starts = {route: place * _WIDTH for place, route in enumerate(routes)}
        self._parts = [multiprocessing.RawArray(ctypes.c_double, len(routes) * _WIDTH) for _ in range(workers)]

    def add(self, worker: int, route: tuple[str, str], status: int, seconds: float) -> None:
        own, start = self._parts[worker], self._starts[route]
        own[start + _OUTCOMES.index(str(status) if status in (429, 503) else f"{status // 100}xx")] += 1
        own[start + len(_OUTCOMES) + bisect_left(_BUCKETS, seconds)] += 1
        own[start + _WIDTH - 1] += seconds

    def metrics(self) -> Iterator[Metric]:
        labels = ["method", "route"]
        requests = CounterMetricFamily("tracedesk_requests", "Requests answered.", labels=[*labels, "status"])
        times = HistogramMetricFamily("tracedesk_request_seconds", "Time until the reply began.", labels=labels)
        for route, start in self._starts.items():
            *counts, seconds = map(sum, zip(*(part[start : start + _WIDTH] for part in self._parts), strict=True))
            if seconds:
                for outcome, count in zip(_OUTCOMES, counts, strict=False):
                    requests.add_metric([*route, outcome], count)
                bounds = (str(bound).replace("inf", "+Inf") for bound in _BUCKETS)
                times.add_metric(route, list(zip(bounds, accumulate(counts[len(_OUTCOMES) :]), strict=True)), seconds)
        yield from (requests, times)


def observed(app: ASGIApp, tallies: Tallies, worker: int, *, log_all: bool) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        began, id = time.perf_counter(), new_id()
        if scope["type"] == ScopeType.HTTP:  # background work inherits from the lifespan's
            logs.request_id.set(id)

        async def note_the_reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", id.encode())]
                route, status, seconds = _route_of(scope), message["status"], time.perf_counter() - began
                tallies.add(worker, route, status, seconds)
                if log_all or status >= 500 or seconds > SLOW_SECONDS:
                    _log(route, status, seconds, scope.get("user"))
            await send(message)

        await app(scope, receive, note_the_reply)

    return serve


def _route_of(scope: Scope) -> tuple[str, str]:
    """Its pattern, since an address can hold a token or an end user's id."""
    endpoint = "route_handler" in scope and scope["route_handler"].opt.get("endpoint")
    return (endpoint.method, endpoint.path) if endpoint else _NO_ROUTE


def _log(route: tuple[str, str], status: int, seconds: float, actor: Any) -> None:
    who = {"project_id": actor.project_id, "actor_id": actor.id} if actor else {}
    said = logs.facts(method=route[0], route=route[1], status=status, ms=round(seconds * 1000), **who)
    logs.log.info("Request", extra=said)
