"""Each feature through each interface that has it. Times are in milliseconds."""

import json
import secrets
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from infra.benchmark.figures import Figures, median_ms
from infra.benchmark.shapes import send_all
from infra.benchmark.workload import Workload, export_of
from tests.support.callers import ANSWERS, QUEUE, Team
from tests.support.servers import TRACEDESK, environment
from tracedesk.client import Client

REVIEWS = CASES = 1000
_NAME = QUEUE.removeprefix("/queues/")


class _Reading(NamedTuple):
    name: str
    route: str
    page: str | None
    command: str
    call: Callable[[Client], Any]


def measure(team: Team) -> dict[str, Figures]:
    key = team.key_with("read", "write", "ingest", "audit")
    client, columns = Client(team.url, key.secret), defaultdict[str, Figures](dict)

    def fetch(path: str) -> None:
        team.owner.http.get(path).raise_for_status()

    def run(command: str) -> None:
        settings = environment(url=team.url, api_key=key.secret)
        subprocess.run([TRACEDESK, *command.split()], env=settings, check=True, capture_output=True)

    for reading in _readings(team):
        columns["HTTP"][reading.name] = median_ms(partial(fetch, f"/api/v1{reading.route}"))
        columns["Python client"][reading.name] = median_ms(partial(_whole, reading.call, client))
        columns["CLI"][reading.name] = median_ms(partial(run, reading.command))
        if reading.page:
            columns["Page"][reading.name] = median_ms(partial(fetch, team.pages + reading.page))
    with tempfile.TemporaryDirectory() as folder:
        for name, *ways in _writings(team, client, run, Path(folder)):
            for interface, write in zip(("HTTP", "Python client", "CLI"), ways, strict=True):
                columns[interface][name] = median_ms(write)
    columns["CLI"]["Start, for --help"] = median_ms(partial(run, "--help"))
    return columns


def _whole(call: Callable[[Client], Any], client: Client) -> None:
    if isinstance(result := call(client), Iterator):
        list(result)


def _readings(team: Team) -> Iterator[_Reading]:
    workload, ids = Workload(seed=3), {}
    for name, shape in {
        "": {},
        " with prompts of 1 MB": {"history": 10**6},
        " of 5,000 spans": {"more_tools": 4995},
    }.items():
        spans = workload.trace(**shape)
        send_all(team, [export_of(spans).SerializeToString()])
        ids[f"One trace{name}"] = spans[0].trace_id.hex()
    team.declare_queue()
    for item in team.queue_items(REVIEWS):
        team.score_fully(item)
        team.key.post(
            f"{QUEUE}/items/{item['id']}/submit", {"annotator": "a", "scores": ANSWERS, "human_annotated": True}
        )
    team.key.post("/datasets/cases/items", _cases())
    run = team.key.post("/datasets/cases/runs", {"name": "first"})["id"]

    for name, id in ids.items():
        whole = partial(lambda id, client: client.traces.get(id, content=True), id)
        yield _Reading(name, f"/traces/{id}?expand=io", f"/traces/{id}", f"traces show {id}", whole)
    yield from map(_Reading._make, [
        ("50 traces", "/traces", "/traces", "traces ls", lambda c: c.traces.list(limit=50)),
        ("Search", "/traces?q=ba", "/traces?q=ba", "traces ls -q ba", lambda c: c.traces.list(limit=50, q="ba")),
        ("50 threads", "/sessions", "/sessions", "threads ls", lambda c: c.threads.list(limit=50)),
        ("50 scores", "/scores", None, "scores ls --limit 50", lambda c: c.scores.list(limit=50)),
        ("Queues", "/queues", "/queues", "queues ls", lambda c: c.queues.list()),
        ("50 items", f"{QUEUE}/items", QUEUE, f"queues items {_NAME} --limit 50",
         lambda c: c.queues.items(_NAME, limit=50)),
        (f"Export of {REVIEWS:,} reviews", f"{QUEUE}/export", f"{QUEUE}/export", f"queues export {_NAME}",
         lambda c: c.queues.export(_NAME)),
        ("Agreement", f"{QUEUE}/agreement", f"{QUEUE}/results", f"reports agreement {_NAME}",
         lambda c: c.queues.agreement(_NAME)),
        ("Calibration", "/score-configs/tone/calibration", "/insights/calibration?name=tone",
         "reports calibration tone", lambda c: c.reports.calibration("tone")),
        ("Trend", "/score-configs/tone/trend", "/insights?name=tone", "reports trend tone",
         lambda c: c.reports.trend("tone")),
        (f"A run of {CASES:,} cases", f"/runs/{run}", f"/runs/{run}", f"runs show {run}", lambda c: c.runs.get(run)),
        ("50 audit entries", "/audit", "/audit", "audit ls --limit 50", lambda c: c.audit.entries(limit=50)),
        ("Verifying about 1,000 of them", "/audit/verify", None, "audit check", lambda c: c.audit.verify()),
    ])  # fmt: skip


def _writings(team: Team, client: Client, run: Callable[[str], None], folder: Path) -> Iterator[tuple[Any, ...]]:
    trace = team.key.get("/traces")["traces"][0]["id"]

    def saved(content: bytes) -> Path:
        (folder / "input").write_bytes(content)
        return folder / "input"

    yield (
        "Writing a score",
        lambda: team.key.post("/scores", {"trace_id": trace, "name": "accuracy", "value": 1}),
        lambda: client.scores.add(trace_id=trace, name="accuracy", value=1),
        lambda: run(f"scores add --trace {trace} --name accuracy --value 1"),
    )
    yield (
        f"Adding {CASES:,} cases",
        lambda: team.key.post(f"/datasets/{secrets.token_hex(4)}/items", _cases()),
        lambda: client.datasets.put_cases(secrets.token_hex(4), _cases()),
        lambda: run(f"datasets push {secrets.token_hex(4)} --file {saved(json.dumps(_cases()).encode())}"),
    )
    yield (
        "Importing 5,000 rows of CSV",
        lambda: team.key.http.post("/api/v1/traces/import", content=new_csv(5000)).raise_for_status(),
        lambda: client.traces.import_file(new_csv(5000)),
        lambda: run(f"traces import {saved(new_csv(5000))}"),
    )


def _cases() -> list[Any]:
    return [{"input": f"Question {number}", "expected_output": f"Answer {number}"} for number in range(CASES)]


def new_csv(rows: int) -> bytes:
    batch = secrets.token_hex(4)
    lines = (f"Where is parcel {batch}-{n}?,{'It is on its way. ' * 20},2027-01-31 09:00\n" for n in range(rows))
    return f"question,answer,date\n{''.join(lines)}".encode()
