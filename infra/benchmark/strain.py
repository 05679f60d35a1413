"""A server under strain: what a neighbour feels of a flood, and the memory that long files take."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

import psutil

from infra.benchmark.figures import Figures
from infra.benchmark.interfaces import new_csv
from infra.benchmark.shapes import EXPORTERS, in_exports_of, send_all
from infra.benchmark.workload import Workload
from tests.support.callers import ANSWERS, QUEUE, Team


def beside_a_flood(team: Team) -> Figures:
    """One tenant reviews, an item every 20 ms, for as long as another's exporters send 100,000 spans."""
    noisy, workload, waits = Team(team.url, team.sql), Workload(seed=4), []
    spans = [span for _ in range(20_000) for span in workload.trace()]
    bodies = [export.SerializeToString() for export in in_exports_of(500, spans)]
    team.declare_queue()
    team.queue_items(1000)
    with ThreadPoolExecutor(1) as background:
        flood = background.submit(send_all, noisy, bodies, senders=EXPORTERS * 2)
        while not flood.done():
            began = time.perf_counter()
            item = team.key.get(f"{QUEUE}/next", annotator="ada")["item"]
            waits.append((time.perf_counter() - began) * 1000)
            team.key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
            time.sleep(0.02)
    return {
        "One tenant's flood, spans a second": len(spans) / flood.result(),
        "Another's `next` meanwhile, median ms": median(waits),
        "Another's `next` meanwhile, 95th percentile ms": quantiles(waits, n=20)[-1],
    }


def memory_of_exports(team: Team, server_pid: int) -> Figures:
    def download(path: str) -> None:
        with team.owner.http.stream("GET", f"/api/v1{path}", timeout=None) as reply:
            for _ in reply.raise_for_status().iter_raw():
                pass

    figures = _watched("Exporting the queue", server_pid, lambda: download(f"{QUEUE}/export"))
    return figures | _watched("Exporting the audit log", server_pid, lambda: download("/audit/export"))


def memory_of_an_import(team: Team, server_pid: int, rows: int) -> Figures:
    def upload() -> None:
        team.key.http.post("/api/v1/traces/import", content=new_csv(rows), timeout=None).raise_for_status()

    return _watched("Importing a fifth as many rows", server_pid, upload)


def _watched(name: str, server_pid: int, work: Callable[[], None]) -> Figures:
    workers, finished = psutil.Process(server_pid).children(), threading.Event()

    def memory() -> float:
        return sum(worker.memory_info().rss for worker in workers) / 2**20

    def peak() -> float:
        most = memory()
        while not finished.wait(0.05):
            most = max(most, memory())
        return most

    before, began = memory(), time.perf_counter()
    with ThreadPoolExecutor(1) as background:
        watcher = background.submit(peak)
        try:
            work()
        finally:
            finished.set()
    return {f"{name}, s": time.perf_counter() - began, f"{name}, MiB more at the peak": watcher.result() - before}
