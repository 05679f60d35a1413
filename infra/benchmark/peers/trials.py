"""The same work for each product in turn, on one PostgreSQL. A figure is the median of its rounds."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import aiohttp
import platformdirs

from infra.benchmark.figures import Figures, progress
from infra.benchmark.peers.label_studio import LabelStudio
from infra.benchmark.peers.mlflow import MLflow
from infra.benchmark.peers.phoenix import Phoenix
from infra.benchmark.peers.product import REVIEWERS, Product
from infra.benchmark.peers.tracedesk import Tracedesk
from infra.benchmark.workload import SPANS_PER_TRACE, Workload, export_of
from tests.support.servers import connected

PRODUCTS = {kind.name.lower().replace(" ", "-"): kind for kind in (Tracedesk, MLflow, Phoenix, LabelStudio)}
ROUNDS, ROUND_SECONDS = 3, 4
EXPORTERS, EXPORTS_A_ROUND, TRACES_AN_EXPORT = 4, 12, 100
ITEMS = 1000
SPANS, REVIEWS, SCORES = "Committed spans a second", "Reviews a second", "Single scores a second"


async def measure(kind: type[Product], cluster_url: str) -> Figures:
    cache = platformdirs.user_cache_path("tracedesk-benchmark")
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(keepalive_timeout=2)) as http:
        with tempfile.TemporaryDirectory() as scratch, connected(cluster_url) as cluster:
            product = kind(http, cluster_url, cache, Path(scratch))
            cluster(f"CREATE DATABASE {product.database}")
            product.install()
            try:
                await product.start()
                with connected(product.database_url) as sql:
                    return await _Trials(product, sql).run()
            finally:
                product.kill()
                cluster(f"DROP DATABASE {product.database} WITH (FORCE)")


async def _together(count: int, work: Callable[[int], Awaitable[None]]) -> float:
    """Returns the seconds that it took."""
    began = time.perf_counter()
    await asyncio.gather(*map(work, range(count)))
    return time.perf_counter() - began


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuntimeError(otherwise)


class _Trials:
    def __init__(self, product: Product, sql: Callable[..., Any]) -> None:
        self._product, self._sql = product, sql
        self._workload, self._dice = Workload(), Random(1)
        self._traces: list[str] = []
        self._figures: Figures = {}

    async def run(self) -> Figures:
        product = self._product
        await self._rounds("Restart, s", self._restart)
        await asyncio.sleep(3)
        memory = sum(process.memory_full_info().pss for process in product.processes())
        self._figures["Memory at rest, MiB"] = memory / 2**20
        await product.set_up()
        await self._ingest(2)  # to warm up
        await self._rounds(SPANS, lambda: self._ingest(EXPORTS_A_ROUND))
        if not product.span_table:
            del self._figures[SPANS]
        self._sql("VACUUM ANALYZE")
        await self._rounds("Newest 50 traces, ms", lambda: self._latency(product.newest_traces, 50))
        await self._rounds("One whole trace, ms", lambda: self._latency(self._any_trace, SPANS_PER_TRACE))
        await self._rounds(SCORES, self._scores)
        if product.has_queues:
            await self._rounds(f"Adding {ITEMS:,} items, ms", self._adding)
            await self._rounds(REVIEWS, self._reviews)
        return self._figures

    async def _rounds(self, name: str, trial: Callable[[], Awaitable[float]]) -> None:
        results = [await trial() for _ in range(ROUNDS)]
        progress(f"{self._product.name}: {name}", *results)
        self._figures[name] = median(results)

    def _rows(self, table: str) -> int:
        return self._sql(f"SELECT count(*) FROM {table}")[0][0]

    async def _restart(self) -> float:
        self._product.kill()
        return await self._product.start()

    async def _ingest(self, count: int) -> float:
        """The clock runs until the spans are in the database, however early they were acknowledged."""
        exports = []
        for _ in range(count):
            traces = [self._workload.trace() for _ in range(TRACES_AN_EXPORT)]
            self._traces += [spans[0].trace_id.hex() for spans in traces]
            exports.append(export_of(span for spans in traces for span in spans).SerializeToString())

        async def export(_: int) -> None:
            while exports:
                await self._product.send(exports.pop(0))

        began, table = time.perf_counter(), self._product.span_table
        await _together(EXPORTERS, export)
        while table and self._rows(table) < len(self._traces) * SPANS_PER_TRACE:
            _require(time.perf_counter() - began < 300, "spans that were acknowledged never reached the database")
            await asyncio.sleep(0.2)
        return count * TRACES_AN_EXPORT * SPANS_PER_TRACE / (time.perf_counter() - began)

    async def _any_trace(self) -> list[Any]:
        return await self._product.spans_of(self._dice.choice(self._traces))

    async def _latency(self, read: Callable[[], Awaitable[list[Any]]], rows: int) -> float:
        times: list[float] = []
        while len(times) < 200 and sum(times) < ROUND_SECONDS:
            began = time.perf_counter()
            _require(len(await read()) == rows, f"a reply did not hold {rows} rows")
            times.append(time.perf_counter() - began)
        return median(times) * 1000

    async def _scores(self) -> float:
        before, until = self._rows(self._product.score_table), time.perf_counter() + ROUND_SECONDS
        traces, written = cycle(self._dice.sample(self._traces, len(self._traces))), []

        async def write(who: int) -> None:
            while time.perf_counter() < until:
                written.append(await self._product.score(next(traces), who))

        seconds = await _together(REVIEWERS, write)
        _require(self._rows(self._product.score_table) - before == len(written), "a score was not committed")
        return len(written) / seconds

    async def _new_queue(self) -> str:
        return await self._product.new_queue(f"queue-{time.time_ns()}")

    async def _adding(self) -> float:
        queue, traces = await self._new_queue(), self._dice.sample(self._traces, ITEMS)
        return await _together(1, lambda _: self._product.add_items(queue, traces)) * 1000

    async def _filled_queues(self) -> Iterable[str]:
        count = 1 if self._product.has_claims else REVIEWERS
        queues, traces = [await self._new_queue() for _ in range(count)], self._dice.sample(self._traces, ITEMS)
        for place, queue in enumerate(queues):
            await self._product.add_items(queue, traces[place::count])
        self._sql("ANALYZE")
        return queues

    async def _reviews(self) -> float:
        """An item that was handed to two reviewers counts once."""
        queues, reviewed = list(await self._filled_queues()), set()
        until = time.perf_counter() + ROUND_SECONDS

        async def review(who: int) -> None:
            queue = queues[who % len(queues)]
            while time.perf_counter() < until and (item := await self._product.review_next(queue, who)):
                reviewed.add(item)

        seconds = await _together(REVIEWERS, review)
        return len(reviewed) / seconds
